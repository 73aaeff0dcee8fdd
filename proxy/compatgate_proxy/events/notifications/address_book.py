"""Reads the file of addresses by team. An error names a line and quotes nothing, since any text may be a secret."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from compatgate_proxy import log
from compatgate_proxy.errors import StartError
from compatgate_proxy.events.notifications.address import FALLBACK, TeamAddress, require_apprise, service_for
from compatgate_proxy.files import FileError, read_text
from compatgate_proxy.metrics import Metrics
from compatgate_rules.text import yamltext
from compatgate_rules.text.jsontext import Json, Pointer

_DIALECT = yamltext.YamlDialect(
    read_scalar=lambda scalar, _: None if scalar.tag == "null" else scalar.text.strip(),
    read_key=str.strip,
    is_merge_key=lambda scalar: scalar.tag == "merge",
    max_values=100_000,
)
_FURTHER_URL = re.compile(r"[\s,;]\w+://")
_LAYOUT = "expected the keys `teams`, with the addresses of each team, and `fallback`"


class AddressBook:
    """The addresses of every team, as the file last gave them in a valid form."""

    def __init__(self, path: Path, encoding: str) -> None:
        """Read the file, or raise `StartError`."""
        require_apprise()
        self._path = path
        self._encoding = encoding
        self._last_error: str | None = None
        try:
            self._text = read_text(path, encoding)
            self._by_team = _Parser(path).parse(self._text)
        except FileError as error:
            raise StartError(str(error)) from None

    def __iter__(self) -> Iterator[TeamAddress]:
        return (address for addresses in self._by_team.values() for address in addresses)

    def of_team(self, team: str | None) -> list[TeamAddress]:
        """Return a team's addresses. The fallback serves a team that has none, and a subject that has no owner."""
        return self._by_team.get(team or FALLBACK) or self._by_team[FALLBACK]

    def has_own(self, team: str | None) -> bool:
        return bool(team and self._by_team.get(team))

    async def reload(self, metrics: Metrics) -> None:
        """Take up a change to the file. While the file is bad, the addresses from before stay in use."""
        error = None
        try:
            text = await asyncio.to_thread(read_text, self._path, self._encoding)
            if text != self._text:
                self._by_team = await asyncio.to_thread(_Parser(self._path).parse, text)
                self._text = text
                log.info("notification addresses reloaded", addresses=len(list(self)))
        except FileError as file_error:
            error = str(file_error)
            if error != self._last_error:
                log.warning("notification addresses not reloaded", error=error)
        self._last_error = error
        metrics.notification_file_invalid.set(error is not None)


class _Parser:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lines: dict[Pointer, int] = {}

    def parse(self, text: str) -> dict[str, list[TeamAddress]]:
        document = self._load(text)
        if not isinstance(document, dict):
            raise self._error((), _LAYOUT)
        for key in document:
            if key not in ("teams", "fallback"):
                raise self._error((key,), _LAYOUT)
        teams = document.get("teams") or {}
        if not isinstance(teams, dict):
            raise self._error(("teams",), "expected a line such as `finance: ADDRESS` for each team")
        by_team = {FALLBACK: self._addresses(FALLBACK, document.get("fallback"), ("fallback",))}
        for team, urls in teams.items():
            # A team's name is shown in logs and metrics.
            if "://" in team or team in ("", FALLBACK):
                raise self._error(("teams", team), "expected a team's name, a colon and a space before the address")
            by_team[team] = self._addresses(team, urls, ("teams", team))
        if not any(by_team.values()):
            raise self._error((), "the file has no address")
        return by_team

    def _load(self, text: str) -> Json:
        def note_line(pointer: Pointer, position: yamltext.YamlPosition) -> None:
            self._lines[yamltext.without_merges(pointer)] = position.line

        try:
            return yamltext.load(text, _DIALECT, note_line)
        except yamltext.EmptyYamlError:
            raise self._error((), "the file has no address") from None
        except yamltext.YamlError as error:
            advice = "indent with plain spaces, name each team once, and put each address in straight quotes"
            raise FileError(f"{self._path}: line {error.line or 1}: not valid YAML; {advice}") from None

    def _addresses(self, team: str, urls: Json, pointer: Pointer) -> list[TeamAddress]:
        addresses = []
        count_by_service: Counter[str] = Counter()
        listed = urls if isinstance(urls, list) else [urls]
        for index, url in enumerate(listed):
            if not url or url in listed[:index]:
                continue
            if not isinstance(url, str) or _FURTHER_URL.search(url):
                raise self._error((*pointer, index), "expected one address, or a list with `- ` before each address")
            service = service_for(url)
            if service is None:
                examples = "a Slack webhook's URL, a Teams workflow's URL or mailtos://USER:PASSWORD@HOST?to=ADDRESS"
                raise self._error((*pointer, index), f"Apprise cannot use this address; expected {examples}")
            count_by_service[str(service.service_name)] += 1
            addresses.append(TeamAddress(team, service, count_by_service[str(service.service_name)]))
        return addresses

    def _error(self, pointer: Pointer, problem: str) -> FileError:
        while pointer and pointer not in self._lines:
            pointer = pointer[:-1]
        return FileError(f"{self._path}: line {self._lines.get(pointer, 1)}: {problem}")
