from qscope.store.queries import Slice
from qscope.store.records import episodes
from tests.support.records import save, start_run


def test_sorting_finding_and_gathering(session):
    run_id = start_run(session)
    early, late = save(session, run_id, 100, periodic=True), save(session, run_id, 300, periodic=True)
    for sort in ("index", "return"):  # each episode scores the step where it ends
        page = episodes.list_episodes(session, run_id, Slice(2, 1), sort, "desc")
        assert ([item.score for item in page.items], page.total) == ([290, 280], 30)
    found = [episodes.find(session, run_id, 255, score) for score in (190, None)]
    assert [(item.index, item.nearest.checkpoint_id) for item in found] == [(18, early), (24, late)]
    assert [episode.step for episode in episodes.last_before(session, run_id, 255, 25)] == [250, 240, 230]
    assert episodes.last_before(session, run_id, 5, 25) == []
