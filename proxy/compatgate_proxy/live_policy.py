"""The policy in force. It is reloaded whole when any of its files changes, or else the last good one stays."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from compatgate_proxy import log
from compatgate_proxy.errors import StartError, Unavailable
from compatgate_proxy.files import (
    FileError,
    add_team_files,
    parse_root_policy,
    read_policy_files,
    read_team_file,
    read_text,
)
from compatgate_proxy.metrics import Metrics
from compatgate_rules import Policy
from compatgate_rules.policy import Settings, enforces_anything, policy_fingerprint, settings_for
from compatgate_rules.policy.load import included_files

_POLL_SECONDS = 0.5
_CONFIRM_AFTER_SECONDS = 0.1
_CONFIRM_SEVERAL_AFTER_SECONDS = 1
"""A tool that copies several files may pause between two of them."""
_MAX_CACHED_SUBJECTS = 2000
_MAX_LENGTH_FOR_A_THREAD = 20_000
"""Parsing a longer file takes so long that, even in a thread, it would slow every request down."""
_RETRY_SECONDS = 5


class LoadedPolicy(NamedTuple):
    policy: Policy
    fingerprint: str
    files: Mapping[str, str]
    """The text of each file that it was read from, by name. The built-in policy has none."""

    @classmethod
    def of(cls, policy: Policy, files: Mapping[str, str]) -> "LoadedPolicy":
        return cls(policy, policy_fingerprint(policy), files)


class PolicyTexts(NamedTuple):
    """What the policy's files held at one reading."""

    texts: Mapping[str, str]
    """The text of the root and of each team's file that could be read, by name."""
    read_errors: Mapping[str, str]


class OtherIncludes(NamedTuple):
    """The root includes other files than the ones that were read with it."""

    lines: Mapping[str, int]
    """The line that includes each file."""


LoadResult = LoadedPolicy | OtherIncludes | str
_Loader = Callable[[PolicyTexts, Path], Awaitable[LoadResult]]


def load_policy_job(_schema_cache: object, content: PolicyTexts, path: Path) -> LoadResult:
    """Parse a policy, or return what is wrong with it. This can run in a check worker."""
    if path.name in content.read_errors:
        return content.read_errors[path.name]
    try:
        root = parse_root_policy(content.texts[path.name], path)
        includes = included_files(root)
        if {path.name, *includes} != {*content.texts, *content.read_errors}:
            return OtherIncludes(includes)
        if content.read_errors:
            return "\n".join(content.read_errors.values())
        return LoadedPolicy.of(add_team_files(root, content.texts, path), content.texts)
    except FileError as error:
        return str(error)


class LivePolicy:
    """The current policy, with a cache of the settings that it gives each subject."""

    def __init__(self, path: Path | None, encoding: str, metrics: Metrics, *, observe: bool) -> None:
        self._path = path
        self._encoding = encoding
        self._metrics = metrics
        self._observe = observe
        self.on_reload: list[Callable[[LoadedPolicy], None]] = []
        try:
            policy, texts = read_policy_files(path, encoding) if path else (Policy(), {})
        except FileError as error:
            raise StartError(str(error)) from None
        self._put_in_force(LoadedPolicy.of(policy, texts))
        self._includes: Mapping[str, int] = included_files(policy)
        """The teams' files that are watched. They are those of the newest root, even if that is not in force."""
        self._last_content = PolicyTexts(texts, {})
        # Create both series, so that they are exported as 0 before the first reload.
        for result in ("loaded", "failed"):
            metrics.policy_reloads.labels(result)

    def for_subject(self, subject: str) -> Settings:
        if subject not in self._settings_cache:
            settings = settings_for(self.policy, subject)
            self._settings_cache[subject] = replace(settings, enforced=False) if self._observe else settings
        return self._settings_cache[subject]

    async def watch_file(self, load_in_a_worker: _Loader) -> None:
        """Reload the policy whenever one of its files changes, until cancelled.

        This compares the files' content, because Kubernetes updates a mounted file by swapping a symlink, which file
        events and modification times would miss.
        """
        if self._path is None:
            return
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            content = await self._read(self._path)
            if content == self._last_content:
                continue
            # Files whose content changes again this soon are still being written.
            await asyncio.sleep(_CONFIRM_SEVERAL_AFTER_SECONDS if self._includes else _CONFIRM_AFTER_SECONDS)
            if await self._read(self._path) == content:
                try:
                    await self._reload(content, self._path, load_in_a_worker)
                except Unavailable as error:  # The worker failed. The files may be good, so they get another try.
                    self._report_failed_reload(error.reason)
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _read(self, path: Path) -> PolicyTexts:
        return await asyncio.to_thread(_read_texts, path, self._includes, self._encoding)

    async def _reload(self, content: PolicyTexts, path: Path, load_in_a_worker: _Loader) -> None:
        if sum(map(len, content.texts.values())) > _MAX_LENGTH_FOR_A_THREAD:
            loaded = await load_in_a_worker(content, path)
        else:
            loaded = await asyncio.to_thread(load_policy_job, None, content, path)
        if isinstance(loaded, OtherIncludes):
            self._includes = loaded.lines  # The next poll reads these files together with the root.
            return
        if await self._read(path) != content:  # The writer had only paused.
            return
        self._last_content = content
        if isinstance(loaded, str):
            self._report_failed_reload(loaded)
            return
        self._includes = included_files(loaded.policy)
        self._put_in_force(loaded)
        self._metrics.policy_reloads.labels("loaded").inc()
        log.info("policy reloaded", in_force=self.fingerprint)

    def _report_failed_reload(self, reason: str) -> None:
        self._metrics.policy_valid.set(0)
        self._metrics.policy_reloads.labels("failed").inc()
        log.warning("policy not reloaded", error=reason, in_force=self.fingerprint)

    def _put_in_force(self, loaded: LoadedPolicy) -> None:
        # Attributes are replaced and never changed in place, so that a shallow copy keeps the policy that it had.
        for listener in self.on_reload:
            listener(loaded)
        self.loaded = loaded
        self.policy = loaded.policy
        self.fingerprint = loaded.fingerprint
        self.enforces_anything = not self._observe and enforces_anything(loaded.policy)
        self._settings_cache: LRUCache[str, Settings] = LRUCache(_MAX_CACHED_SUBJECTS)
        self._metrics.policy_valid.set(1)
        self._metrics.policy_info.clear()
        self._metrics.policy_info.labels(self.fingerprint).set(1)


def _read_texts(path: Path, includes: Mapping[str, int], encoding: str) -> PolicyTexts:
    try:
        texts = {path.name: read_text(path, encoding)}
    except FileError as error:
        return PolicyTexts({}, {path.name: str(error)})
    read_errors = {}
    for name, line in includes.items():
        try:
            texts[name] = read_team_file(path, name, line, encoding)
        except FileError as error:
            read_errors[name] = str(error)
    return PolicyTexts(texts, read_errors)
