"""qscope as a user installs it: into a new environment, and run away from the checkout."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


def built_wheel(folder: Path) -> str:
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True
    )
    return str(next(folder.glob("qscope-*.whl")))


def git_url(_folder: Path) -> str:
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_install_trains_cartpole(source, tmp_path):
    venv.create(tmp_path / "env", with_pip=True)
    programs = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin")
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("QSCOPE_", "PYTHON"))
    }
    environment["QSCOPE_DATA_DIR"] = str(tmp_path / "data")

    def run(program, *arguments) -> bytes:
        return subprocess.check_output([programs / program, *arguments], cwd=tmp_path, env=environment)

    run("pip", "install", "--no-compile", "--constraint", ROOT / "constraints.txt", source(tmp_path))
    trained = json.loads(run("qscope", "train", "CartPole-v1", "--json"))
    assert trained["status"] == "completed"
    assert trained["final_score"] > 100

    # These need what only the package's own dependencies and files provide.
    run("qscope", "export", "1", "game.mp4", "--end", "5")
    run("qscope", "export", "1", "logs", "--format", "tensorboard")
    assert list((tmp_path / "env").rglob("qscope/static/index.html"))
