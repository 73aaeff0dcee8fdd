"""Text files as people save them."""

import codecs
from pathlib import Path

from compatgate_rules import Policy, PolicyError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class FileError(Exception):
    """A file cannot be read. The text names it and the cause."""


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise FileError(f"{path}: {error.strerror}") from None


def decode(data: bytes, name: str) -> str:
    encoding = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), "utf-8-sig")
    if encoding == "utf-8-sig" and b"\0" in data[:2]:  # UTF-16 without its mark
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FileError(f"{name}: line {line}: not UTF-8 text; save the file as UTF-8") from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse_policy(text: str, path: Path) -> Policy:
    try:
        return Policy.from_yaml(text)
    except PolicyError as error:
        raise FileError("\n".join(f"{path}: {line}" for line in str(error).splitlines())) from None


def read_policy(path: Path | None) -> Policy:
    return parse_policy(read_text(path), path) if path else Policy()
