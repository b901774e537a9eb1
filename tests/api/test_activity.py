"""A run that is `running` and not training says why, to everyone."""

import json
from concurrent.futures import ThreadPoolExecutor

from qscope.cli.tables import outcome
from qscope.protocol.rest.resources import Run
from tests.support.streams import next_of


def heard(stream, activity):
    run = next_of(stream, "status", lambda status: status["run"]["activity"] == activity)["run"]
    return run["status"], run["steps_per_second"] is not None


def test_a_held_or_slowed_trainer_has_no_speed_until_it_is_released(server, training):
    with server.stream(training, view="none", facts=False) as onlooker:
        with server.stream(training, view="train", facts=False, speed=1) as holder:
            assert heard(onlooker, "slowed") == ("running", False)
            holder.send(json.dumps({"type": "pace", "speed": 0}))
            assert heard(onlooker, "held") == ("running", False)
            listed = next(run for run in server.items("/runs", status="running") if run["id"] == training)
            assert "is held at step" in outcome(Run.model_validate(listed))
        assert heard(onlooker, None) == ("running", True)

    with server.stream(training, view="train", facts=False, speed=0) as only_viewer:
        assert heard(only_viewer, "held") == ("running", False)
    server.wait_for(training, step=server.get(f"/runs/{training}")["step"] + 1000)
    assert server.get(f"/runs/{training}")["activity"] is None


def test_a_pause_is_announced_before_the_trainer_has_saved(server, training):
    trainer = server.trainer(training)
    with server.stream(training, view="none", facts=False) as onlooker, ThreadPoolExecutor() as pool:
        trainer.suspend()
        try:
            pause = pool.submit(server.post, f"/runs/{training}/pause")
            assert heard(onlooker, "pausing") == ("running", False)
        finally:
            trainer.resume()
        assert (pause.result()["status"], pause.result()["activity"]) == ("paused", None)
