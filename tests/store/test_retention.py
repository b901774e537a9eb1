from hypothesis import given, settings
from hypothesis import strategies as st

from qscope.store.models import CheckpointRow
from qscope.store.saved.retention import HISTORY_LENGTH, choose, thin

quickly = settings(derandomize=True, deadline=None, max_examples=60)
step_lists = st.lists(st.integers(0, 10**10), unique=True, max_size=200).map(sorted)


@quickly
@given(step_lists, st.integers(1, 20))
def test_thinning_as_a_run_goes_equals_thinning_at_its_end(steps, most):
    kept = set()
    for step in steps:
        kept = thin(sorted({*kept, step}), most)
    assert len(kept) <= most
    assert kept >= thin(steps, most)


def test_a_thinned_history_spans_the_whole_run_evenly():
    assert thin(range(100), 10) == {0, 16, 32, 48, 64, 80, 96}


@quickly
@given(step_lists, st.randoms(), st.booleans())
def test_retention_keeps_what_it_promises_and_is_bounded(steps, rng, completed):
    saved = [
        CheckpointRow(
            step=step, full=rng.random() < 0.3, periodic=rng.random() < 0.8, pinned=rng.random() < 0.05
        )
        for step in steps
    ]
    best = set(steps[len(steps) // 2 :][:1])
    kept = choose(saved, best, completed)

    pinned = {checkpoint.step for checkpoint in saved if checkpoint.pinned}
    newest_full = sorted((checkpoint.step for checkpoint in saved if checkpoint.full), reverse=True)
    assert kept.whole == pinned | set(newest_full[: 1 if completed else 2])
    assert kept.weights >= kept.whole | best | set(steps[-1:])
    assert kept.weights >= set([checkpoint.step for checkpoint in saved if checkpoint.periodic][-1:])
    assert len(kept.weights - pinned) <= HISTORY_LENGTH + 5
