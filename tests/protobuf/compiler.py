"""Compiles `.proto` files with protoc, in this process."""

import os
import sys
import tempfile
from base64 import b64encode
from importlib.resources import files
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.type import date_pb2
from grpc_tools import protoc

INCLUDES = [str(files("grpc_tools") / "_proto"), str(Path(date_pb2.__file__).parents[2])]
"""The root folders of `google/protobuf` and of `google/type`."""


class ProtocError(Exception):
    """What protoc printed when it refused a file."""


def compile_files(
    texts: dict[str, str], main: str | None = None, *, comments: bool = False
) -> list[FileDescriptorProto]:
    """Compile `main`, or else the last text. Its descriptor is the last, after those of its imports."""
    with tempfile.TemporaryDirectory() as folder:
        root, output = Path(folder, "root"), Path(folder, "descriptors")
        root.mkdir()
        for name, text in texts.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(text.encode())
        options = ["--include_imports", *(["--include_source_info"] if comments else []), f"-o{output}"]
        run_protoc(root, *options, main or [*texts][-1])
        return list(FileDescriptorSet.FromString(output.read_bytes()).file)


def compile_text(text: str, references: dict[str, str] | None = None) -> list[FileDescriptorProto]:
    return compile_files({**(references or {}), "main.proto": text}, "main.proto")


def encoded(descriptor: FileDescriptorProto | FileDescriptorSet) -> str:
    """Write a descriptor as clients send it."""
    return b64encode(descriptor.SerializeToString()).decode()


def run_protoc(root: Path, *arguments: str) -> None:
    sys.stderr.flush()
    original = os.dup(2)
    with tempfile.TemporaryFile() as errors:  # protoc prints to the file descriptor, and not to `sys.stderr`.
        os.dup2(errors.fileno(), 2)
        try:
            status = protoc.main(["protoc", *(f"-I{path}" for path in (root, *INCLUDES)), *arguments])
        finally:
            os.dup2(original, 2)
            os.close(original)
        if status:
            errors.seek(0)
            raise ProtocError(errors.read().decode(errors="replace"))
