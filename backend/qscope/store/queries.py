"""Query shapes that several tables share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import Select, func
from sqlalchemy.orm import Session

from qscope.errors import NotFoundError
from qscope.protocol.rest.resources import Page
from qscope.store.columns import MAX_INTEGER
from qscope.store.models import Base, RunRow

Row = TypeVar("Row", bound=Base)
Item = TypeVar("Item")
Model = TypeVar("Model", bound=BaseModel)


@dataclass(frozen=True)
class Slice:
    limit: int
    offset: int = 0


def fetch(session: Session, table: type[Row], row_id: int) -> Row:
    row = session.get(table, row_id) if 0 <= row_id <= MAX_INTEGER else None
    if row is None or (isinstance(row, RunRow) and row.deleted):
        raise NotFoundError(f"there is no {table.__tablename__.removesuffix('s')} {row_id}")
    return row


def build(model: type[Model], row: Base, **computed: object) -> Model:
    """A response model. Each field that is not `computed` is the row's column of the same name."""
    columns = {name: getattr(row, name) for name in model.model_fields if name not in computed}
    return model(**columns, **computed)


def page(session: Session, query: Select[Any], part: Slice, describe: Callable[[Any], Item]) -> Page[Item]:
    counting = query.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    rows = session.scalars(query.limit(part.limit).offset(part.offset))
    return Page(items=[describe(row) for row in rows], total=session.scalar(counting))


def insert_rows(session: Session, table: type[Base], rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert whole rows, in the table's column order, at a third of the cost of SQLAlchemy's own path."""
    if rows:
        connection = session.connection()
        marks = ", ".join(["?" if connection.dialect.paramstyle == "qmark" else "%s"] * len(rows[0]))
        columns = ", ".join(table.__table__.columns.keys())
        connection.exec_driver_sql(f"INSERT INTO {table.__tablename__} ({columns}) VALUES ({marks})", rows)
