from qscope.protocol.workers.events import MetricPoint
from qscope.service.runs import controls, lifecycle
from qscope.store import deletion
from qscope.store.models import RunRow
from qscope.store.records import lineage, progress, series
from tests.support.records import make_plan, save, start_run, train


def fork_at(session, run_id, step):
    fork = controls.fork(session, save(session, run_id, step), make_plan(), with_replay=False)
    lifecycle.begin(session, fork)
    return fork


def steps(session, run_id, name="loss", **options):
    return series.read(session, run_id, name, 10_000, **options).step


def test_a_fork_of_a_fork_keeps_the_whole_curve_when_its_ancestors_are_deleted(session):
    first = start_run(session)
    second = fork_at(session, first, 100)
    train(session, first, 500)
    third = fork_at(session, second, 200)
    train(session, third, 300)
    for ancestor in (first, second):
        deletion.mark(session, ancestor)
    while deletion.purge_some(session):
        pass
    assert steps(session, third, inherited=True) == list(range(10, 201, 10))
    assert steps(session, third) == list(range(210, 301, 10))
    assert [point.step for point in progress.read_page(session, third, 0).points] == steps(session, third)


def test_no_summary_mixes_a_forks_points_with_its_parents(session):
    """The value of each point is its step, and there are enough of them to be summarised."""
    fork = fork_at(session, start_run(session), 50_030)
    train(session, fork, 100_000)
    inherited, own = (series.read(session, fork, "loss", 5, inherited=flag) for flag in (True, False))
    assert (inherited.min[0], inherited.max[-1]) == (10, 50_030)
    assert (own.min[0], own.max[-1]) == (50_040, 100_000)


def test_a_score_that_comes_after_the_fork_is_handed_down(session):
    first = start_run(session)
    third = fork_at(session, fork_at(session, first, 100), 200)
    parent = session.get(RunRow, first)
    for step in (100, 100, 150):  # a rewind has a step scored twice
        series.rewind(session, parent, step - 1)
        series.append(session, parent, [MetricPoint("eval_return", step, 1.0, 1.0, 1.0, 1)])
        lineage.copy_to_forks(session, parent, step)
    assert steps(session, third, "eval_return", inherited=True) == [100]
