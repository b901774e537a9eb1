import pytest

from qscope.protocol import ingest

KEY = "0" * 32
NEW = {
    "key": KEY,
    "name": "by hand",
    "environment": {"id": "Mine", "title": "Mine", "family": "custom"},
    "actions": ["left", "right"],
    "provenance": {"versions": {}, "hardware": "", "imported_code": None},
    "watched": {},
}


def progress(step, points=(), episodes=()):
    return {"progress": {"step": step, "seconds": 1, "points": points, "episodes": episodes}}


@pytest.fixture
def send(server):
    run_id = server.post("/ingest", NEW)["id"]

    def post(number, **events):
        return server.api.post(f"/ingest/{run_id}/events", json={"key": KEY, "number": number, **events})

    post.run_id = run_id
    post(1, **progress(10, episodes=[[10, 1, 10, 0, "", 0]])).raise_for_status()
    yield post
    server.call("DELETE", f"/runs/{run_id}")


def test_a_batch_that_is_sent_again_is_stored_once(server, send):
    for _ in range(2):
        send(2, **progress(20, episodes=[[20, 1, 10, 0, "", 0]])).raise_for_status()
    assert len(server.items(f"/runs/{send.run_id}/episodes")) == 2


@pytest.mark.parametrize(
    ("events", "status", "cause"),
    [
        (progress(5), 422, "goes back"),
        (progress(20, episodes=[[10, 1, 10, 0, "", 0]]), 422, "goes back"),
        (progress(20, episodes=[[20, 1, 10, 0, "AAAA", 0]]), 422, "moves do not match"),
        (progress(20, [["loss", 21, 0, 0, 0, 1]]), 422, "in order of step"),
        (progress(20, [["=1+1", 20, 0, 0, 0, 1]]), 422, "a metric's name"),
        (progress(20, [["eval_return", 20, 0, 0, 0, 1]]), 422, "measured by the server"),
        (progress(20, [[f"m{n}", 20, 0, 0, 0, 1] for n in range(257)]), 422, "at most 256 metrics"),
        (progress(20, [["loss", 20, 0, 0, 0, 1]] * 5001), 422, "at most 5,000"),
        ({"blobs": [{"digest": "0" * 64, "data": ""}]}, 422, "comes with just that file's blobs"),
        ({"frame": {"session": "", "data": "AAAA"}}, 422, "JSON"),
        ({"key": "1" * 32}, 409, "not this loop's"),
    ],
)
def test_a_bad_batch_is_refused_whole(server, send, events, status, cause):
    refusal = send(2, **events)
    assert (refusal.status_code, cause in refusal.text) == (status, True), refusal.text
    assert server.get(f"/runs/{send.run_id}")["step"] == 10


def test_an_ended_run_takes_no_more(send):
    send(2, end={"step": 10, "outcome": "completed"}).raise_for_status()
    assert send(3, **progress(20)).status_code == 409


@pytest.mark.slow
def test_a_flood_is_refused(send):
    statuses = (send(2).status_code for _ in range(50 * ingest.MAX_BATCHES_PER_SECOND))
    assert 429 in statuses
