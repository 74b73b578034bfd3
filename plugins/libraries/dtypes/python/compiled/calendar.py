"""Units of time, and conversions of ticks between them in the proleptic Gregorian calendar."""

import numpy as np

_NOT_A_TIME = -(2**63)
_MOST_TICKS = 2**63 - 1

# From the coarsest to the finest, each with how many of it make the one before.
_UNITS = ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as")
_PARTS = (1, 12, 1, 7, 24, 60, 60, 1000, 1000, 1000, 1000, 1000, 1000)
_DAYS_FROM_YEAR_0_TO_EPOCH = 719468
_DAYS_IN_400_YEARS = 146097


def _unit_in(described):
    """The unit is "" if it is generic."""
    unit = described.partition("[")[2][:-1]
    if unit and unit not in _UNITS:
        np._refuse(f"the unit of {described} cannot be compiled; convert to a plain unit")
    return unit


def _with_unit(family, unit):
    return f"{family}[{unit}]" if unit else family


def _is_calendar_unit(unit):
    return unit in ("Y", "M")


def _finer(a, b):
    if not a or not b:
        return a or b
    return _UNITS[max(_UNITS.index(a), _UNITS.index(b))]


def _ratio(coarse, fine):
    first, last = _UNITS.index(coarse), _UNITS.index(fine)
    if last > _UNITS.index("ns") and first < _UNITS.index("s"):
        np._refuse(f"a conversion between the units {coarse} and {fine} cannot be compiled")
    ratio = 1
    for parts in _PARTS[first + 1 : last + 1]:
        ratio *= parts
    return ratio


def _is_time(ticks):
    return ticks != _NOT_A_TIME


def _or_zero(ticks):
    return np._where(_is_time(ticks), ticks, 0)


def _unless(is_missing, ticks):
    return np._where(is_missing, np.int64(_NOT_A_TIME), ticks)


def _require_no_overflow(has_overflowed, what):
    if np.any(has_overflowed):
        raise OverflowError(f"Overflow {what}")


def _rescaled(ticks, old, new):
    if _finer(old, new) == old:
        return ticks // _ratio(new, old)
    ratio = _ratio(old, new)
    _require_no_overflow(
        np.abs(ticks) > _MOST_TICKS // ratio, "when converting between datetime64 units"
    )
    return ticks * ratio


def _first_days(months):
    """Years are counted from March here, so that a leap day ends one."""
    years, month = (months - 2) // 12 + 1970, (months - 2) % 12
    leap_days = years // 4 - years // 100 + years // 400
    return 365 * years + leap_days + (153 * month + 2) // 5 - _DAYS_FROM_YEAR_0_TO_EPOCH


def _months_of(days):
    era, day = divmod(days + _DAYS_FROM_YEAR_0_TO_EPOCH, _DAYS_IN_400_YEARS)
    year = (day - day // 1460 + day // 36524 - day // 146096) // 365
    day_of_year = day - (365 * year + year // 4 - year // 100)
    return (400 * era + year - 1970) * 12 + (5 * day_of_year + 2) // 153 + 2


def _converted(ticks, old, new, are_dates):
    """A coarser unit rounds down."""
    if old == new or not old or not new:
        return ticks
    known = _or_zero(ticks)
    if _is_calendar_unit(old) == _is_calendar_unit(new):
        result = _rescaled(known, old, new)
    elif not are_dates:
        np._refuse("a timedelta64 in years or months cannot be combined with a fixed unit")
    elif _is_calendar_unit(old):
        result = _rescaled(_first_days(_rescaled(known, old, "M")), "D", new)
    else:
        result = _rescaled(_months_of(_rescaled(known, old, "D")), "M", new)
    return _unless(~_is_time(ticks), result)


def _decimal(digits):
    number = 0
    for digit in digits:
        number = 10 * number + tuple("0123456789").index(digit)
    return number


def _numbers_in(text, separator, widths):
    parts = text.split(separator)
    widths_found = tuple(len(part) if part.isdigit() else 0 for part in parts)
    if widths_found != widths[: len(parts)]:
        np._refuse("only a datetime64 written as YYYY-MM-DDThh:mm:ss, or part of it, compiles")
    return [_decimal(part) for part in parts]


def _parsed_date(text):
    """Its ticks, and the unit of its last part."""
    if text.lower() == "nat":
        return np.int64(_NOT_A_TIME), ""
    date, mark, clock = text.replace(" ", "T").partition("T")
    parts = _numbers_in(date, "-", (4, 2, 2))
    if mark and len(parts) == 3:
        parts += _numbers_in(clock, ":", (2, 2, 2))
    elif mark:
        raise ValueError(f'Error parsing datetime string "{text}"')
    if len(parts) == 1:
        return np.int64(parts[0] - 1970), "Y"
    months = 12 * (parts[0] - 1970) + parts[1] - 1
    most = (12, _first_days(months + 1) - _first_days(months), 23, 59, 59)
    for k in range(1, len(parts)):
        if not (1 if k < 3 else 0) <= parts[k] <= most[k - 1]:
            raise ValueError(f'A part is out of range in datetime string "{text}"')
    ticks = months if len(parts) == 2 else _first_days(months) + parts[2] - 1
    for k in range(3, len(parts)):
        ticks = ticks * _PARTS[k + 1] + parts[k]
    return np.int64(ticks), ("M", "D", "h", "m", "s")[len(parts) - 2]
