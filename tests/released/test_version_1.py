"""What format version 1 stored opens whole. record.py made these files with that release."""

import json
import zipfile
from contextlib import closing

import numpy as np
import pytest
from sqlalchemy import MetaData, create_engine, func, select

from alembic import command
from qscope.agent import load_agent
from qscope.store.engine.backends import open_backend
from qscope.store.engine.migrations import alembic_config
from tests.released.reading import (
    CODE,
    HERE,
    OBSERVATIONS,
    moments_of,
    q_values_after_more_training,
    read_back,
)
from tests.support.server import Server

FOLDER = HERE / "version-1"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
IDS = EXPECTED["ids"]
AGENTS = ["dense", "table", "pixels", "custom"]


def as_it_was(name):
    return EXPECTED["runs"][str(IDS[name])]


def trimmed(now, then):
    """Today's answer without the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: trimmed(now[key], then[key]) for key in then if key in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(trimmed, now, then))
    return now


def without(record, *keys):
    if isinstance(record, list):
        return [without(item, *keys) for item in record]
    return {key: value for key, value in record.items() if key not in keys}


def assert_same_q_values(now, then):
    np.testing.assert_allclose(now, then, rtol=1e-4, atol=1e-5)


def copy_to_postgres(sqlite_file, url):
    """The same rows in the tables that the release makes there."""
    source, tables = create_engine(f"sqlite:///{sqlite_file}"), MetaData()
    with closing(open_backend(url)) as backend, backend.migrating() as target, source.connect() as reading:
        command.upgrade(alembic_config(target), "0001")
        tables.reflect(target, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            if rows := reading.execute(select(table)).mappings().all():
                target.execute(table.insert(), rows)
                if "id" in table.c:
                    target.execute(select(func.setval(f"{table.name}_id_seq", func.max(table.c.id))))
    source.dispose()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    zipfile.ZipFile(FOLDER / "database.zip").extractall(folder / "data")
    url = None
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
        copy_to_postgres(folder / "data" / "qscope.db", url)
    with Server(folder, "--import", CODE, database_url=url) as started:
        yield started


on_sqlite = pytest.mark.parametrize("server", ["sqlite"], indirect=True)


def test_every_run_reads_as_it_did(server):
    for run_id, then in EXPECTED["runs"].items():
        now = trimmed(read_back(server, run_id), then)
        assert_same_q_values(now["q_values"], then["q_values"])
        assert without(now, "run", "q_values") == without(then, "run", "q_values")
        assert without(now["run"], "size_bytes", "environment") == without(
            then["run"], "size_bytes", "environment"
        )


def test_a_fork_of_a_fork_has_its_lineages_curve(server):
    inherited = server.get(f"/runs/{IDS['fork of a fork']}/metrics/td_error", inherited=True)
    first, second = (as_it_was(name)["curves"]["td_error"] for name in ("to fork", "fork"))
    assert inherited == {key: first[key] + second[key] for key in first}


def test_atari_runs_keep_their_protocol_and_so_does_a_seed_added_to_them(server):
    path = f"/experiments/{EXPECTED['experiments']['pong']}"
    server.post(f"{path}/seeds", {"seeds": 1})
    old, new = sorted((run["config"] for run in server.get(path)["runs"]), key=lambda config: config["seed"])
    assert old["atari"]["sticky_actions"] == 0
    assert without(new, "name", "seed") == without(old, "name", "seed")


def test_an_experiment_keeps_its_variants_and_runs(server):
    experiment = server.get(f"/experiments/{EXPECTED['experiments']['rates']}")
    assert (len(experiment["variants"]), experiment["seeds"]) == (2, [0, 1])
    rates = [(run["config"]["optimizer"]["lr"], run["config"]["seed"]) for run in experiment["runs"]]
    assert sorted(rates) == [(0.001, 0), (0.001, 1), (0.01, 0), (0.01, 1)]


@on_sqlite
@pytest.mark.parametrize("name", [*AGENTS, "sticky", "fork"])
def test_an_episode_replays_to_its_score(server, name):
    episode = as_it_was(name)["episodes"][-1]
    trace = server.get(f"/runs/{IDS[name]}/episodes/{episode['index']}/trace")
    assert (trace["repeats"], trace["score"]) == (True, episode["return"])


@on_sqlite
def test_training_goes_on_as_the_release_would_have(server):
    assert_same_q_values(q_values_after_more_training(server, IDS["dense"]), EXPECTED["trained_on"]["dense"])


@on_sqlite
def test_a_run_of_several_environments_trains_on_by_about_as_much(server):
    """Its updates come at another point of the round than the release's, so they draw other batches."""
    before = np.array(as_it_was("pixels")["q_values"])
    moved = np.linalg.norm(q_values_after_more_training(server, IDS["pixels"]) - before)
    assert 1 / 3 < moved / np.linalg.norm(EXPECTED["trained_on"]["pixels"] - before) < 3


def test_the_paused_run_resumes(server):
    then, run_id = as_it_was("paused"), IDS["paused"]
    server.post(f"/runs/{run_id}/resume")
    server.wait_for(run_id, step=then["run"]["step"] + 100)
    server.post(f"/runs/{run_id}/pause")
    server.wait_for(run_id, "paused")
    assert not {"rewound", "note", "damaged"} & set(server.events(run_id))
    assert server.items(f"/runs/{run_id}/episodes")[: len(then["episodes"])] == then["episodes"]


@on_sqlite
@pytest.mark.parametrize("name", [*AGENTS, "paused", "fork"])
def test_an_archive_imports_whole(server, name):
    answer = server.api.post("/imports", files={"file": (FOLDER / f"{name}.zip").read_bytes()})
    then = as_it_was(name)
    now = trimmed(read_back(server, answer.raise_for_status().json()["id"]), then)
    assert_same_q_values(now["q_values"], then["q_values"])
    assert (now["curves"], now["episodes"]) == (then["curves"], then["episodes"])
    for part in ("checkpoints", "evaluations"):
        ids = ("id", "run_id", "checkpoint_id")
        assert without(now[part], *ids) == without(then[part], *ids)
    own = ("id", "parent", "best_checkpoint_id", "size_bytes", "environment")
    assert without(now["run"], *own) == without(then["run"], *own)


@pytest.mark.parametrize("name", EXPECTED["moments"])
def test_the_optimisers_moments_come_back_on_their_own_weights(name):
    assert moments_of(FOLDER / f"{name}.zip") == pytest.approx(EXPECTED["moments"][name], rel=1e-9, abs=0)


@pytest.mark.parametrize("name", AGENTS)
@pytest.mark.parametrize("suffix", ["safetensors", "zip"])
def test_an_agent_loads_with_the_same_q_values(name, suffix):
    agent = load_agent(FOLDER / f"{name}.{suffix}")
    observations = OBSERVATIONS[agent.config.env]
    q_values = [agent.q_values(np.array(observation)) for observation in observations]
    assert_same_q_values(q_values, as_it_was(name)["q_values"])
