"""The claim that a single value is as recorded."""

import re
from collections.abc import Sequence

from restwright.baseline.claims import equality
from restwright.baseline.model import Expected
from restwright.dates import DATE, is_date, is_day

_DAY = re.compile(r"today\(-?\d+\)")
_TIME_OF_DAY = re.compile(r"(today\(-?\d+\)) at (\d\d:\d\d:\d\d)")
_AHEAD = re.compile(r"in (\d+) minutes")
_SLACK = 15  # minutes; the recording rounds to ten
_TIMES = ("date", "time", "local time")


def claim_about(where: str, expected: Expected, sent_a_fixed_date: bool) -> str | None:
    if expected.kind in _TIMES:
        return " or ".join(_times(where, expected.relations, sent_a_fixed_date)) or None
    claim = equality(where, expected)
    return None if claim is None or f"{where} == {where}" in claim.split(" or ") else claim


def constant_of(expected: Expected) -> str | None:
    """The expression for a value that is the same in every playing, but for what the sequence made up."""
    claim = equality("", Expected(expected.kind, expected.value))
    return claim and claim.removeprefix(" == ")


def _times(where: str, relations: Sequence[str], sent_a_fixed_date: bool) -> list[str]:
    """One day's recording cannot tell a fixed date from one that moves with today. What was sent decides."""
    fixed = [one for one in relations if is_date(one) and sent_a_fixed_date]
    claims = [f"{where} == {one!r}" if is_day(one) else f"date({where}) == date({one!r})" for one in fixed]
    claims += [f"{where} == {one}" for one in relations if _DAY.fullmatch(one)]
    ahead = [match[1] for match in map(_AHEAD.fullmatch, relations) if match]
    times = [match for match in map(_TIME_OF_DAY.fullmatch, relations) if match]
    is_round = any(match[2].endswith(("0:00", "5:00", "59:59")) for match in times)
    if is_round or not ahead:
        claims += [f"same({where}, {match[1]} + 'T{match[2]}Z')" for match in times]
    claims += [f"abs((date({where}) - now()) * 1440 - {minutes}) <= {_SLACK}" for minutes in ahead]
    return claims


def holds_a_fixed_date(value: object) -> bool:
    return bool(DATE.search(str(value)))
