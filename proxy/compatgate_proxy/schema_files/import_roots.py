"""Finds the file that an import names by its path from a root folder, as Protobuf's imports do."""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from compatgate_proxy.schema_files.trees import Tree
from compatgate_rules.formats.files import AmbiguousReferenceError
from compatgate_rules.text.wording import show


class ImportRoots(NamedTuple):
    """The roots to try before the folders above the importing file, and those to try after them."""

    first: Sequence[Path] = ()
    last: Sequence[Path] = ()

    def for_earlier_version(self, old: Path, new: Path) -> "ImportRoots":
        """Adapt the roots to a file of `--against`.

        It must not take the new version's imports while it has its own, since a change in them would then go unseen.
        """
        above_old, above_new = _folders_above(old), _folders_above(new)
        shared, holding_old = ({folder.resolve() for folder in folders} for folders in (above_new, above_old))
        own = [folder for folder in above_old if folder.resolve() not in shared]
        only_new = [root for root in self.first if root.resolve() in shared - holding_old]
        named = [root for root in self.first if root not in only_new]
        # The roots that the user names inside the old version's own folder say more than its layout does.
        named_own = [root for root in named if root.resolve() in holding_old - shared]
        return ImportRoots([*named_own, *own, *named], only_new)

    def find(self, tree: Tree, importer: Path, imported: str, search_folders: Sequence[Path]) -> Path | None:
        """Find an imported file, or raise `AmbiguousReferenceError`."""
        parts = PurePosixPath(imported).parts
        if not parts or parts[0].startswith("/") or ".." in parts:  # protoc refuses these too.
            return None
        for candidates in self._candidates(tree, importer, imported, search_folders):
            found = [path for path in candidates if tree.has(path)]
            # `v2/money.proto` may import the `money.proto` of a root above it.
            found = [path for path in found if path != importer] or found
            if other := next((path for path in found[1:] if tree.text(path) != tree.text(found[0])), None):
                raise AmbiguousReferenceError(
                    f"{importer}: the import {show(imported)} could be {found[0]} or {other}; "
                    "name its root folder with --import-path"
                )
            if found:
                return found[0]
        return None

    def _candidates(
        self, tree: Tree, importer: Path, imported: str, search_folders: Sequence[Path]
    ) -> Iterator[list[Path]]:
        """Yield groups of possible paths, the likeliest first. No path in a group comes before another."""
        yield from ([root / imported] for root in self.first)
        yield [folder / imported for folder in _folders_above(importer)]
        yield from ([root / imported] for root in self.last)
        # The modules of a buf workspace import each other, and lie side by side.
        ending = f"/{imported}"
        yield [path for folder in search_folders for path in tree.candidates_in(folder) if f"/{path}".endswith(ending)]


NO_IMPORT_ROOTS = ImportRoots()


def _folders_above(file: Path) -> Sequence[Path]:
    return _up_to_repository(file.parent, Path.cwd())


@lru_cache(maxsize=1024)
def _up_to_repository(folder: Path, working_folder: Path) -> Sequence[Path]:
    """List a folder and those above it, up to the root of its git repository. A relative path stays relative."""
    absolute, folders = Path(os.path.normpath(working_folder / folder)), []
    for parent in (absolute, *absolute.parents):
        folders.append(parent if folder.is_absolute() else Path(os.path.relpath(parent, working_folder)))
        if os.path.lexists(parent / ".git"):
            break
    return folders
