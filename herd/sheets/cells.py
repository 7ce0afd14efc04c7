"""Reads dates, sexes and weights as people write them."""

import calendar
import re
from collections.abc import Iterable
from datetime import date, timedelta

from herd.errors import Refused
from herd.models import Animal

KG_PER_POUND = 0.45359237
EXCEL_EPOCH = date(1899, 12, 30)
_EMPTY = {"", "na", "n/a", "#n/a", "n.a.", "nan", "null", "none", "unknown", "?", "-", "--", "\u2013", "\u2014"}
_MONTHS = [name.lower() for name in calendar.month_name]
_WEEKDAY_OR_TIME = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[ ,]+|[T ,]{1,3}(at )?[0-9]{1,2}:[0-9]{2}.*")
_THOUSANDS = r"[0-9][,.][0-9]{3}(?=[.,][0-9])|[0-9][\s'][0-9]{3}"
_WEIGHT = re.compile(rf"([0-9]{{1,4}}|{_THOUSANDS})(?:[.,]([0-9]+))?\s*(kgs?|lbs?)?")
_SEXES = {
    Animal.Sex.FEMALE: "f, female, h, heifer, cow, sow, gilt, ewe, doe, nanny, mare, filly",
    Animal.Sex.MALE: "m, male, b, bull, boar, ram, tup, buck, billy, stallion, colt",
    Animal.Sex.CASTRATED: "castrated, castrated male, castrate, steer, bullock, ox, barrow, wether, gelding",
}
_STATUSES = {
    Animal.Status.PRESENT: "present, active, alive, current, on farm, in herd",
    Animal.Status.DEPARTED: "departed, sold, left, gone, culled, slaughtered, off farm",
    Animal.Status.DEAD: "dead, died, deceased",
}


class AmbiguousDates(Refused):
    """The user must say whether the day or the month comes first."""


def is_empty(cell: str) -> bool:
    return cell.lower() in _EMPTY


def day_comes_first(cells: Iterable[str], heading: str, told: bool | None) -> bool:
    """One date that can be read only one way settles its column."""
    pairs = [(int(found[1]), int(found[2]), cell) for cell in cells if (found := _day_and_month(cell))]
    by_day = next((cell for first, second, cell in pairs if second <= 12 < first <= 31), None)
    by_month = next((cell for first, second, cell in pairs if first <= 12 < second <= 31), None)
    if by_day and by_month:
        raise Refused(f"The column {heading} has {by_day}, with the day first, and {by_month}, with the month first.")
    if by_day or by_month:
        return bool(by_day)
    doubtful = next((cell for first, second, cell in pairs if first != second and max(first, second) <= 12), None)
    if doubtful and told is None:
        raise AmbiguousDates(
            f"In the column {heading}, {doubtful} can be read two ways. Does the day or the month come first?"
        )
    return bool(told)


def read_date(cell: str, is_day_first: bool, today: date) -> date:
    text = _WEEKDAY_OR_TIME.sub("", cell)
    try:
        if re.fullmatch(r"[2-5][0-9]{4}", text):  # how Excel stores a date
            return EXCEL_EPOCH + timedelta(int(text))
        if found := re.fullmatch(r"([0-9]{4})([0-9]{2})([0-9]{2})", text):
            year, month, day = found.groups()
        elif found := _day_and_month(cell):
            (day, month), year = (found[1], found[2]) if is_day_first else (found[2], found[1]), found[3]
        else:
            year, month, day = _in_words(text)
        if len(year) not in (2, 4):
            raise ValueError
        full_year = int(year) if len(year) == 4 else today.year - (today.year - int(year)) % 100
        return date(full_year, int(month), int(day))
    except ValueError as error:
        raise Refused(f"{cell} is not a whole date, such as 2024-03-31.") from error


def _day_and_month(cell: str) -> re.Match[str] | None:
    return re.fullmatch(r"([0-9]{1,2})[-/. ]+([0-9]{1,2})[-/. ]+([0-9]{4}|[0-9]{2})\.?", _WEEKDAY_OR_TIME.sub("", cell))


def _in_words(text: str) -> tuple[str, str, str]:
    """With the year first, or the month named."""
    numbers, words = re.findall(r"[0-9]+", text), re.findall(r"[a-z]{3,}", text.lower())
    months = [str(number) for word in words for number, name in enumerate(_MONTHS) if name.startswith(word)]
    if len(months) == 1 and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        return year, months[0], day
    if words or len(numbers) != 3 or len(numbers[0]) != 4:
        raise ValueError
    return numbers[0], numbers[1], numbers[2]


def read_sex(cell: str) -> str:
    return _one_of(_SEXES, cell, "a sex, such as female, male or steer")


def read_status(cell: str) -> str:
    return _one_of(_STATUSES, cell, "a status, such as present, sold or dead")


def _one_of(words: dict, cell: str, what: str) -> str:
    for value, spellings in words.items():
        if " ".join(cell.lower().split()) in spellings.split(", "):
            return value.value
    raise Refused(f"{cell} is not {what}.")


def read_weight(cell: str, is_in_pounds: bool) -> float:
    """In kg. Scales show at most two decimals, so three digits after a mark could as well be thousands."""
    if not (found := _WEIGHT.fullmatch(cell.lower())):
        raise Refused(f"{cell} is not a weight.")
    whole, decimals, unit = found.groups("")
    if len(whole) == 1 and whole != "0" and len(decimals) == 3:
        raise Refused(
            f"The weight {cell} can be read two ways. Write it as {whole}{decimals} or {whole}.{decimals[:2]}."
        )
    weight = float(f"{re.sub('[^0-9]', '', whole)}.{decimals}")
    return round(weight * (KG_PER_POUND if (unit[:2] == "lb" if unit else is_in_pounds) else 1), 2)
