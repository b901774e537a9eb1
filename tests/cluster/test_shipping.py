import subprocess
import sys

import pytest

from qscope.errors import StartupError
from qscope.executors import shipping
from qscope.executors.shipping import gather_code


@pytest.fixture
def project(tmp_path, monkeypatch):
    files = {
        "lab/mine.py": "import helper, maze; print(helper.NAME, maze.MAP)",
        "lab/other.py": "import helper",
        "lab/helper.py": "NAME = 'helper'",
        "lab/maze/__init__.py": "MAP = open(__path__[0] + '/map.txt').read()",
        "lab/maze/map.txt": "#.#",
        "lab/maze/.env": "a secret",
        "lab/thesis.pdf": "not code",
        "path/worlds/__init__.py": "",
        "path/worlds/grid.py": "print('grid')",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "node").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "path")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_shipped_code_imports_elsewhere_and_nothing_else_is_sent(project):
    names = gather_code(["lab/mine.py", "lab/other.py", "worlds.grid", "numpy"], project / "node")
    code = f"from qscope.user_code import import_user_code; import_user_code({names})"
    printed = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=project / "node", text=True)
    assert printed.splitlines() == ["helper #.#", "grid"]
    assert sorted(path.name for path in (project / "node").rglob("*.*")) == [
        *("__init__.py", "__init__.py", "grid.py", "helper.py", "map.txt", "mine.py", "other.py")
    ]


def test_missing_or_too_much_code_is_refused(project, monkeypatch):
    with pytest.raises(StartupError, match="no such file"):
        gather_code(["lab/gone.py"], project / "node")
    monkeypatch.setattr(shipping, "MAX_SHIPPED_BYTES", 10)
    with pytest.raises(StartupError, match="a folder of its own"):
        gather_code(["lab/mine.py"], project / "node")
