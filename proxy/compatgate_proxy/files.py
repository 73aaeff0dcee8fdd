"""Reads users' text files. Their encoding is never guessed, because a garbled name would match no field."""

import codecs
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import NamedTuple

import webencodings

from compatgate_rules import Policy, PolicyError
from compatgate_rules.policy.load import TeamFileError, included_files, parse_root, with_includes

DEFAULT_ENCODING = "utf-8"


class FileLine(NamedTuple):
    path: PurePath
    line: int
    """The line, counted from 1."""


class FileError(Exception):
    """A file cannot be read. The message names the file and the cause."""

    def __init__(self, message: str, at: FileLine | None = None) -> None:
        super().__init__(message)
        self.at = at
        """The line at fault, if there is one."""


class EncodingError(FileError):
    """A file is not text in the encoding that it was said to have."""


def text_encoding(name: str) -> str:
    """Return the standard name of an encoding, or raise `ValueError`."""
    try:
        "".encode(name)  # Unlike a lookup, this also refuses codecs such as base64, which are not for text.
    except (LookupError, ValueError):
        raise ValueError(f"{name!r} is no text encoding; try utf-8, cp1252, cp1251, shift_jis or utf-16-le") from None
    return codecs.lookup(name).name


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None


def read_text(path: Path, encoding: str) -> str:
    return decode(read_bytes(path), path, encoding)


def decode(data: bytes, path: PurePath, encoding: str) -> str:
    """Turn a file's bytes into text whose lines end in a line feed. A byte order mark overrides `encoding`."""
    try:
        text: str = webencodings.decode(data, webencodings.Encoding(encoding, codecs.lookup(encoding)), "strict")[0]
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _not_text(FileLine(path, line), f"not {error.encoding.replace('charmap', encoding)} text") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise _not_text(FileLine(path, line), "it has NUL bytes, which are not text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_text(at: FileLine, cause: str) -> EncodingError:
    fix = "save it as UTF-8, or name its encoding with --encoding, such as cp1252 or utf-16-le"
    return EncodingError(f"{at.path}: line {at.line}: {cause}; {fix}", at)


def read_policy(path: Path | None, encoding: str) -> Policy:
    """Load a policy with the teams' files that it includes, or return the built-in policy if there is no path."""
    return read_policy_files(path, encoding)[0] if path else Policy()


def read_policy_files(path: Path, encoding: str) -> tuple[Policy, dict[str, str]]:
    """Load a policy, and return it with the text of each of its files by name, the root's first."""
    text = read_text(path, encoding)
    root = parse_root_policy(text, path)
    texts = {name: read_team_file(path, name, line, encoding) for name, line in included_files(root).items()}
    return add_team_files(root, texts, path), {path.name: text, **texts}


def read_team_file(root_path: Path, name: str, line: int, encoding: str) -> str:
    """Read the file that a line of the root policy includes."""
    try:
        return read_text(root_path.parent / name, encoding)
    except EncodingError:
        raise
    except FileError as error:
        raise FileError(f"{root_path}: line {line}: cannot include {error}") from None


def parse_root_policy(text: str, path: Path) -> Policy:
    with _naming_the_file(path):
        return parse_root(text)


def add_team_files(root: Policy, texts: Mapping[str, str], root_path: Path) -> Policy:
    with _naming_the_file(root_path):
        return with_includes(root, texts)


@contextmanager
def _naming_the_file(root_path: Path) -> Iterator[None]:
    try:
        yield
    except PolicyError as error:
        folder = str(root_path).removesuffix(root_path.name)
        prefix = folder if isinstance(error, TeamFileError) else f"{root_path}: "
        raise FileError("\n".join(prefix + line for line in str(error).splitlines())) from None
