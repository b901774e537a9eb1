from qscope.schema.events import Episode, Progress
from qscope.store import checkpoints, episodes, evaluations, lifecycle, progress, runs, series
from qscope.store.news import Rewound, announced
from qscope.store.queries import Slice
from tests.support.records import point, save, start_run, train


def test_a_resumed_curve_has_one_value_a_step(session):
    run_id = start_run(session)
    checkpoint_id = save(session, run_id, 100, b"r", periodic=True)
    before = runs.get(session, run_id)
    checkpoints.set_pinned(session, save(session, run_id, 120, periodic=True), True)
    train(session, run_id, 150)

    lifecycle.go_back_to(session, run_id, checkpoint_id)
    assert runs.get(session, run_id) == before
    assert Rewound(run_id, 100) in announced(session)
    assert [item.step for item in evaluations.list_evaluations(session, run_id, Slice(9)).items] == [100]
    assert progress.was_undone(session, run_id, 150)
    assert not progress.was_undone(session, run_id, 160)

    assert checkpoints.get(session, save(session, run_id, 120, periodic=True)).pinned
    train(session, run_id, 200)
    steps = list(range(10, 201, 10))
    assert series.read(session, run_id, "loss", 1000).step == steps
    listed = episodes.list_episodes(session, run_id, Slice(1000)).items
    assert [(episode.index, episode.step) for episode in listed] == list(enumerate(steps))


def test_a_write_that_is_tried_twice_is_stored_once(session):
    run_id = start_run(session)
    report = Progress(10, 0.1, [point(10, 1.0)], [Episode(10, 1.0, 10, 0, b"", 0)])
    for _ in range(2):
        progress.record(session, run_id, [report], "one receipt")
    assert episodes.list_episodes(session, run_id, Slice(9)).total == 1


def test_pages_of_facts_join_without_gap_or_repeat(session):
    run_id = start_run(session)
    train(session, run_id, 12_345)
    step, pages = 95, []
    while facts := progress.read_facts(session, run_id, step):
        assert facts.after == step
        pages.append(facts)
        step = facts.step
    assert (len(pages) > 2, step) == (True, 12_345)
    expected = list(range(100, 12_345, 10))
    assert [p.step for facts in pages for p in facts.points] == expected
    assert [episode.step for facts in pages for episode in facts.episodes] == expected
