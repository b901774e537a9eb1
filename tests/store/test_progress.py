from qscope.protocol.workers.events import Episode, Progress
from qscope.service.runs import controls, lifecycle
from qscope.store import evaluations, runs
from qscope.store.events import Rewound, published
from qscope.store.queries import Slice
from qscope.store.records import episodes, progress, series
from qscope.store.saved import blobs, checkpoints, manifests
from tests.support.records import point, save, start_run, train


def test_a_resumed_curve_has_one_value_a_step(session):
    run_id = start_run(session)
    checkpoint_id = save(session, run_id, 100, b"r", periodic=True)
    before = runs.get(session, run_id)
    save(session, run_id, 120, periodic=True)
    train(session, run_id, 150)

    lifecycle.go_back_to(session, run_id, checkpoint_id)
    assert runs.get(session, run_id) == before
    assert Rewound(run_id, 100) in published(session)
    assert [item.step for item in evaluations.list_evaluations(session, run_id, Slice(9)).items] == [100]
    assert progress.was_undone(session, run_id, 150)
    assert not progress.was_undone(session, run_id, 160)

    train(session, run_id, 200)
    steps = list(range(10, 201, 10))
    assert series.read(session, run_id, "loss", 1000).step == steps
    listed = episodes.list_episodes(session, run_id, Slice(1000)).items
    assert [(episode.index, episode.step) for episode in listed] == list(enumerate(steps))


def rewound_past_a_pin(session):
    run_id = start_run(session)
    full = save(session, run_id, 100, b"replay")
    pin = save(session, run_id, 120, periodic=True, weights=b"pinned")
    checkpoints.set_pinned(session, pin, True)
    train(session, run_id, 150)
    lifecycle.go_back_to(session, run_id, full)
    while blobs.collect(session):
        pass
    return run_id, full, pin


def test_a_pin_outlasts_a_rewind_but_is_not_where_the_run_stands(session):
    run_id, full, pin = rewound_past_a_pin(session)
    assert manifests.read_policy(session, pin).weights == b"pinned"
    assert checkpoints.get(session, pin).rewound
    assert checkpoints.choose(session, run_id, None).checkpoint_id == full

    controls.halt(session, run_id, "stopped")
    lifecycle.record_crash(session, run_id, "was killed", max_crashes=5)
    assert (runs.get(session, run_id).step, checkpoints.get(session, pin).pinned) == (100, True)


def test_a_pin_rejoins_a_run_that_comes_to_the_same_weights(session):
    run_id, _, pin = rewound_past_a_pin(session)
    assert save(session, run_id, 120, periodic=True, weights=b"pinned") == pin
    assert [each.checkpoint_id for each in evaluations.list_evaluations(session, run_id, Slice(9)).items] == [
        pin
    ]


def test_a_pin_keeps_its_weights_beside_a_run_that_comes_out_differently(session):
    run_id, full, pin = rewound_past_a_pin(session)
    other = save(session, run_id, 120, periodic=True, weights=b"other")
    assert [manifests.read_policy(session, each).weights for each in (pin, other)] == [b"pinned", b"other"]

    checkpoints.set_pinned(session, pin, False)
    newest = save(session, run_id, 140)
    kept = checkpoints.list_checkpoints(session, run_id, Slice(9)).items
    assert [each.id for each in kept] == [full, other, newest]


def test_a_write_that_is_tried_twice_is_stored_once(session):
    run_id = start_run(session)
    report = Progress(10, 0.1, [point(10, 1.0)], [Episode(10, 1.0, 10, 0, b"", 0)])
    for _ in range(2):
        progress.record(session, run_id, [report], "one receipt")
    assert episodes.list_episodes(session, run_id, Slice(9)).total == 1


def test_pages_of_progress_join_without_gap_or_repeat(session):
    run_id = start_run(session)
    train(session, run_id, 12_345)
    step, pages = 95, []
    while page := progress.read_page(session, run_id, step):
        assert page.after == step
        pages.append(page)
        step = page.step
    assert (len(pages) > 2, step) == (True, 12_345)
    expected = list(range(100, 12_345, 10))
    assert [p.step for page in pages for p in page.points] == expected
    assert [episode.step for page in pages for episode in page.episodes] == expected
