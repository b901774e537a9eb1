"""Column types that behave the same on SQLite and PostgreSQL."""

import math
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from pydantic import BaseModel
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, Text, TypeDecorator

# SQLite's INTEGER has 64 bits already, and only under that name does it count up by itself.
Integer64 = BigInteger().with_variant(Integer(), "sqlite")
MAX_INTEGER = 2**63 - 1


def finite(value: float | None) -> float | None:
    """Non-finite numbers are stored as NULL, which is also how JSON shows them."""
    return value if value is not None and math.isfinite(value) else None


def now() -> datetime:
    return datetime.now(UTC)


class AnyText(TypeDecorator[str]):
    """Takes any Python string. Drivers refuse NUL and lone surrogates, which a traceback may hold."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.encode(errors="replace").decode().replace("\0", "\ufffd")


class UtcTime(TypeDecorator[datetime]):
    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


@lru_cache(maxsize=4096)
def _parse(model: type[BaseModel], text: str) -> BaseModel:
    # Validating configs would be most of the cost of listing runs, and they hardly ever change.
    return model.model_validate_json(text)


class Document(TypeDecorator[Any]):
    """A pydantic model as JSON text. Loaded values are shared, so replace them and never alter them."""

    impl = Text
    cache_ok = True

    def __init__(self, model: type[BaseModel]) -> None:
        super().__init__()
        self.model = model

    def process_bind_param(self, value: BaseModel | None, dialect: Dialect) -> str | None:
        return None if value is None else value.model_dump_json()

    def process_result_value(self, value: str | None, dialect: Dialect) -> BaseModel | None:
        return None if value is None else _parse(self.model, value)
