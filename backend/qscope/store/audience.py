"""The token of the read-only link."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from qscope.store.models import AudienceRow


def get_token(session: Session) -> str | None:
    return session.scalar(select(AudienceRow.token))


def set_token(session: Session, token: str | None) -> None:
    session.execute(delete(AudienceRow))
    if token is not None:
        session.add(AudienceRow(token=token))
