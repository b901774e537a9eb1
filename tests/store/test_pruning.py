"""Trials of 1,000 steps, whose rungs are at 200, 300 and 500."""

import os
from uuid import uuid4

import pytest

from qscope.config.experiments.request import ExperimentRequest
from qscope.errors import ConflictError
from qscope.protocol.rest.resources import Trial
from qscope.protocol.workers.events import Ended, Episode, Progress
from qscope.service.runs import controls, experiment_controls, intake, lifecycle
from qscope.service.search import records
from qscope.store import evaluations, experiments, runs
from qscope.store.saved import checkpoints
from tests.support.records import make_plan, save


def start_trials(session, count, prune=True, learning_starts=0):
    request = ExperimentRequest(name="made", search={"space": {"n_step": [1, 2, 3]}, "prune": prune})
    plan = make_plan(total_steps=1000, learning_starts=learning_starts)
    experiment_id = records.create(session, request, {"n_step": 1}, plan)
    for number in range(2, count + 1):
        records.add_trial(session, experiment_id, Trial(number=number, changes={"n_step": number}), plan)
    ids = [run.id for run in experiments.members_of(session, experiment_id)]
    for run_id in ids:
        lifecycle.begin(session, run_id)
    return ids


def play(session, run_id, to_step, score):
    steps = range(runs.get(session, run_id).step + 50, to_step + 1, 50)
    episodes = [Episode(step, score, 50, 0, b"moves", 0) for step in steps]
    intake.record(session, run_id, [Progress(to_step, 1.0, [], episodes)], uuid4().hex)
    return runs.get(session, run_id)


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_trial_that_is_behind_stops_and_keeps_only_its_last_weights(session, is_killed):
    ahead, behind = start_trials(session, 2)
    assert not play(session, ahead, 250, 900).pruned
    save(session, behind, 100, periodic=True)
    assert not play(session, behind, 150, 10).pruned
    assert play(session, behind, 250, 40).activity == "stopping"
    save(session, behind, 260, replay=os.urandom(100_000))
    if is_killed:
        lifecycle.recover_interrupted(session)
    else:
        lifecycle.record_end(session, behind, Ended(260, "halted"))

    run = runs.get(session, behind)
    assert (run.status, run.pruned, run.trial.returns) == ("stopped", True, [(10 + 40) / 2])
    kept = checkpoints.list_checkpoints(session, behind, checkpoints.ALL).items
    assert [(each.step, each.full) for each in kept] == [(260, False)]
    assert run.size_bytes < 10_000
    assert {each.status for each in evaluations.list_evaluations(session, behind, checkpoints.ALL).items} == {
        "stopped"
    }
    experiment_controls.resume(session, run.experiment_id)
    assert runs.get(session, behind).status == "stopped"
    with pytest.raises(ConflictError, match="fork it"):
        controls.resume(session, behind)


def test_a_tie_at_the_bottom_is_forgiven_once(session):
    *level, ahead, last = start_trials(session, 6)
    assert not any(play(session, run_id, 1000, 0).pruned for run_id in level)
    play(session, ahead, 1000, 1)
    assert not play(session, last, 250, 0).pruned
    assert play(session, last, 300, 0).pruned


def test_a_trial_that_diverged_sets_no_standard(session):
    ahead, behind = start_trials(session, 2)
    play(session, ahead, 250, 900)
    lifecycle.record_end(session, ahead, Ended(250, "diverged"))
    assert not play(session, behind, 250, 10).pruned


@pytest.mark.parametrize("why", [{"prune": False}, {"learning_starts": 150}])
def test_none_is_pruned_when_that_is_off_or_before_it_has_learned(session, why):
    ahead, behind = start_trials(session, 2, **why)
    play(session, ahead, 250, 900)
    assert not play(session, behind, 250, 10).pruned
