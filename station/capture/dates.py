"""A column of dates as people write them. Nothing is guessed: the column settles the order, or the user does."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time
from enum import StrEnum

from station.errors import InputError
from station.support.language import tr

_MONTHS = ("january february march april may june july august september october november december").split()  # noqa: SIM905
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+")
_PARTS = re.compile(r"(\d+|[a-z]+)[-/., ]+(\d+|[a-z]+)[-/., ]+(\d+)\.?(?:,? +(\d\d?):(\d\d)(?::\d\d)? ?(am|pm)?)?")
# What a spreadsheet shows for a date in a cell that has lost its format.
_DAY_NUMBER = re.compile(r"\d{5}")
# As Excel reads a year of two digits, but with more room for the years to come.
_CENTURY_TURNS = 70


class DateOrder(StrEnum):
    DAY_FIRST = "dmy"
    MONTH_FIRST = "mdy"
    YEAR_FIRST = "ymd"


class DateColumn:
    def __init__(self, cells: Iterable[str], order: DateOrder | None) -> None:
        """`order` is the user's. Without it, those are left that fit every date of the column that is in doubt."""
        self._readings = {cell: _readings(cell) for cell in set(cells)}
        fitting = set(DateOrder).intersection(*filter(None, self._readings.values()))
        self._given, self._orders = order, {order} if order else fitting

    def read(self, cell: str) -> date:
        """A day, or a datetime if the cell has a time other than midnight."""
        readings = self._readings[cell]
        days = {day for order, day in readings.items() if order in self._orders}
        days = days or (set() if self._given else set(readings.values()))
        if len(days) == 1:
            return days.pop()
        if _DAY_NUMBER.fullmatch(cell):
            raise InputError(tr("{text} is a day's number, not a date. Format the column as dates.", text=cell))
        if not days:
            raise InputError(tr("{text!r} is not a date. Write it as year-month-day, like 2036-06-30.", text=cell[:40]))
        message = tr(
            "The date {text} could be {days}. Write it as year-month-day, or say which comes first (--dates).",
            text=cell,
            days=tr(" or ").join(f"{day.day} {day:%B %Y}" for day in sorted(days)),
        )
        raise InputError(message, "date_order")


def _readings(cell: str) -> dict[DateOrder, date]:
    """What it means in each order that fits. A date that spells its own order out means the same in all."""
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(cell)
        return dict.fromkeys(DateOrder, _day_or_moment(moment.astimezone() if moment.tzinfo else moment))
    text = re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", _WEEKDAY.sub("", cell[:60].lower()))
    if not (found := _PARTS.fullmatch(text)):
        return {}
    parts, (hour, minute, half) = found.groups()[:3], found.groups()[3:]
    hours = int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    named, readings = any(map(str.isalpha, parts)), {}
    for order in DateOrder:
        year, month, day = (parts[order.value.index(letter)] for letter in "ymd")
        # Excel writes 30-Jun-36, and nothing writes a short year before the month's name.
        if len(day) <= 2 and (len(year) == 4 or (len(year) == 2 and not (named and order is DateOrder.YEAR_FIRST))):
            with suppress(ValueError, OverflowError):
                readings[order] = _day_or_moment(
                    datetime(_year(year), _month(month), int(day), hours, int(minute or 0))
                )
    if len(readings) == 1 and (named or len(parts[0]) == 4):
        return dict.fromkeys(DateOrder, *readings.values())
    return readings


def _year(text: str) -> int:
    return int(text) + (0 if len(text) == 4 else 2000 if int(text) < _CENTURY_TURNS else 1900)


def _month(text: str) -> int:
    named = [number for number, name in enumerate(_MONTHS, 1) if len(text) >= 3 and name.startswith(text)]
    return named[0] if named else int(text)


def _day_or_moment(moment: datetime) -> date:
    return moment.date() if moment.time() == time.min else moment.replace(tzinfo=None)
