"""A run's training episodes."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, Literal

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from qscope.errors import ConflictError, NotFoundError
from qscope.protocol.response_model import nan_if_null
from qscope.protocol.rest.inspection import EpisodeRecord
from qscope.protocol.rest.resources import EpisodeSummary, Order, Page
from qscope.protocol.workers.events import Episode
from qscope.store.columns import MAX_INTEGER, finite
from qscope.store.models import EpisodeRow, RunRow
from qscope.store.queries import Slice, fetch, insert_rows
from qscope.store.saved import checkpoints

_RECENT_EPISODES = 20
_MAX_GATHERED = 500
_SUMMARIES = select(EpisodeRow.number, EpisodeRow.step, EpisodeRow.score, EpisodeRow.length)

Sort = Literal["index", "return", "length"]
_SORTED_BY = {"index": EpisodeRow.number, "return": EpisodeRow.score, "length": EpisodeRow.length}


def mean(scores: Sequence[float | None]) -> float | None:
    """Null when there are none, or when one is not finite."""
    known = [score for score in scores if score is not None]
    return finite(sum(known) / len(known)) if known and len(known) == len(scores) else None


def mean_between(session: Session, run: RunRow, after: int, until: int) -> float | None:
    """The mean score of the episodes that ended in these steps."""
    ended = select(EpisodeRow.score).filter_by(run_id=run.id).where(EpisodeRow.step.between(after + 1, until))
    return mean(session.scalars(ended.order_by(EpisodeRow.number)).all())


def _summaries(rows: Iterable[Sequence[Any]]) -> list[EpisodeSummary]:
    return [EpisodeSummary(index=i, step=step, score=score, length=length) for i, step, score, length in rows]


def read(session: Session, run_id: int, part: Slice) -> list[EpisodeSummary]:
    query = (
        _SUMMARIES.where(EpisodeRow.run_id == run_id, EpisodeRow.number >= part.offset)
        .order_by(EpisodeRow.number)
        .limit(part.limit)
    )
    return _summaries(session.connection().execute(query))


def list_episodes(
    session: Session, run_id: int, part: Slice, sort: Sort = "index", order: Order = "asc"
) -> Page[EpisodeSummary]:
    run = fetch(session, RunRow, run_id)
    if sort == "index" and order == "asc":
        return Page(items=read(session, run_id, part), total=run.episode_count)
    column = _SORTED_BY[sort].desc() if order == "desc" else _SORTED_BY[sort].asc()
    # With NULLS LAST, PostgreSQL could not read the primary key backwards.
    keys = [column] if sort == "index" else [column.nulls_last(), EpisodeRow.number.desc()]
    query = _SUMMARIES.filter_by(run_id=run_id).order_by(*keys).limit(part.limit).offset(part.offset)
    return Page(items=_summaries(session.execute(query)), total=run.episode_count)


def count_up_to(session: Session, run: RunRow, step: int) -> int:
    """How many episodes had ended by a step. Bisecting spares every insert a second index."""

    def ending(number: int) -> int:
        return read(session, run.id, Slice(1, number))[0].step

    return bisect_right(range(run.episode_count), step, key=ending)


def _fetch(session: Session, run_id: int, index: int) -> EpisodeRow:
    fetch(session, RunRow, run_id)
    if row := session.get(EpisodeRow, (run_id, index)) if 0 <= index < MAX_INTEGER else None:
        return row
    raise NotFoundError(f"run {run_id} has no episode {index}")


def _playable(row: EpisodeRow) -> Episode:
    return Episode(
        row.step, nan_if_null(row.score), row.length, row.seed, row.moves, row.checksum, row.rng_state
    )


def get(session: Session, run_id: int, index: int) -> Episode:
    if not (row := _fetch(session, run_id, index)).moves:
        raise ConflictError("This episode cannot be played again, as qscope did not see what it began from.")
    return _playable(row)


def describe(session: Session, run_id: int, index: int) -> EpisodeRecord:
    row = _fetch(session, run_id, index)
    nearest = checkpoints.choose(session, run_id, None, row.step)
    return EpisodeRecord(
        index=index, step=row.step, score=row.score, length=row.length, seed=row.seed, nearest=nearest
    )


def find(session: Session, run_id: int, step: int, score: float | None) -> EpisodeRecord:
    """The last to end by a step with a given score. A metric point's extremes are exact, so they match."""
    ended = count_up_to(session, fetch(session, RunRow, run_id), step)
    query = select(EpisodeRow.number).filter_by(run_id=run_id).where(EpisodeRow.number < ended)
    query = query if score is None else query.filter_by(score=score)
    if (index := session.scalar(query.order_by(EpisodeRow.number.desc()).limit(1))) is None:
        scored = "" if score is None else f" that scored {score:g}"
        raise NotFoundError(f"run {run_id} has no episode{scored} by step {step:,}")
    return describe(session, run_id, index)


def last_before(session: Session, run_id: int, step: int, steps: int) -> list[Episode]:
    """The latest episodes that ended by `step`, newest first: enough of them to hold `steps` steps."""
    ended = count_up_to(session, fetch(session, RunRow, run_id), step)
    first = max(0, ended - _MAX_GATHERED)
    lengths = [summary.length for summary in read(session, run_id, Slice(ended - first, first))]
    first = max(first, ended - 1 - bisect_right(list(accumulate(reversed(lengths))), steps))
    query = select(EpisodeRow).filter_by(run_id=run_id).where(EpisodeRow.number.between(first, ended - 1))
    return [_playable(row) for row in session.scalars(query.order_by(EpisodeRow.number.desc())) if row.moves]


def _set_count(session: Session, run: RunRow, count: int) -> None:
    recent = read(session, run.id, Slice(_RECENT_EPISODES, max(0, count - _RECENT_EPISODES)))
    run.episode_count = count
    run.recent_return = mean([episode.score for episode in recent])


def append(session: Session, run: RunRow, episodes: Sequence[Episode]) -> list[EpisodeSummary]:
    if not episodes:
        return []
    rows = [
        (run.id, number, step, finite(score), length, seed, checksum, moves, rng_state)
        for number, (step, score, length, seed, moves, checksum, rng_state) in enumerate(
            episodes, run.episode_count
        )
    ]
    insert_rows(session, EpisodeRow, rows)
    run.move_bytes += sum(len(episode.moves) for episode in episodes)
    _set_count(session, run, run.episode_count + len(episodes))
    return _summaries(row[1:5] for row in rows)


def rewind(session: Session, run: RunRow, step: int) -> None:
    kept = count_up_to(session, run, step)
    later = (EpisodeRow.run_id == run.id, EpisodeRow.number >= kept)
    run.move_bytes -= session.scalar(select(func.sum(func.length(EpisodeRow.moves))).where(*later)) or 0
    session.connection().execute(delete(EpisodeRow).where(*later))
    _set_count(session, run, kept)
