import pytest

from qscope.protocol.rest.plan import Provenance
from qscope.protocol.rest.requests import RunLabels
from qscope.protocol.workers.events import Ended, Started
from qscope.service.runs import controls, lifecycle, scoring
from qscope.store import evaluations, runs
from qscope.store.queries import Slice
from qscope.store.records import log
from tests.support.records import make_plan, save, start_run, train


def status(session, run_id):
    return runs.get(session, run_id).status


def last_entry(session, run_id):
    return log.list_entries(session, run_id, Slice(1), False, "desc").items[0]


def crash(session, run_id):
    lifecycle.begin(session, run_id)
    lifecycle.record_crash(session, run_id, "exited with code 7", max_crashes=3)
    return status(session, run_id)


def test_only_crashes_with_no_checkpoint_between_them_fail_a_run(session):
    run_id = start_run(session)
    assert [crash(session, run_id) for _ in range(2)] == ["queued", "queued"]
    save(session, run_id, 100, b"r")
    assert [crash(session, run_id) for _ in range(3)] == ["queued", "queued", "failed"]
    assert "exited with code 7" in runs.get(session, run_id).error


def test_a_stop_that_the_server_did_not_live_to_finish_still_ends_on_a_checkpoint(session):
    run_id = start_run(session)
    save(session, run_id, 100, periodic=True)
    train(session, run_id, 150)
    controls.halt(session, run_id, "stopped")
    lifecycle.recover_interrupted(session)
    assert (status(session, run_id), runs.get(session, run_id).step) == ("stopped", 100)
    assert evaluations.take_next(session, "final", {}).step == 100


def test_a_run_that_awaits_its_score_is_not_trained_again_after_a_restart(session):
    run_id = start_run(session)
    save(session, run_id, 100, b"r")
    lifecycle.record_end(session, run_id, Ended(100, "completed"))
    evaluation = evaluations.take_next(session, "final", {})
    lifecycle.recover_interrupted(session)
    assert status(session, run_id) == "running"
    assert evaluations.take_next(session, "final", {}).id == evaluation.id
    scoring.fail(session, evaluation.id, "the gears are jammed", "")
    assert status(session, run_id) == "failed"


def test_a_resume_that_overtakes_a_pause_wins(session):
    run_id = start_run(session)
    controls.halt(session, run_id, "paused")
    controls.resume(session, run_id)
    lifecycle.record_end(session, run_id, Ended(0, "halted"))
    assert status(session, run_id) == "queued"


def test_a_resume_notes_what_has_changed(session):
    run_id = start_run(session)
    for torch in ("2.11", "2.13"):
        provenance = Provenance(versions={"torch": torch, "numpy": "2"}, hardware="cpu", imported_code=None)
        lifecycle.record_start(session, run_id, Started(0, provenance, []), pid=1)
    assert last_entry(session, run_id).text.endswith(": torch was 2.11, now 2.13.")


def test_any_text_can_be_logged(session):
    run_id = start_run(session)
    log.append(session, run_id, None, "nul \0 surrogate \ud800 é", "error")
    session.flush()
    session.expire_all()
    assert last_entry(session, run_id).text == "nul \ufffd surrogate ? é"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("%", ["100%"]),
        ("_", ["a_b"]),
        ("\\", ["c\\d"]),
        ("éCOLE", ["École"]),
        ("\0", []),
        ("TAGGED", ["axb"]),
    ],
)
def test_search_takes_text_literally_in_any_case(session, text, expected):
    ids = {
        name: runs.create(session, make_plan(name=name)) for name in ("100%", "a_b", "axb", "c\\d", "École")
    }
    runs.relabel(session, ids["axb"], RunLabels(tags=["tagged"]))
    assert [
        run.name for run in runs.list_runs(session, runs.RunFilter(text=text), Slice(9)).items
    ] == expected
