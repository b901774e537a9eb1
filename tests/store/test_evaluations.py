import pytest

from qscope.protocol.rest.requests import EvaluationRequest
from qscope.protocol.workers.events import Ended, EvaluationResult
from qscope.service.runs import controls, lifecycle, scoring
from qscope.store import evaluations, runs
from qscope.store.models import RunRow
from qscope.store.queries import Slice
from qscope.store.records import log
from qscope.store.saved import checkpoints
from qscope.store.saved.retention import HISTORY_LENGTH
from tests.support.records import save, start_run


def statuses(session, run_id):
    return [
        (each.purpose, each.status) for each in evaluations.list_evaluations(session, run_id, Slice(99)).items
    ]


def awaiting_its_score(session):
    run_id = start_run(session, total_steps=100)
    save(session, run_id, 100, b"r", periodic=True)
    lifecycle.record_end(session, run_id, Ended(100, "completed"))
    return run_id


@pytest.mark.parametrize("snapshot_step", [None, 1010])
def test_a_diverged_run_is_scored_at_the_same_step_wherever_a_snapshot_fell(session, snapshot_step):
    run_id = start_run(session, evaluation={"episodes": 0})
    for step in range(1000 - 10 * HISTORY_LENGTH, 1001, 10):  # enough for the history to be thinned
        save(session, run_id, step, periodic=True)
    if snapshot_step:
        save(session, run_id, snapshot_step, b"r")
    lifecycle.record_end(session, run_id, Ended(1050, "diverged"))
    assert evaluations.take_next(session, "final", {}).step == 1000


def test_a_run_that_awaits_its_score_pauses_its_evaluations_until_it_is_resumed(session):
    run_id = awaiting_its_score(session)
    final = evaluations.take_next(session, "final", {})
    controls.halt(session, run_id, "paused")
    assert not evaluations.is_due(session, final.id)
    assert [evaluations.take_next(session, purpose, {}) for purpose in ("periodic", "final")] == [None, None]

    controls.resume(session, run_id)
    lifecycle.begin(session, run_id)
    lifecycle.record_end(session, run_id, Ended(100, "completed"))
    assert evaluations.take_next(session, "periodic", {}).step == 100
    scoring.complete(session, evaluations.take_next(session, "final", {}).id, EvaluationResult([3]))
    assert (runs.get(session, run_id).status, runs.get(session, run_id).final_score) == ("completed", 3)


def test_a_run_stopped_in_training_is_scored_unless_its_evaluations_are_stopped_too(session):
    run_id = start_run(session)
    save(session, run_id, 100, b"r", periodic=True)
    controls.halt(session, run_id, "stopped")
    lifecycle.record_end(session, run_id, Ended(100, "halted"))
    controls.halt(session, run_id, "stopped")
    assert statuses(session, run_id) == [("periodic", "queued"), ("final", "queued")]
    lifecycle.stop_evaluations(session, run_id)
    assert statuses(session, run_id) == [("periodic", "stopped"), ("final", "stopped")]


def test_stopping_evaluations_ends_a_run_that_awaits_them_and_lets_retention_go_on(session):
    run_id = start_run(session)
    for step in range(10, 1001, 10):
        save(session, run_id, step, periodic=True)
    lifecycle.record_end(session, run_id, Ended(1000, "completed"))
    lifecycle.stop_evaluations(session, run_id)
    assert runs.get(session, run_id).status == "stopped"
    assert checkpoints.list_checkpoints(session, run_id, Slice(1)).total <= HISTORY_LENGTH + 1


@pytest.mark.parametrize(
    ("purpose", "run_status", "expected"),
    [
        ("periodic", "failed", ["failed", "stopped", "stopped", "stopped"]),
        ("requested", "running", ["queued", "queued", "failed", "stopped"]),
    ],
)
def test_a_hang_drops_the_runs_other_evaluations_and_no_one_elses(session, purpose, run_status, expected):
    run_id, other = awaiting_its_score(session), awaiting_its_score(session)
    [checkpoint] = checkpoints.list_checkpoints(session, run_id, Slice(1)).items
    for _ in range(2):
        evaluations.request(session, checkpoint.id, EvaluationRequest())
    scoring.fail(session, evaluations.take_next(session, purpose, {}).id, "it hung", worker_lost=True)
    assert [status for _, status in statuses(session, run_id)] == expected
    assert runs.get(session, run_id).status == run_status
    assert statuses(session, other) == [("periodic", "queued"), ("final", "queued")]


@pytest.mark.parametrize(
    ("distinct", "ending"),
    [
        (20, "at step 100."),
        (4, "Only 4 were distinct; the rest repeated those step for step."),
        (1, "same episode."),
    ],
)
def test_a_final_score_says_when_its_episodes_repeat(session, distinct, ending):
    run_id = awaiting_its_score(session)
    final = evaluations.take_next(session, "final", {})
    scoring.complete(session, final.id, EvaluationResult([1] * 20, distinct_episodes=distinct))
    assert log.list_entries(session, run_id, Slice(1), True, "desc").items[0].text.endswith(ending)
    assert (final.distinct_episodes, session.get(RunRow, run_id).final_distinct_episodes) == (distinct,) * 2
