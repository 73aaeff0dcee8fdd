"""Writes a bundle from the answers of a gate's admin API.

Its bytes depend on the ledger and the scope alone. So it has no time of export, and the records are sorted here,
because SQLite and PostgreSQL order text differently.
"""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Protocol

from compatgate_proxy.audit import records
from compatgate_proxy.audit.contents import read_contents
from compatgate_proxy.audit.reading import checksum, list_files
from compatgate_proxy.audit.readme import readme
from compatgate_proxy.audit.records import BundleError, BundleScope, Manifest, PolicyRecord
from compatgate_rules.text.jsontext import Json


class AdminApi(Protocol):
    def call(self, method: str, path: str, body: Json = None, **query: str | None) -> Json: ...

    def items(self, path: str, **query: str | None) -> Iterator[Json]: ...


def export_bundle(admin: AdminApi, scope: BundleScope, target: Path) -> None:
    """Write the bundle into a new or empty folder. If that fails, no part of it is left there."""
    try:
        if target.exists() and any(target.iterdir()):
            raise BundleError(f"{target} is not empty. Name a new folder.")
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".compatgate-", dir=target.parent) as scratch:
            folder = Path(scratch, "bundle")
            folder.mkdir()
            _Export(admin, scope, folder).write()
            folder.replace(target)
    except OSError as error:
        raise BundleError(f"cannot write {target}: {error.strerror}") from None


class _Export:
    def __init__(self, admin: AdminApi, scope: BundleScope, folder: Path) -> None:
        self._admin = admin
        self._scope = scope
        self._folder = folder
        self._approvals: dict[str, Json] = {}
        self._subjects: set[str] = set()
        self._revisions: set[str] = set()
        self._deleted_until: str | None = None

    def write(self) -> None:
        # The gate goes on working. Each part is read before the parts that it refers to, so those are not too old.
        subjects = list(self._admin.items("/audit/subjects", subject=self._scope.subject))
        self._write_records(records.DECISIONS, self._decisions())
        self._approvals |= {item["id"]: item for item in self._admin.items("/audit/approvals", **self._query())}
        self._write_records(records.APPROVALS, _sorted_by(self._approvals.values(), "created_at", "id"))
        self._write_subjects(subjects)
        self._write_records(records.POLICIES, self._policies())
        manifest = Manifest(format=records.FORMAT, scope=self._scope, decisions_deleted_until=self._deleted_until)
        self._write(records.MANIFEST, [json.dumps(manifest.model_dump(), indent=2), "\n"])

        contents = read_contents(self._folder)
        if self._scope.subject and not self._scope.has_period and not (contents.decisions or contents.counts.total()):
            raise BundleError(f"the ledger has nothing about {self._scope.subject}")
        self._write_records(records.GAPS, (gap.model_dump() for gap in contents.gap_records()))
        self._write(records.README, [readme(contents)])
        names = list_files(self._folder)
        self._write(records.CHECKSUMS, [f"{checksum(self._folder / name)}  {name}\n" for name in names])

    def _query(self) -> dict[str, str | None]:
        return self._scope.model_dump()

    def _decisions(self) -> Iterator[Json]:
        cursor = None
        while True:
            page = self._admin.call("GET", "/audit/decisions", cursor=cursor, **self._query())
            self._approvals |= {approval["id"]: approval for approval in page["approvals"]}
            self._deleted_until = page["deleted_until"]
            for decision in page["items"]:
                self._subjects.add(decision["subject"])
                self._revisions.add(decision["policy_revision"])
                yield decision
            if not (cursor := page["next"]):
                return

    def _write_subjects(self, subjects: list[Json]) -> None:
        scope = self._scope
        named = self._subjects | {approval["subject"] for approval in self._approvals.values()}
        wanted = [
            subject
            for subject in _sorted_by(subjects, "subject")
            if scope.subject
            or subject["subject"] in named
            or any(scope.has_day_of(version["at"]) for version in subject["versions"])
        ]

        def parts(key: str) -> Iterator[Json]:
            return ({"subject": subject["subject"], **part} for subject in wanted for part in subject[key])

        versions = (version for version in parts("versions") if scope.version in (None, version["version"]))
        self._write_records(records.VERSIONS, versions)
        certifications = _sorted_by(parts("certifications"), "subject", "consumer", "at", "fingerprint")
        self._write_records(records.CERTIFICATIONS, certifications)
        self._write_records(records.CONSUMERS, _sorted_by(parts("consumers"), "subject", "id", "source"))

    def _policies(self) -> Iterator[Json]:
        """Write the files of each revision that decided, and for all subjects also of each that the period brought."""
        for summary in self._admin.items("/policy-revisions"):
            is_of_period = not self._scope.subject and self._scope.has_day_of(summary["first_seen"])
            if is_of_period or summary["id"] in self._revisions:
                revision_id = PolicyRecord(id=summary["id"], files=[]).id
                texts = self._admin.call("GET", f"/policy-revisions/{revision_id}")["files"]
                files = []
                for number, (name, text) in enumerate(texts.items(), 1):
                    path = f"policies/{revision_id}/{_file_name(number, name)}"
                    self._write(path, [text])
                    files.append({"name": name, "path": path})
                yield summary | {"files": files}

    def _write_records(self, name: str, documents: Iterable[Json]) -> None:
        self._write(name, (json.dumps(document, ensure_ascii=False, sort_keys=True) + "\n" for document in documents))

    def _write(self, name: str, texts: Iterable[str]) -> None:
        path = self._folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # Half a surrogate pair becomes the escape that JSON has for it.
        with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
            file.writelines(texts)


def _sorted_by(documents: Iterable[Json], *keys: str) -> list[Json]:
    return sorted(documents, key=lambda document: [document[key] for key in keys])


def _file_name(number: int, name: str) -> str:
    """A policy's file may lie outside its folder, and its name need not be valid or unique on the auditor's machine."""
    return f"{number}-{re.sub(r'[^A-Za-z0-9_.-]', '_', PurePosixPath(name).name)[-100:]}"
