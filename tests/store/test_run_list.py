from datetime import UTC, datetime

import pytest

from qscope.protocol.rest.requests import RunLabels
from qscope.service.runs import controls
from qscope.store import runs
from qscope.store.models import RunRow
from qscope.store.queries import Slice
from tests.support.records import make_plan, point, record_points, start_run


def names(session, **wanted):
    return [run.name for run in runs.list_runs(session, runs.RunFilter(**wanted), Slice(10)).items]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Space Invaders", ["seed 1"]),
        (" spaceinvaders ", ["seed 1"]),
        ("seed 1 ", ["seed 1"]),  # the other run has "seed" in its name, and a 1 in CartPole-v1
        ("100%", ["seed 2"]),
        ("%", ["seed 2"]),
        ("  ", ["seed 2", "seed 1"]),
    ],
)
def test_search_ignores_case_and_spaces(session, text, found):
    runs.create(session, make_plan(env="ALE/SpaceInvaders-v5", name="seed 1"))
    runs.relabel(session, runs.create(session, make_plan(name="seed 2")), RunLabels(notes="100% greedy"))
    assert names(session, text=text) == found


def test_columns_sort_by_what_they_show(session):
    runs.add(session, make_plan(env="CartPole-v1", name="made here"))
    runs.add(
        session, make_plan(env="ALE/Pong-v5", name="imported"), created_at=datetime(2020, 1, 1, tzinfo=UTC)
    )
    assert names(session, sort="id", order="asc") == ["made here", "imported"]
    assert names(session, sort="created_at", order="asc") == ["imported", "made here"]
    assert names(session, sort="env", order="asc") == ["made here", "imported"]  # CartPole, Pong


@pytest.mark.parametrize("blank", [" ", "\N{NO-BREAK SPACE}", "\N{ZERO WIDTH SPACE}"])
def test_a_stored_name_that_cannot_be_seen_gives_way_to_the_id(session, blank):
    run_id = start_run(session)
    session.get_one(RunRow, run_id).name = blank
    assert names(session) == [f"Run {run_id}"]


def test_a_run_that_has_left_off_training_has_an_activity_and_no_speed(session):
    def seen(run_id):
        run = runs.get(session, run_id)
        return run.status, run.activity, run.steps_per_second

    halted, finished = (start_run(session, total_steps=total) for total in (1000, 100))
    for run_id in (halted, finished):
        record_points(session, run_id, [point(100, 512, "steps_per_second")])
    assert seen(finished) == ("running", "scoring", None)
    controls.halt(session, halted, "paused")
    assert seen(halted) == ("running", "pausing", None)
    controls.halt(session, halted, "stopped")
    assert seen(halted) == ("running", "stopping", None)
    controls.resume(session, halted)
    assert seen(halted) == ("running", None, 512)
