"""Numbers as people type them. A comma or a point may mark the decimals, or group the thousands."""

import math
import re
from collections.abc import Callable


def _spelling(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}\s'’]\d{{3}})+"
    return re.compile(rf"([-+]?)(?=[{decimal}]?\d)({grouped}|\d*)(?:[{decimal}](\d*))?([eE][-+]?\d+)?")


_WITH_POINT, _WITH_COMMA = _spelling(".", ","), _spelling(",", ".")


def _read_as(spelling: re.Pattern[str], text: str) -> float | None:
    if not (match := spelling.fullmatch(text.strip().replace("_", "").replace("−", "-"))):
        return None
    sign, units, decimals, exponent = match.groups("")
    number = float(f"{sign}0{''.join(filter(str.isdigit, units))}.{decimals}{exponent}")
    if not math.isfinite(number):
        return None
    return number if decimals or exponent else int(number)


def _readings(text: str, whole: bool) -> list[float]:
    """What `text` may mean: nothing, one number, or two."""
    with_point, with_comma = _read_as(_WITH_POINT, text), _read_as(_WITH_COMMA, text)
    # 0.500 and 1.250 are fractions, as in any program, and a count of 3,000 is three thousand.
    if with_point is not None and ("," in text) == whole:
        with_comma = None
    found = {number for number in (with_point, with_comma) if number is not None}
    return sorted(int(number) for number in found if number % 1 == 0) if whole else sorted(found)


def is_number(text: str) -> bool:
    return bool(_readings(text, whole=False))


def read_number(text: str, whole: bool = False) -> float:
    """Raises ValueError unless `text` has exactly one meaning."""
    match _readings(text, whole):
        case [number]:
            return number
        case [small, large]:
            raise ValueError(f"{text.strip()} could mean {small:g} or {large:.0f}; write one of those")
    raise ValueError(f"should be {'an integer' if whole else 'a number'}, not {text!r:.60}")


def split_numbers(text: str, whole: bool, is_allowed: Callable[[float], bool]) -> list[str]:
    """The items of a list that has no brackets. A comma with no space after it may be part of a number.

    `64,64` can only be two integers and `1,000` only one. `is_allowed` settles `128,128` where a setting's
    range rules one reading out. Raises ValueError where both remain.
    """
    pieces = [piece.strip() for piece in re.split(";" if ";" in text else r",(?:\s|$)", text)]
    pieces = [piece for piece in pieces if piece]
    if ";" in text:
        return pieces

    def can_be(*items: str) -> bool:
        return all(any(map(is_allowed, _readings(item, whole))) for item in items)

    # Nobody lists 000 or 01, so one such piece shows how all of them are written.
    has_inner_commas = any(re.search(r"\d[,\s]0\d", piece) for piece in pieces)
    items = []
    for piece in pieces:
        parts = re.split(r"[,\s]+", piece)
        if has_inner_commas or len(parts) == 1:
            items.append(piece)
        elif not can_be(piece):
            items += parts
        elif not can_be(*parts):
            items.append(piece)
        else:
            one, several = _readings(piece, whole)[-1], ", ".join(parts)
            raise ValueError(f"{piece} could be one number or several; write {one} or {several}")
    return items
