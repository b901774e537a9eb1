"""Gathering the code that --import names, for machines that do not have it."""

import shutil
import site
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path

from qscope.errors import StartupError, in_bytes

MAX_SHIPPED_BYTES = 100 * 2**20


def gather_code(imports: Sequence[str], folder: Path) -> list[str]:
    """Copy the code into `folder`. Returns the imports as a worker names them when it starts in there.

    A file takes the modules and packages beside it, which it may import. A module takes its whole
    top-level package, unless that is installed: nodes need their own installation of such things.
    """
    copies: dict[Path, Path] = {}
    names = []
    for name in imports:
        if name.endswith(".py"):
            source = Path(name).resolve()
            if not source.is_file():
                raise StartupError(f"--import {name}: there is no such file")
            # Files from one folder share one copy, so that a module which both import is loaded once.
            first = next(
                n for n, other in enumerate(imports) if Path(other).resolve().parent == source.parent
            )
            home = Path(f"import-{first}")
            copies |= {home / file.relative_to(source.parent): file for file in _importable_in(source.parent)}
            names.append((home / source.name).as_posix())
        else:
            for root in _roots_of(name.partition(".")[0]):
                copies |= {file.relative_to(root.parent): file for file in _files_in(root)}
            names.append(name)
    if sum(file.stat().st_size for file in copies.values()) > MAX_SHIPPED_BYTES:
        raise StartupError(
            f"the --import code and the packages beside it are over {in_bytes(MAX_SHIPPED_BYTES)}, "
            "too much to send to Ray's nodes; move it to a folder of its own, or install it on each node"
        )
    for relative, source in copies.items():
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / relative)
    return names


def _files_in(root: Path) -> Iterator[Path]:
    for path in root.rglob("*") if root.is_dir() else [root]:
        is_hidden = any(part.startswith((".", "__pycache__")) for part in path.relative_to(root).parts)
        if path.is_file() and not is_hidden:
            yield path


def _importable_in(folder: Path) -> Iterator[Path]:
    for root in (*folder.glob("*.py"), *(marker.parent for marker in folder.glob("*/__init__.py"))):
        yield from _files_in(root)


def _roots_of(top_level_name: str) -> list[Path]:
    """Finding a top-level module runs none of it."""
    spec = find_spec(top_level_name) if top_level_name.isidentifier() else None
    if spec is None:
        return []
    places = spec.submodule_search_locations or ([spec.origin] if spec.has_location and spec.origin else [])
    installed = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return [Path(place) for place in places if not any(map(Path(place).is_relative_to, installed))]
