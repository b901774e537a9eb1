from tests.support.lessons import add_lesson


def test_a_lesson_starts_on_its_own_seeds_and_then_on_fresh_ones(server):
    assert server.api.get("/lessons/own").status_code == 404
    add_lesson(server, "own")
    assert (server.get("/lessons")["problems"], server.get("/lessons/own")["runs"]) == ([], 6)
    assert server.api.post("/lessons/own/experiments", json={"seeds": 501}).status_code == 422

    started = [server.post("/lessons/own/experiments", body) for body in (None, None, {"seeds": [40]})]
    assert [experiment["seeds"] for experiment in started] == [[0, 1, 2], [3, 4, 5], [40]]
    assert server.get("/experiments", lesson="own")["total"] == 3

    # The claims were stored with the experiment, so its verdict outlives the file.
    (server.data_dir / "lessons" / "own.yaml").unlink()
    verdict = server.get(f"/experiments/{started[2]['id']}/verdict")
    assert (verdict["settled"], verdict["findings"][0]["claim"]["question"]) == (False, "Is it?")
    for experiment in reversed(started):
        server.call("DELETE", f"/experiments/{experiment['id']}")
