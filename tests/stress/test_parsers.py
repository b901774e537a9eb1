"""Fuzzing what qscope parses itself: overrides, configs, archives, watched loops and a viewer's requests."""

import json
from contextlib import suppress
from functools import reduce
from operator import getitem

import gymnasium as gym
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

import qscope
from qscope.client.connection import Connection
from qscope.config.merging import KINDS
from qscope.config.paths import flatten
from qscope.config.reading.files import apply_setting, parse_config
from qscope.config.resolving import check_plain_data
from qscope.errors import InputError
from tests.exchange.zips import member, rewritten, upload
from tests.support.streams import next_of
from tests.support.waiting import until
from tests.watching.loops import mlp, play

pytestmark = pytest.mark.slow


def fuzzing(examples):
    return settings(
        max_examples=examples, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
    )


EDGES = [0, 1, 2, -1, 64, 16_384, 2**31, 2**63, 10**10, 10**400, 1e-320, 1e308, "", "auto", "\0", "\ud800"]
EDGES += ["0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59-23:00"]
SCALARS = st.sampled_from([*EDGES, None, True, *(kind for kinds in KINDS.values() for kind in kinds)])
VALUES = st.recursive(
    SCALARS | st.text(max_size=8) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=5,
)
YAML_PIECES = [
    *"[]{},:-?&*!|>'\"#%@`=~ \n\t\r\\.",
    *[
        "a",
        "0",
        "1e",
        "0x",
        "0o",
        "_",
        ".inf",
        "<<",
        "---",
        "2024-13-45",
        "T25:61",
        "9" * 5000,
        "\\U",
        "FFFFFFFF",
    ],
    *(f"!!{tag} " for tag in ("int", "float", "bool", "binary", "set", "omap", "pairs", "timestamp", "map")),
    *["!!python/name:a ", "%YAML 1.1\n", "%YAML 1.3\n", "%YAML 9.9\n", "env: ", "name: "],
]
YAML = st.lists(st.sampled_from(YAML_PIECES) | st.characters(), max_size=10).map("".join)


@fuzzing(4000)
@given(st.sampled_from(["name=", "env=", "network.kind=", "a.b.c=", ""]), YAML)
def test_an_override_or_a_file_is_read_or_refused_with_a_cause(key, text):
    config = {"env": "CartPole-v1"}
    with suppress(ValueError, InputError):
        apply_setting(config, key + text)
        check_plain_data(config)
        assert json.loads(json.dumps(config, allow_nan=False)).keys() == config.keys()
    with suppress(ValueError):
        assert isinstance(parse_config((key.replace("=", ": ") + text).encode(errors="replace")), dict)


def test_any_change_to_a_config_is_planned_or_refused(capped):
    envs = ["CartPole-v1", "Taxi-v4", "qscope/Catch-v0"]
    configs = [capped.post("/config/preview", {"env": env})["config"] for env in envs]
    paths = {path for config in configs for path in flatten(config)}
    paths |= {f"{name}.{key}" for name in KINDS for kind in KINDS[name].values() for key in kind.model_fields}

    @fuzzing(1500)
    @given(
        st.sampled_from(envs), st.dictionaries(st.sampled_from(sorted(paths)), SCALARS | VALUES, max_size=2)
    )
    def check(env, changes):
        request = {"env": env}
        for path, value in changes.items():
            section, _, key = path.rpartition(".")
            (request.setdefault(section, {}) if section else request)[key] = value
        headers = {"Content-Type": "application/json"}
        response = capped.api.post("/config/preview", content=json.dumps(request), headers=headers)
        assert response.status_code in (200, 422)
        assert "environment_error" not in response.text

    check()


def paths_in(value, path=()):
    children = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, child in children:
        yield (*path, key)
        if key != "config" and key in (0, 1, *(value if isinstance(value, dict) else ())):
            yield from paths_in(child, (*path, key))


def with_value(text, path, value):
    document = json.loads(text)
    reduce(getitem, path[:-1], document)[path[-1]] = value
    return json.dumps(document)


@pytest.fixture(scope="module")
def archive(capped):
    return capped.api.get("/runs/1/export").content


def assert_opens(server, run_id):
    run = f"/runs/{run_id}"
    parts = ("", "/checkpoints", "/evaluations", "/log", "/episodes", "/metrics/loss", "/diagnosis")
    exports = ("/export", "/export/tensorboard", "/episodes/0/trace")
    try:
        for path in ("/runs", *(run + part for part in parts + exports)):
            assert server.api.get(path).status_code < 500, path
    finally:
        server.call("DELETE", run)


def assert_is_refused_or_opens(server, content):
    response = upload(server, content)
    assert response.status_code in (201, 413, 422), response.text
    if response.is_success:
        assert_opens(server, response.json()["id"])


@pytest.mark.parametrize("name", ["qscope.json", "metrics.jsonl", "episodes.jsonl"])
def test_an_archive_with_any_value_changed_is_refused_or_opens(capped, archive, name):
    lines = member(archive, name).splitlines()

    @fuzzing(400 if len(lines) == 1 else 60)
    @given(st.sampled_from(list(paths_in(json.loads(lines[0])))), SCALARS | VALUES)
    def check(path, value):
        changed = b"\n".join([with_value(lines[0], path, value).encode(), *lines[1:]])
        assert_is_refused_or_opens(capped, rewritten(archive, {name: changed}))

    check()


def test_an_archive_with_any_bytes_changed_is_refused_or_opens(capped, archive):
    directory = archive.index(b"PK\x01\x02")
    places = st.integers(0, 100) | st.integers(directory, len(archive) - 1) | st.integers(0, len(archive) - 1)

    @fuzzing(200)
    @given(places, st.binary(min_size=1, max_size=4))
    def check(place, noise):
        assert_is_refused_or_opens(capped, archive[:place] + noise + archive[place + len(noise) :])

    check()


@pytest.fixture(scope="module")
def loop_bodies(capped):
    """What a real loop sends: the body that creates its run, and one batch with every kind of event."""
    bodies = []
    stream = Connection.stream

    def spy(connection, method, path, **options):
        bodies.extend([options["content"]] if "content" in options else [])
        return stream(connection, method, path, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Connection, "stream", spy)
        with qscope.watch(gym.make("CartPole-v1"), mlp(), url=capped.url, token=capped.token) as run:
            with capped.stream(run.id, view="train"):
                until(lambda: run._watcher.tracker.streamer._latest.frames)
                play(run.env, 40)
            run.log(loss=1)
    batches = [json.loads(body) for body in bodies[1:]]
    batch = {key: value for each in batches for key, value in each.items() if value}
    for key in ("points", "episodes"):
        batch["progress"][key] = [
            item for each in batches if each["progress"] for item in each["progress"][key]
        ]
    live = {"step": 40, "weights": json.loads(bodies[0])["weights"]}
    return bodies[0], json.dumps(
        batch | {"number": 1, "weights": live, "log": [{"level": "info", "text": "a"}]}
    )


@pytest.mark.parametrize("changed", [0, 1], ids=["run", "batch"])
def test_what_a_loop_sends_with_any_value_changed_is_refused_or_opens(capped, loop_bodies, changed):
    def send(new, batch):
        response = capped.api.post("/ingest", content=new)
        if response.is_success:
            run_id = response.json()["id"]
            response = capped.api.post(f"/ingest/{run_id}/events", content=batch)
            assert_opens(capped, run_id)
        return response

    send(*loop_bodies).raise_for_status()

    @fuzzing(150)
    @given(st.sampled_from(list(paths_in(json.loads(loop_bodies[changed])))), SCALARS | VALUES)
    def check(path, value):
        bodies = list(loop_bodies)
        bodies[changed] = with_value(bodies[changed], path, value)
        response = send(*bodies)
        assert response.status_code in (204, 409, 422), response.text

    check()


REQUESTS = st.one_of(
    st.fixed_dictionaries({"type": st.just(kind), key: values | SCALARS})
    for kind, key, values in [
        ("pace", "speed", st.floats(0, 16) | st.just(5e-324)),
        ("step", "action", st.integers(0, 2)),
        ("steer", "action", st.integers(0, 2)),
        ("seek", "move", st.integers(0, 100)),
        (
            "show",
            "extras",
            st.lists(st.sampled_from(["saliency", "sees", "activations", "ahead", "position"])),
        ),
    ]
)


@fuzzing(200)
@given(
    st.sampled_from(
        [{"view": "play"}, {"view": "train"}, {"view": "episode", "episode": 0}, {"view": "none"}]
    ),
    st.lists(st.one_of(*[REQUESTS.map(json.dumps)] * 4, VALUES.map(json.dumps), st.binary()), max_size=6),
)
def test_a_viewer_is_obeyed_or_turned_away(capped, view, messages):
    with pytest.raises(ConnectionClosed) as closed, capped.stream(1, **view) as stream:
        for message in [*messages, "the last is no request"]:
            stream.send(message)
        next_of(stream, "status", lambda status: status["playback_error"])
    assert closed.value.rcvd.code == 1008
