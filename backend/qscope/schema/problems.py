"""Bad input, described by the field at fault and the cause."""

from collections.abc import Iterable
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


def in_bytes(count: int) -> str:
    return ByteSize(count).human_readable(separator=" ").replace(".0 ", " ")


def unknown(what: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is not known, and suggest the nearest name that is."""
    shown = str(name)[:80]
    spellings = {candidate.lower(): candidate for candidate in known}
    initials = "".join(word[:1] for word in shown.lower().split("_"))  # learning_rate → lr
    nearest = (
        [initials] if initials in spellings else get_close_matches(shown.lower(), spellings, 1, cutoff=0)
    )
    hint = f"; did you mean {spellings[nearest[0]]!r}?" if nearest else ""
    return f"unknown {what} {shown!r}{hint}"
