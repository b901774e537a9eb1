"""Why a request cannot be met. Bad input is described by the field at fault and the cause."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

from pydantic import ByteSize


@dataclass(frozen=True)
class Problem:
    field: str  # a dotted path, such as "optimizer.lr"
    cause: str

    def __str__(self) -> str:
        return f"{self.field}: {self.cause}"


class InputError(ValueError):
    """The caller asked for something that cannot be done. The API answers 422."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))


def refuse(field: str, cause: str) -> InputError:
    return InputError(Problem(field, cause))


@contextmanager
def naming(field: str) -> Iterator[None]:
    """Blame `field` for a ValueError."""
    try:
        yield
    except ValueError as error:
        raise refuse(field, str(error)) from None


@contextmanager
def within(part: str) -> Iterator[None]:
    """Put `part` in front of the fields that are refused."""
    try:
        yield
    except InputError as error:
        moved = (Problem(f"{part}.{each.field}".removesuffix("."), each.cause) for each in error.problems)
        raise InputError(*moved) from None


def in_bytes(count: int) -> str:
    return ByteSize(count).human_readable(separator=" ").replace(".0 ", " ")


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that `name` is a slip for. A name that is merely the least far would mislead."""
    spellings = {candidate.lower(): candidate for candidate in known}
    cutoff = 0.8 if len(name) > 4 else 0.66  # one wrong letter is a large share of a short name
    return next(
        (spellings[each] for each in get_close_matches(name[:80].lower(), spellings, 1, cutoff)), None
    )


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not known, and suggest a known name if one is close."""
    shown = str(name)[:80]
    return not_known(what, shown, nearest(shown, known))


def not_known(what: str, name: str, meant: str | None) -> str:
    return f"unknown {what} {name[:80]!r}" + (f"; did you mean {meant!r}?" if meant else ".")


class RequestError(Exception):
    """The API answers with its `status`, and its text as the detail."""

    status: int


class NotFoundError(RequestError, LookupError):
    status = 404


class ConflictError(RequestError):
    """The thing exists, but its state does not allow the request."""

    status = 409


class InapplicableError(ConflictError):
    """The view makes no sense for this run, or not yet."""


class DamagedError(ConflictError):
    """A blob is missing, or no longer matches its hash."""

    def __init__(self, digest: str) -> None:
        super().__init__(f"the checkpoint is damaged: part {digest[:12]} does not match its hash")
        self.digest = digest


class TooLargeError(RequestError):
    """An upload is past a limit."""

    status = 413


class TooManyError(RequestError):
    """A limit on a rate or a number has been reached."""

    status = 429


class UnavailableError(RequestError):
    """Something that the server depends on is out of order. The same request may work later."""

    status = 503


class WeightsNeededError(Exception):
    """A worker was sent a policy without weights, and has not cached them."""


class StartupError(Exception):
    """The server cannot start, for a reason that its operator can fix."""
