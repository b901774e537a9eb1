import codecs
import json
import os
import signal
import subprocess
import sys

import psutil
import pytest
from typer.testing import CliRunner

from qscope.cli import app
from qscope.client import Client
from tests.support.waiting import is_gone, until
from tests.support.workloads import ENDLESS, SMALL, faulty


@pytest.fixture
def qscope(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), env={"QSCOPE_DATA_DIR": str(home.data_dir)})

    return run


@pytest.fixture
def answer(qscope):
    def run(*arguments):
        result = qscope(*arguments, "--json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    return run


def file_of(config, folder):
    (path := folder / "run.yaml").write_text(json.dumps(config, indent=2))
    return path


def test_help_loads_nothing_heavy():
    code = (
        "import sys\nfrom qscope.cli import app\ntry: app(['train', '--help'])\nfinally: print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "--preset" in loaded
    assert not {"torch", "numpy", "qscope.schema", "httpx", "sqlalchemy", "rich"} & set(loaded.split())


def test_train_follows_a_run_on_the_running_server(home, qscope, tmp_path):
    result = qscope(
        "train", file_of(SMALL, tmp_path), "--set", "optimizer.lr=1e-4", "-s", "name=007", "--json"
    )
    run = json.loads(result.stdout)
    assert (result.exit_code, run["status"], run["name"], run["config"]["optimizer"]["lr"]) == (
        0,
        "completed",
        "007",
        1e-4,
    )
    assert run == home.get(f"/runs/{run['id']}")
    assert f"{home.url}/runs/{run['id']}?token={home.token}" in result.stderr
    assert "100%  step 2,000/2,000  score " in result.stderr


def test_train_fails_with_its_run(qscope, tmp_path):
    result = qscope("train", file_of(faulty("raise"), tmp_path))
    assert result.exit_code == 1
    assert "failed: RuntimeError" in result.stderr


@pytest.mark.parametrize(
    ("content", "options", "says"),
    [
        (
            "env: CartPole-v1\noptimizer:\n  lr: -1\n",
            [],
            "run.yaml: optimizer.lr: should be greater than 0, not -1 (line 3)",
        ),
        ("env: CartPole-v1\n\ngama: 1\n", [], "did you mean 'gamma'? (line 3)"),
        ("env: CartPole-v1\nseed: .nan\n", [], "(line 2)"),
        ("env: CartPole-v1\nnetwork:\n\tkind: mlp\n", [], "indent with spaces"),
        (
            "env: CartPole-v1\nseed: 1\n",
            ["--set", "seed=-1"],
            "qscope: seed: should be greater than or equal to 0, not -1\n",
        ),
        ("env: CartPole-v1\n", ["--set", "seed"], "--set seed: should look like"),
        ("env: CartPole-v1\n", ["--preset", "quik"], "did you mean 'quick'"),
    ],
)
def test_a_bad_config_names_the_line_and_the_cause(qscope, tmp_path, content, options, says):
    (tmp_path / "run.yaml").write_bytes(codecs.BOM_UTF8 + content.replace("\n", "\r\n").encode())
    result = qscope("train", "run.yaml", *options)
    assert result.exit_code == 1
    assert says in result.stderr


def test_the_api_names_the_line_too(home):
    response = home.api.post(
        "/runs", content="env: CartPole-v1\ngamma: 2", headers={"Content-Type": "application/yaml"}
    )
    assert response.json()["detail"][0]["msg"].endswith("not 2 (line 2)")


def test_a_runs_life(qscope, answer, home, tmp_path):
    run_id = answer("train", file_of(ENDLESS, tmp_path), "--detach")["id"]
    home.wait_for(run_id, step=300)
    assert answer("pause", run_id)["status"] == "paused"
    assert [run["id"] for run in answer("list", "--status", "paused")][-1] == run_id
    assert answer("resume", run_id)["status"] in ("queued", "running")
    stopped = answer("stop", run_id)
    assert answer("evaluate", run_id)["mean"] == stopped["final_score"]
    assert answer("show", run_id)["checkpoints"][-1]["step"] == stopped["step"]

    fork = answer("fork", run_id, "--at", 0, "--set", "total_steps=300", "--wait")
    assert (fork["status"], fork["parent"]["step"]) == ("completed", 0)
    path = answer("export", fork["id"])["path"]
    assert "--force replaces it" in qscope("export", fork["id"]).stderr
    copy = answer("import", path)
    assert copy["final_score"] == fork["final_score"]

    assert qscope("delete", run_id, 99_999).exit_code == 1
    assert answer("delete", run_id, copy["id"]) == {"deleted": [run_id, copy["id"]]}
    assert f"there is no run {run_id}" in qscope("show", run_id).stderr


def test_peoples_text_stays_text(qscope, home, client, trained):
    assert trained.info.name in qscope("list", "--search", "../x").stdout
    run = client.start(ENDLESS)
    home.call("PATCH", f"/runs/{run.id}", {"notes": "\x1b[2Jnote"})
    shown = qscope("show", run.id).stdout
    run.delete()
    assert "[2Jnote" in shown
    assert "\x1b" not in shown


def test_an_experiment(qscope, answer, tmp_path):
    asked = {"base": SMALL | {"total_steps": 300}, "grid": {"double": [True]}, "seeds": 5}
    result = answer("experiment", file_of(asked, tmp_path), "--set", "seeds=2")
    ((label, variant),) = result["summary"]["variants"].items()
    assert variant["scores"] == [run["final_score"] for run in result["runs"]]
    assert (result["name"], variant["seeds"]) == ("run", [0, 1])
    assert label in qscope("experiment", result["id"]).stdout


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C as a POSIX terminal does")
@pytest.mark.slow
def test_with_no_server_commands_serve_for_their_own_duration(tmp_path):
    data_dir = tmp_path / "data"

    def launch(*arguments):
        command = [sys.executable, "-m", "qscope", *map(str, arguments), "--data-dir", data_dir]
        return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    with launch("train", "CartPole-v1", "--detach") as refused:
        assert "start one with `qscope serve`" in refused.stderr.read()

    with launch("train", file_of(ENDLESS, tmp_path)) as first:
        try:
            assert first.stderr.readline().startswith("Watch run 1 at http://127.0.0.1:")
            with Client(data_dir=data_dir, own_server="idle") as second:
                assert not second.connection.is_own
                run = second.run(1)
                until(lambda: run.refresh().info.step > 0)
                children = psutil.Process(first.pid).children(recursive=True)
                first.send_signal(signal.SIGINT)
                assert "qscope resume 1" in first.stderr.read()
                assert first.wait() == 130
                until(lambda: all(map(is_gone, children)))

                assert (run.refresh().info.status, run.checkpoint().step) == ("paused", run.info.step)
                assert second.connection.is_own  # it has taken over
        finally:
            first.kill()
