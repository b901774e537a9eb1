import os

import pytest
from sqlalchemy import func, select, update

from qscope.errors import DamagedError, NotFoundError
from qscope.protocol.workers.events import Checkpointed, Ended, EvaluationResult
from qscope.protocol.workers.manifest import WEIGHTS, Manifest
from qscope.service.runs import controls, lifecycle, scoring
from qscope.store import deletion, evaluations, runs
from qscope.store.models import Base, BlobRow
from qscope.store.queries import Slice
from qscope.store.records import series
from qscope.store.saved import blobs, checkpoints, manifests
from qscope.store.saved.retention import HISTORY_LENGTH
from tests.support.records import make_plan, save, start_run, upload


def kept(session, run_id):
    return {item.step: item.full for item in checkpoints.list_checkpoints(session, run_id, Slice(1000)).items}


def tidy(session):
    while deletion.purge_some(session):
        pass


def evaluate_next(session, score, purpose="periodic"):
    evaluation = evaluations.take_next(session, purpose, {})
    scoring.complete(session, evaluation.id, EvaluationResult([score - 1, score + 1], 3.0, 2.0))
    return evaluation


def test_a_manifest_comes_back_as_it_was_written(session):
    run_id = start_run(session)
    manifest = manifests.read_verified(session, save(session, run_id, 100, replay=b"r"))
    assert (manifest.step, manifest.seconds, manifest.state) == (100, 1.0, {"rng": 2**100})
    assert {name: len(parts) for name, parts in manifest.files.items()} == {
        WEIGHTS: 1,
        "replay": 1,
        "empty": 0,
    }


def test_two_full_states_are_kept_and_then_one(session):
    run_id = start_run(session, evaluation={"episodes": 0})
    save(session, run_id, 100, b"a", periodic=True)
    save(session, run_id, 150, b"b")
    checkpoints.set_pinned(session, save(session, run_id, 170, b"c"), True)
    save(session, run_id, 200, b"d")
    save(session, run_id, 300, b"e", periodic=True)
    assert kept(session, run_id) == {100: False, 170: True, 200: True, 300: True}
    lifecycle.record_end(session, run_id, Ended(300, "completed"))
    assert runs.get(session, run_id).status == "running"
    evaluate_next(session, 5, "final")
    assert (runs.get(session, run_id).status, runs.get(session, run_id).final_score) == ("completed", 5)
    assert kept(session, run_id) == {100: False, 170: True, 300: True}


def test_history_is_thinned_only_after_evaluation_and_the_best_survives(session):
    run_id = start_run(session)
    steps = range(10, 1010, 10)
    for step in steps:
        save(session, run_id, step, periodic=True)
    assert list(kept(session, run_id)) == list(steps)
    for step in steps:
        assert evaluate_next(session, 9 if step in (30, 510) else 1).step == step
    assert len(kept(session, run_id)) <= HISTORY_LENGTH + 2
    assert (
        checkpoints.get(session, runs.get(session, run_id).best_checkpoint_id).step == 510
    )  # later wins ties
    scores = series.read(session, run_id, "eval_return", 1000)
    assert (scores.step, scores.min[2], scores.mean[2], scores.max[2]) == (list(steps), 8, 9, 10)


def test_the_final_evaluation_does_not_wait_for_periodic_ones(session):
    run_id = start_run(session)
    save(session, run_id, 100, periodic=True)
    save(session, run_id, 200, b"r", periodic=True)
    lifecycle.record_end(session, run_id, Ended(200, "completed"))
    order = [evaluate_next(session, 1, purpose) for purpose in ("final", "periodic", "periodic")]
    assert [(item.purpose, item.step) for item in order] == [
        ("final", 200),
        ("periodic", 100),
        ("periodic", 200),
    ]
    assert order[0].seed != order[1].seed


def test_a_quick_run_is_not_evaluated_behind_all_of_a_slow_ones_checkpoints(session):
    slow, quick = start_run(session), start_run(session)
    for run_id, step in [(slow, 10), (slow, 20), (quick, 30), (quick, 40)]:
        save(session, run_id, step, periodic=True)
    assert evaluations.take_next(session, "periodic", {slow: 20.0, quick: 0.1}).step == 30


def test_a_full_checkpoint_completes_one_of_weights_and_is_never_downgraded(session):
    run_id = start_run(session)
    first = save(session, run_id, 100, periodic=True)
    assert save(session, run_id, 100, b"r") == save(session, run_id, 100, periodic=True) == first
    assert kept(session, run_id) == {100: True}
    assert evaluations.list_evaluations(session, run_id, Slice(9)).total == 1


def test_an_upload_survives_collection_until_its_manifest_comes(session):
    doomed, uploading = start_run(session), start_run(session)
    save(session, doomed, 100, b"the same bytes")
    files = {WEIGHTS: upload(session, uploading, b"the same bytes")}
    deletion.mark(session, doomed)
    tidy(session)
    checkpoints.record(session, uploading, Checkpointed(Manifest(0, 0, files, None), periodic=False))
    assert checkpoints.read_policy_to_play(session, uploading, None).weights == b"the same bytes"


def test_the_uploads_of_a_lost_trainer_are_collected(session):
    run_id = start_run(session)
    [digest] = upload(session, run_id, b"never listed")
    lifecycle.record_crash(session, run_id, "was killed", max_crashes=5)
    tidy(session)
    assert session.get(BlobRow, digest) is None


def test_deleting_never_harms_a_fork_and_leaves_nothing_in_the_end(session):
    parent = start_run(session)
    source = save(session, parent, 100, os.urandom(1000), periodic=True)
    manifest = manifests.read_verified(session, source)
    child = controls.fork(session, source, make_plan(), with_replay=True)
    deletion.mark(session, parent)
    tidy(session)
    with pytest.raises(NotFoundError):
        checkpoints.get(session, source)
    [origin] = checkpoints.list_starting_points(session, child)
    assert manifests.read_verified(session, origin.id) == manifest
    assert dict(runs.get(session, child).parent) == {
        "run_id": None,
        "name": "run",
        "step": 100,
        "with_replay": True,
    }

    deletion.mark(session, child)
    tidy(session)
    counts = {
        name: session.scalar(select(func.count()).select_from(t)) for name, t in Base.metadata.tables.items()
    }
    assert not any(counts.values()), counts


def test_a_fork_of_weights_alone_starts_with_no_state(session):
    source = save(session, start_run(session), 100, b"r")
    [origin] = checkpoints.list_starting_points(session, controls.fork(session, source, make_plan(), False))
    manifest = manifests.read_verified(session, origin.id)
    assert (manifest.step, manifest.state, list(manifest.files)) == (100, None, [WEIGHTS])


def test_damage_is_found_by_hash_and_mended_by_the_next_upload(session):
    run_id = start_run(session)
    checkpoint_id = save(session, run_id, 100, b"replay")
    [digest] = manifests.read_verified(session, checkpoint_id).files["replay"]
    session.execute(update(BlobRow).filter_by(digest=digest).values(data=b"rot"))
    with pytest.raises(DamagedError) as damage:
        manifests.read_verified(session, checkpoint_id)
    lifecycle.record_damage(session, checkpoint_id, damage.value)
    upload(session, run_id, b"replay")
    assert blobs.get(session, digest).digest == digest
