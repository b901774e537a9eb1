import io
import json
import random
import socket
import zipfile

import pytest
import zstandard

from qscope.client import Client
from qscope.config.merging import merge
from qscope.errors import InputError, TooLargeError
from qscope.formats.uploads import RunArchive, Upload
from tests.exchange.zips import member, refusal, rewritten, upload
from tests.support.server import Server
from tests.support.waiting import until
from tests.support.workloads import ENDLESS, INTERRUPTIBLE

RESUMABLE = INTERRUPTIBLE | {"total_steps": 8000, "replay": {"kind": "prioritized", "capacity": 5000}}


@pytest.fixture(scope="module")
def archive(home, trained) -> bytes:
    return home.api.get(f"/runs/{trained.id}/export").content


@pytest.fixture(scope="module")
def halfway(home, client, tmp_path_factory):
    """An archive of a run that was training, and how that run itself ended."""
    run = client.start(RESUMABLE)
    with home.stream(run.id, view="train") as stream:
        stream.send('{"type": "pace", "speed": 16}')  # so that it cannot finish first
        until(lambda: any(checkpoint.full for checkpoint in run.checkpoints()))
        path = run.export(tmp_path_factory.mktemp("export"))
    return path, home.result(run.wait().id)


def everything_of(server: Server, run_id: int):
    def without_ids(items):
        return [{key: value for key, value in item.items() if not key.endswith("id")} for item in items]

    names = [metric["name"] for metric in server.get(f"/runs/{run_id}/metrics")]
    return (
        without_ids([server.get(f"/runs/{run_id}")]),
        {name: server.get(f"/runs/{run_id}/metrics/{name}") for name in names},
        [without_ids(server.items(f"/runs/{run_id}/{part}")) for part in ("checkpoints", "evaluations")],
        [entry for entry in without_ids(server.items(f"/runs/{run_id}/log")) if entry["event"] != "imported"],
        server.result(run_id),
    )


# Home is on SQLite, so with PostgreSQL the run is both exported from and imported into each kind.
@pytest.mark.parametrize(
    "database_url", [pytest.param("sqlite", marks=pytest.mark.slow), "postgresql"], indirect=True
)
def test_a_run_moves_to_another_server_and_back(home, trained, archive, halfway, database_url, tmp_path):
    with Server(tmp_path, database_url=database_url) as other, Client(other.url, other.token) as client:
        copy = upload(other, archive).json()["id"]
        back = upload(home, other.api.get(f"/runs/{copy}/export").content, env="cartpole-v1").json()["id"]
        assert everything_of(other, copy) == everything_of(home, back) == everything_of(home, trained.id)
        home.call("DELETE", f"/runs/{back}")

        path, unbroken = halfway
        run = client.import_run(path)
        assert run.info.status == "paused"
        assert run.checkpoint().step > 0
        assert other.result(run.resume().wait().id) == unbroken

        late_fault = rewritten(archive, {"episodes.jsonl": member(archive, "episodes.jsonl") + b"[1]\n"})
        assert upload(other, late_fault).status_code == 422
        assert [each.id for each in client.runs()] == [copy, run.id]
        assert "Traceback" not in other.log


def test_a_run_from_a_gpu_goes_on_without_one(home, archive):
    header = json.loads(member(archive, "qscope.json"))
    header["run"]["config"]["device"] = "cuda:99"
    run = upload(home, rewritten(archive, {"qscope.json": json.dumps(header).encode()})).json()
    assert run["config"]["device"] != "cuda:99"
    assert "There is no cuda:99 here" in home.timeline(run["id"])[-1]["text"]


def test_an_untrained_run_travels_too(home, client, tmp_path):
    run = client.start(ENDLESS)
    copy = client.import_run(run.export(tmp_path / "early.zip"))
    run.delete()
    assert copy.info.status == "paused"
    copy.delete()


def with_run(archive: bytes, **changes) -> bytes:
    header = json.loads(member(archive, "qscope.json"))
    header["run"] = merge(header["run"], changes)
    return rewritten(archive, {"qscope.json": json.dumps(header).encode()})


def with_config(archive: bytes, **changes) -> bytes:
    return with_run(archive, config=changes)


def with_first_blob(archive: bytes, data: bytes | None) -> bytes:
    names = zipfile.ZipFile(io.BytesIO(archive)).namelist()
    return rewritten(archive, {next(name for name in names if name.startswith("blobs/")): data})


FAULTS = {
    "422 truncated": lambda archive: archive[: len(archive) // 2],
    "422 empty": lambda archive: b"",
    "422 not a zip": lambda archive: b"\x89PNG" + bytes(100),
    "422 neither a qscope export nor": lambda archive: rewritten(archive, {"qscope.json": None}),
    "422 from a newer qscope": lambda archive: rewritten(archive, {"qscope.json": b'{"format": 99}'}),
    "422 run: Field required": lambda archive: rewritten(archive, {"qscope.json": b'{"format": 1}'}),
    "422 it has no blobs/": lambda archive: with_first_blob(archive, None),
    "422 does not match its hash": lambda archive: with_first_blob(archive, zstandard.compress(bytes(2**24))),
    "422 it has no metrics.jsonl": lambda archive: rewritten(archive, {"metrics.jsonl": None}),
    "422 is out of order": lambda a: rewritten(a, {"metrics.jsonl": 2 * member(a, "metrics.jsonl")}),
    "422 beginning with a letter or digit": lambda archive: rewritten(
        archive, {"metrics.jsonl": b'["=cmd", 1, 0, 0, 0, 1]'}
    ),
    "422 do not match the length": lambda a: rewritten(a, {"episodes.jsonl": b'[1, 0, 5, 0, "AAAA", 0]'}),
    "422 unknown environment 'os:Elsewhere-v0'": lambda archive: with_config(archive, env="os:Elsewhere-v0"),
    "422 weights do not fit its config": lambda archive: with_config(archive, env="Acrobot-v1"),
    "422 Invalid JSON": lambda archive: with_run(archive, provenance={"hardware": "\ud800"}),
    "422 run.created_at": lambda archive: with_run(archive, created_at="0001-01-01T00:00:00+23:00"),
    "413 unpacks to 65": lambda archive: rewritten(archive, {"padding": bytes(65 * 2**20)}),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_archive_is_refused_and_leaves_nothing(home, archive, fault):
    status, _, says = fault.partition(" ")
    answer = refusal(home, FAULTS[fault](archive))
    assert answer.startswith(status)
    assert says in answer


def test_an_archive_of_another_environment_is_refused(home, archive):
    assert "it is a run on CartPole-v1" in refusal(home, archive, env="Acrobot-v1")


def test_an_oversized_upload_is_refused_before_it_is_sent(home):
    request = f"POST /api/imports HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {home.token}\r\n"
    with socket.create_connection(("127.0.0.1", home.port), timeout=60) as connection:
        connection.sendall(f"{request}Content-Length: {2**40}\r\nConnection: close\r\n\r\n".encode())
        answer = connection.makefile().read()
    assert answer.startswith("HTTP/1.1 413")
    assert "limit of 64 MiB" in answer


@pytest.mark.parametrize(
    "content_type", ["application/zip", "multipart/form-data", "multipart/form-data; boundary=x"]
)
def test_a_body_that_is_not_a_form_is_refused(home, archive, content_type):
    assert (
        home.api.post("/imports", content=archive, headers={"Content-Type": content_type}).status_code == 422
    )


def test_a_changed_byte_is_refused_or_harmless(archive):
    def read(content):
        source = RunArchive(Upload(io.BytesIO(content), 2**26))
        blobs = [source.blob(digest) for digest in source.header.digests()]
        return source.header, blobs, repr([*source.points(), *source.episodes()])

    rng, intact, refused = random.Random(0), read(archive), 0
    for trial in range(150):
        content = bytearray(archive)
        content[-rng.randrange(1, 1200 if trial % 2 else len(content))] ^= rng.randrange(1, 256)
        try:
            assert read(bytes(content)) == intact
        except (InputError, TooLargeError):
            refused += 1
    assert refused > 75
