"""qscope as a user installs it: into a new environment, and run away from the checkout."""

import json
import os
import shutil
import site
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = [sys.executable, "-m", "pip"]
pytestmark = pytest.mark.timeout(1800)


def built_wheel(folder: Path, *options: str) -> str:
    """From a copy, since a build may replace the dashboard that other tests are using."""
    source = shutil.copytree(
        ROOT, folder / "source", ignore=shutil.ignore_patterns(".venv*", ".git", "node_modules")
    )
    subprocess.run([*PIP, "wheel", "--no-deps", *options, "--wheel-dir", folder, source], check=True)
    shutil.rmtree(source)
    return str(next(folder.glob("qscope-*.whl")))


def git_url(_folder: Path) -> str:
    return f"git+{ROOT.as_uri()}"


class Environment:
    def __init__(self, folder: Path) -> None:
        self.folder, self.root = folder, folder / "env"
        venv.create(self.root)
        paths = sysconfig.get_paths("venv", vars={"base": self.root, "platbase": self.root})
        self.programs, self.packages = Path(paths["scripts"]), Path(paths["purelib"])

    def run(self, *command: object) -> bytes:
        variables = {
            name: value for name, value in os.environ.items() if not name.startswith(("QSCOPE_", "PYTHON"))
        }
        variables["QSCOPE_DATA_DIR"] = str(self.folder / "data")
        return subprocess.check_output(list(map(str, command)), cwd=self.folder, env=variables)

    def install(self, *arguments: object) -> None:
        self.run(*PIP, "--python", self.root, "install", "--no-compile", *arguments)

    def qscope(self, *arguments: object) -> bytes:
        return self.run(self.programs / "qscope", *arguments)


def test_the_wheel_installs_and_trains(tmp_path):
    """It borrows the dependencies that are installed here."""
    new = Environment(tmp_path)
    new.install("--no-deps", built_wheel(tmp_path, "--no-build-isolation"))
    (new.packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))

    package = Path(
        new.run(new.programs / "python", "-c", "import qscope; print(*qscope.__path__)").decode().strip()
    )
    assert package == new.packages / "qscope"
    assert all(
        list(package.glob(files)) for files in ("static/index.html", "static/assets/*.js", "lessons/*.yaml")
    )

    trained = json.loads(new.qscope("train", "CartPole-v1", "--set", "total_steps=1500", "--json"))
    assert (trained["status"], trained["step"]) == ("completed", 1500)


@pytest.mark.slow
@pytest.mark.parametrize("source", [built_wheel, git_url])
def test_an_install_with_only_its_own_dependencies_learns_cartpole(source, tmp_path):
    new = Environment(tmp_path)
    new.install("--constraint", ROOT / "constraints.txt", source(tmp_path))
    trained = json.loads(new.qscope("train", "CartPole-v1", "--json"))
    assert trained["status"] == "completed"
    assert trained["final_score"] > 100

    new.qscope("export", "1", "game.mp4", "--end", "5")
    new.qscope("export", "1", "logs", "--format", "tensorboard")
