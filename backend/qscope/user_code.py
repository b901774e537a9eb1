"""Loading the code that the operator named with --import."""

import hashlib
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

IMPORTED: list[str] = []  # for child processes, which need the same code


def summarize(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:2000]


def import_user_code(names: list[str]) -> str | None:
    """Import each file or module, and return a hash of their source."""
    digest = hashlib.sha256()
    IMPORTED.extend(names)
    for name in names:
        try:
            module = _import_file(Path(name)) if name.endswith(".py") else import_module(name)
        except Exception as error:
            raise ImportError(f"--import {name} failed with {summarize(error)}") from error
        if source := getattr(module, "__file__", None):
            digest.update(Path(source).read_bytes())
    return digest.hexdigest() if names else None


def _import_file(path: Path) -> ModuleType:
    """Under its own name and beside its neighbours, so that "file:Class" entry points resolve."""
    path = path.resolve(strict=True)
    if known := sys.modules.get(path.stem):
        if getattr(known, "__file__", None) == str(path):
            return known
        raise ImportError(f"a module named {path.stem} already exists; rename the file")
    sys.path.append(str(path.parent))
    spec = spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    sys.modules[path.stem] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
