"""Playwright's entry points, imported on first use.

Only `make integration` installs Playwright, but `make test` imports every test module in order to collect it.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tests.support.require import import_or_missing, missing


def sync_playwright() -> Any:
    return import_or_missing("playwright.sync_api").sync_playwright()


@contextmanager
def chromium() -> Iterator[Any]:
    """Start a headless browser. Each `new_page()` of it has cookies of its own.

    Playwright runs an event loop in this thread meanwhile, so start asynchronous commands with `run`, not `Gate.cli`.
    """
    program = shutil.which("chromium") or shutil.which("chromium-browser") or missing("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def expect(locator: Any) -> Any:
    return import_or_missing("playwright.sync_api").expect(locator)
