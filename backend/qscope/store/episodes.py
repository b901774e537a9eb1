"""A run's training episodes."""

from bisect import bisect_right
from collections.abc import Sequence

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from qscope.schema.events import Episode
from qscope.schema.resources import EpisodeSummary, Page
from qscope.store.columns import finite
from qscope.store.models import EpisodeRow, RunRow
from qscope.store.news import EpisodeFact
from qscope.store.queries import Slice, fetch, insert_rows

_RECENT_EPISODES = 20


def mean(scores: Sequence[float | None]) -> float | None:
    """Null when there are none, or when one is not finite."""
    known = [score for score in scores if score is not None]
    return finite(sum(known) / len(known)) if known and len(known) == len(scores) else None


def read(session: Session, run_id: int, part: Slice) -> list[EpisodeFact]:
    query = (
        select(EpisodeRow.number, EpisodeRow.step, EpisodeRow.score, EpisodeRow.length)
        .where(EpisodeRow.run_id == run_id, EpisodeRow.number >= part.offset)
        .order_by(EpisodeRow.number)
        .limit(part.limit)
    )
    return [EpisodeFact(*row) for row in session.connection().execute(query)]


def list_episodes(session: Session, run_id: int, part: Slice) -> Page[EpisodeSummary]:
    run = fetch(session, RunRow, run_id)
    items = [
        EpisodeSummary(index=number, step=step, score=score, length=length)
        for number, step, score, length in read(session, run_id, part)
    ]
    return Page(items=items, total=run.episode_count)


def count_up_to(session: Session, run: RunRow, step: int) -> int:
    """How many episodes had ended by a step. Bisecting spares every insert a second index."""

    def ending(number: int) -> int:
        return read(session, run.id, Slice(1, number))[0].step

    return bisect_right(range(run.episode_count), step, key=ending)


def _set_count(session: Session, run: RunRow, count: int) -> None:
    recent = read(session, run.id, Slice(_RECENT_EPISODES, max(0, count - _RECENT_EPISODES)))
    run.episode_count = count
    run.recent_return = mean([episode.score for episode in recent])


def append(session: Session, run: RunRow, episodes: Sequence[Episode]) -> list[EpisodeFact]:
    if not episodes:
        return []
    rows = [
        (run.id, number, step, finite(score), length, seed, checksum, moves)
        for number, (step, score, length, seed, moves, checksum) in enumerate(episodes, run.episode_count)
    ]
    insert_rows(session, EpisodeRow, rows)
    run.move_bytes += sum(len(episode.moves) for episode in episodes)
    _set_count(session, run, run.episode_count + len(episodes))
    return [EpisodeFact._make(row[1:5]) for row in rows]


def rewind(session: Session, run: RunRow, step: int) -> None:
    kept = count_up_to(session, run, step)
    later = (EpisodeRow.run_id == run.id, EpisodeRow.number >= kept)
    run.move_bytes -= session.scalar(select(func.sum(func.length(EpisodeRow.moves))).where(*later)) or 0
    session.connection().execute(delete(EpisodeRow).where(*later))
    _set_count(session, run, kept)
