"""Shows on a terminal how far a long run is."""

import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

_QUIET_SECONDS = 0.5
"""Most runs are over by then, and a line that flashes past would only distract."""
_ERASE_LINE = "\r\x1b[K"


def with_progress(paths: Sequence[Path]) -> Iterator[Path]:
    """Yield each path. On a terminal, a line on standard error counts them, and is erased at the end."""
    show_from, is_shown = time.monotonic() + _QUIET_SECONDS, False
    try:
        for number, path in enumerate(paths, 1):
            if sys.stderr.isatty() and time.monotonic() >= show_from:
                click.echo(f"{_ERASE_LINE}Checking file {number} of {len(paths)}", nl=False, err=True)
                is_shown = True
            yield path
    finally:
        if is_shown:
            click.echo(_ERASE_LINE, nl=False, err=True)
