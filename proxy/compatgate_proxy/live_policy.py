"""The policy in force. It is reloaded when its file changes, and a bad file leaves the last good policy in place."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache

from compatgate_proxy import log
from compatgate_proxy.errors import StartError, Unavailable
from compatgate_proxy.files import FileError, parse_policy, read_text
from compatgate_proxy.metrics import Metrics
from compatgate_rules import Policy
from compatgate_rules.policy import Settings, enforces_anything, policy_fingerprint, settings_for

_POLL_SECONDS = 0.5
_CONFIRM_AFTER_SECONDS = 0.1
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


_Loader = Callable[[str, Path], Awaitable[LoadedPolicy | str]]


def load_policy_job(_schema_cache: object, text: str, path: Path) -> LoadedPolicy | str:
    """Parse a policy, or return what is wrong with it. This can run in a check worker."""
    try:
        return LoadedPolicy.of(parse_policy(text, path), {path.name: text})
    except FileError as error:
        return str(error)


class _PolicyFileContent(NamedTuple):
    """The text of the policy file, or the reason why it cannot be read."""

    text: str = ""
    read_error: str | None = None


class LivePolicy:
    """The current policy, with a cache of the settings that it gives each subject."""

    def __init__(self, path: Path | None, encoding: str, metrics: Metrics, *, observe: bool) -> None:
        self._path = path
        self._encoding = encoding
        self._metrics = metrics
        self._observe = observe
        try:
            text = read_text(path, encoding) if path else ""
            self._put_in_force(
                LoadedPolicy.of(parse_policy(text, path), {path.name: text}) if path else LoadedPolicy.of(Policy(), {})
            )
        except FileError as error:
            raise StartError(str(error)) from None
        self._last_content = _PolicyFileContent(text)
        # Create both series, so that they are exported as 0 before the first reload.
        for result in ("loaded", "failed"):
            metrics.policy_reloads.labels(result)

    def for_subject(self, subject: str) -> Settings:
        if subject not in self._settings_cache:
            settings = settings_for(self.policy, subject)
            self._settings_cache[subject] = replace(settings, enforced=False) if self._observe else settings
        return self._settings_cache[subject]

    async def watch_file(self, load_in_a_worker: _Loader) -> None:
        """Reload the policy whenever its file changes, until cancelled.

        This compares the file's content, because Kubernetes updates a mounted file by swapping a symlink, which file
        events and modification times would miss.
        """
        if self._path is None:
            return
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            content = await _read_content(self._path, self._encoding)
            if content == self._last_content:
                continue
            # A file whose content changes again this soon is still being written.
            await asyncio.sleep(_CONFIRM_AFTER_SECONDS)
            if await _read_content(self._path, self._encoding) == content:
                try:
                    await self._reload(content, self._path, load_in_a_worker)
                    self._last_content = content
                except Unavailable as error:  # The worker failed. The file may be good, so it gets another try.
                    self._report_failed_reload(error.reason)
                    await asyncio.sleep(_RETRY_SECONDS)

    async def _reload(self, content: _PolicyFileContent, path: Path, load_in_a_worker: _Loader) -> None:
        if content.read_error is not None:
            self._report_failed_reload(content.read_error)
            return
        if len(content.text) > _MAX_LENGTH_FOR_A_THREAD:
            loaded = await load_in_a_worker(content.text, path)
        else:
            loaded = await asyncio.to_thread(load_policy_job, None, content.text, path)
        if isinstance(loaded, str):
            self._report_failed_reload(loaded)
            return
        self._put_in_force(loaded)
        self._metrics.policy_reloads.labels("loaded").inc()
        log.info("policy reloaded", in_force=self.fingerprint)

    def _report_failed_reload(self, reason: str) -> None:
        self._metrics.policy_valid.set(0)
        self._metrics.policy_reloads.labels("failed").inc()
        log.warning("policy not reloaded", error=reason, in_force=self.fingerprint)

    def _put_in_force(self, loaded: LoadedPolicy) -> None:
        self.loaded = loaded
        self.policy = loaded.policy
        self.fingerprint = loaded.fingerprint
        self.enforces_anything = not self._observe and enforces_anything(loaded.policy)
        self._settings_cache: LRUCache[str, Settings] = LRUCache(_MAX_CACHED_SUBJECTS)
        self._metrics.policy_valid.set(1)
        self._metrics.policy_info.clear()
        self._metrics.policy_info.labels(self.fingerprint).set(1)


async def _read_content(path: Path, encoding: str) -> _PolicyFileContent:
    try:
        return _PolicyFileContent(await asyncio.to_thread(read_text, path, encoding))
    except FileError as error:
        return _PolicyFileContent(read_error=str(error))
