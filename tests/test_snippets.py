"""Each page's commands and Python, run from top to bottom as a reader would run them.

A page gets a home folder and a network of its own, so paths and ports stand as they are written.
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
import tomllib
from contextlib import ExitStack
from pathlib import Path

import pytest

from qscope.client import connect
from tests.support.isolation import ran_isolated
from tests.support.postgres import Postgres
from tests.support.programs import find_program, require
from tests.support.workloads import SMALL
from tests.test_docs import PAGES, ROOT, text_of

# These begin from nothing. The others find a running server, with $TOKEN set and a completed run 1.
FROM_NOTHING = {"cli.md", "python.md", "deployment.md", "ray.md", "extending.md"}

# Where a command is not run to the letter, and why.
STAND_INS = {
    r"^make ": f"make --dry-run -C {shlex.quote(str(ROOT))} ",  # this suite is what they run
    r"^pip install .*": ":",  # test_installs.py installs, and a test below checks the extras
    r"^docker .*": ":",  # needs an engine and a registry
    r"(scripts\.chaos) --kills \d+": r"\1 --kills 1 --workload mlp-uniform --database sqlite",
    r"^python -m (benchmarks\S*).*": r"python -m \1 --help",  # they take hours
    r"\blab1\b": "127.0.0.2",
    r"^ray start --head": r"\g<0> --node-ip-address 127.0.0.2 --object-store-memory 100000000",
    r"^ray start --address \S+": r"\g<0> --node-ip-address 127.0.0.3 --object-store-memory 100000000",
}

# `qscope serve` goes to the background, as if to another terminal, in place of any earlier server.
SHELL = r"""
set -e
curl() { command curl --silent --show-error --fail-with-body "$@"; }
qscope() {
  if [ "$1" != serve ]; then python -m qscope "$@"; return; fi
  if [ -f server.pid ]; then
    kill "$(cat server.pid)"
    while kill -0 "$(cat server.pid)" 2>/dev/null; do sleep 0.1; done
  fi
  python -m qscope "$@" & echo $! > server.pid
  until curl http://127.0.0.1:8000/api/health 2>/dev/null; do kill -0 $!; sleep 0.2; done
}
"""


def snippets(page: Path) -> list[tuple[str, str]]:
    return re.findall(r"^ *```(\w*)\n(.*?)^ *```", text_of(page), re.DOTALL | re.MULTILINE)


def run_commands(commands: str) -> None:
    for pattern, stand_in in STAND_INS.items():
        commands = re.sub(pattern, stand_in, commands, flags=re.MULTILINE)
    subprocess.run(["bash", "-c", SHELL + commands], stdin=subprocess.DEVNULL, check=True)


def run_python(code: str, names: dict) -> None:
    """As a notebook does, it shows what a lone expression gives."""
    try:
        expression = compile(code, "cell", "eval")
    except SyntaxError:
        exec(code, names)
    else:
        getattr(eval(expression, names), "_repr_html_", str)()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_snippet_escapes_by_its_language(page):
    assert {language for language, _ in snippets(page)} <= {
        "sh",
        "python",
        "yaml",
        "nginx",
        "json",
        "text",
        "",
    }


def test_the_extras_that_pages_install_exist():
    extras = tomllib.loads(text_of("pyproject.toml"))["project"]["optional-dependencies"]
    named = re.findall(r"pip install '\.\[(.+?)\]'", "".join(map(text_of, PAGES)))
    assert {"postgres", "ray"} <= set(",".join(named).split(",")) <= extras.keys()


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & {language for language, _ in snippets(page)}],
    ids=lambda page: page.name,
)
def test_a_page_runs_as_written(page, request, tmp_path, monkeypatch):
    require(find_program("curl"), "curl")
    if ran_isolated(request):
        return
    for name in [name for name in os.environ if name.startswith(("QSCOPE_", "XDG_", "RAY_AUTH_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    monkeypatch.setenv("QSCOPE_NO_BROWSER", "1")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    with ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        monkeypatch.setenv("RAY_TMPDIR", scratch)
        if any("postgresql://" in code for _, code in snippets(page)):
            require(find_program("initdb"), "PostgreSQL")
            stack.enter_context(Postgres(port=5432)).new_database("qscope")
        if page.name not in FROM_NOTHING:
            run_commands("qscope serve")
            with connect() as client:
                client.start(SMALL).wait()
                monkeypatch.setenv("TOKEN", client.connection.token)

        names: dict = {}
        for language, code in snippets(page):
            if language == "yaml":
                named = re.match(r"# (\S+\.yaml)\n", code)
                Path(named[1] if named else "run.yaml").write_text(code, encoding="utf-8")
            elif language == "sh":
                run_commands(code)
            elif language == "python":
                run_python(code, names)
