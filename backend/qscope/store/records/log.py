"""A run's log. Its lines that name an event make up the timeline."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from qscope.protocol.rest.resources import Level, LogEntry, Order, Page
from qscope.protocol.workers.events import Log
from qscope.store.models import LogRow, RunRow
from qscope.store.queries import Slice, fetch, page

_MAX_TEXT_LENGTH = 20_000


def note(session: Session, run: RunRow, event: str | None, text: str, level: Level = "info") -> None:
    # The end is kept, as that is where a traceback names its cause.
    session.add(LogRow(run_id=run.id, step=run.step, level=level, event=event, text=text[-_MAX_TEXT_LENGTH:]))


def append(session: Session, run_id: int, event: str | None, text: str, level: Level) -> None:
    note(session, fetch(session, RunRow, run_id), event, text, level)


def append_lines(session: Session, run_id: int, lines: Sequence[Log]) -> None:
    run = fetch(session, RunRow, run_id)
    for line in lines:
        note(session, run, None, line.text, line.level)


def list_entries(session: Session, run_id: int, part: Slice, timeline: bool, order: Order) -> Page[LogEntry]:
    fetch(session, RunRow, run_id)
    ordering = LogRow.id if order == "asc" else LogRow.id.desc()
    query = select(LogRow).filter_by(run_id=run_id).order_by(ordering)
    if timeline:
        query = query.where(LogRow.event.is_not(None))
    return page(session, query, part, lambda row: LogEntry.model_validate(row, from_attributes=True))
