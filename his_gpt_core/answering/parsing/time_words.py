"""Amounts and times in people's words. What is not all understood gives None, never a guess."""

from __future__ import annotations

import re

from his_gpt_core.answering.wording.descriptions import PARTS_OF_DAY
from his_gpt_core.query.language import Query
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.query.operators.words import WEEKDAYS

_SMALL_NUMBERS = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBERS = {name: value for value, name in enumerate(_SMALL_NUMBERS)}
_NUMBERS |= {name: 20 + 10 * index for index, name in enumerate(_TENS)}
_IDIOMS = {
    r"three quarters of an?": "0.75",
    r"(a )?quarter( of)? (an? )?(?=hour|m\b|met)": "0.25 ",
    r"(an? )?half[ -](of )?(an? )?(?!past|\d)": "0.5 ",
    r"(a )?couple( of)?": "2",
    r"(a )?few|several": "3",
    r"once": "1",
    r"twice": "2",
    r"thrice": "3",
    r"a dozen": "12",
    r"(a )?fortnight": "14 days",
}
_UNITS = {
    r"s|secs?|seconds?": ("s", 1.0),
    r"mins?|minutes?": ("s", 60.0),
    r"h|hrs?|hours?": ("s", 3600.0),
    r"days?": ("s", 86_400.0),
    r"weeks?": ("s", 604_800.0),
    r"months?": ("s", 2_592_000.0),
    r"m|met(?:er|re)s?": ("m", 1.0),
    r"cm|centimet(?:er|re)s?": ("m", 0.01),
    r"ft|feet|foot": ("m", 0.3048),
    r"in|inch(?:es)?": ("m", 0.0254),
    r"yards?": ("m", 0.9144),
    r"steps?|paces?": ("m", 0.7),
    r"m/s|met(?:er|re)s? (?:a|per|1) second": ("m/s", 1.0),
    r"km/h|kph": ("m/s", 1 / 3.6),
    r"times?|occasions?|": ("", 1.0),
}
_MEALS = {
    "breakfast": ("07:00", "09:00"), "lunch": ("12:00", "14:00"), "dinner": ("18:00", "20:00"),
    "supper": ("18:00", "20:00"), "tea": ("16:00", "18:00"), "bed": ("21:00", "23:00"),
}  # fmt: skip
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_JUST_NOW_S = 60.0
_A_MOMENT_AGO_S = 3.0
_FIRST_WAKING_HOUR = 7  # A bare hour below this is in the afternoon.
_EVENING = PARTS_OF_DAY["evening"]
_LATE = "21:00"  # "After" so late a time lasts until the morning.
_CLOCK = r"(\d{1,2})(?:[:. ]([0-5]\d))? ?(am|pm)?"
_IDLE = (
    r"\b(in|on|at|during|over|for|within|throughout|through|the|this|of|all|whole|around|about"
    r"|so far|earlier|o'?clock|time|long|course|any|point|some|ish|sharp|exactly|roughly|just"
    r"|like|entire|duration|first thing)\b"
)
_PLAINER_WORDS = {
    r"tonight|overnight|night-?time|nights|after dark|(small|early) hours|night shift": "night",
    r"(middle|dead) of( the)? night": "night",
    r"earlier than|prior to|up (to|until)": "before",
    r"later than": "after",
    r"ever since": "since",
    r"right (?=through)|onwards?|all day (?=yesterday|on|last)": "",
}
_RECORDING = r"(the|this) (clip|recording|sequence|motion|video)"
_AT_FIRST = LANGUAGE.make("into", 0.0)
_FIXED_PERIODS = {
    rf"(at |in )?(the )?(very )?(first|start|beginning|outset)( of {_RECORDING})?": _AT_FIRST,
    r"initial(ly)?|originally|earliest|opening|begin|to (begin|start) with": _AT_FIRST,
    rf"when {_RECORDING} (began|started)": _AT_FIRST,
    r"when you ((began|started) watching|first saw \w+)": _AT_FIRST,
    r"(just )?(before|prior to) (this|that|now)|previous(ly)?|beforehand": LANGUAGE.make("before"),
    r"(at |by )?this time yesterday": LANGUAGE.make("ago", 86_400.0),
    r"just( now)?": LANGUAGE.make("last", _JUST_NOW_S),
    r"(just )?(1|3) moments? (ago|back)": LANGUAGE.make("ago", _A_MOMENT_AGO_S),
    r"in total|overall|so far|ever|recently|lately|earlier( on)?|all along": LANGUAGE.make(
        "so_far"
    ),
    r"(for )?(the|this) (whole|entire) time|all (the|this) time": LANGUAGE.make("so_far"),
}
# An operator, and words whose one group is the length of time that it takes.
_RELATIVE_PERIODS = (
    ("ago", r"(?:about |around |just )?(.+) (?:ago|back|earlier|before)"),
    (
        "last",
        r"(?:(?:in|over|during|for|within|of) )?(?:the|this|these) (?:last|past|pre\w+) (.+)",
    ),
    ("last", r"(?:(?:in|over|during|for) )?(?:last(?= \d| hour| minute)|past) (.+)"),
    ("last", r"within (?:the )?(.+)"),
    ("last", r"(?:in|for) (\d.+)"),
    ("into", r"(?:at|after) (\d.* ?(?:s|secs?|seconds?))(?: in)?"),
    ("into", r"(.+) in(?:to the \w+)?"),
)


def _with_digits(words: str) -> str:
    text = " ".join(words.lower().replace("\u2019", "'").strip(" ?!,.").split())
    text = re.sub(r"\b([ap])\.m\b\.?", r"\1m", text)
    tens, ones = "|".join(_TENS), "|".join(_SMALL_NUMBERS[1:10])
    text = re.sub(
        rf"\b({tens})[ -]({ones})\b", lambda m: str(_NUMBERS[m[1]] + _NUMBERS[m[2]]), text
    )
    text = re.sub(rf"\b({'|'.join(_NUMBERS)})\b", lambda match: str(_NUMBERS[match[1]]), text)
    text = re.sub(
        r"\b(\d+) and a half", r"\1.5", re.sub(r"\ban? (\w+) and a half", r"1.5 \1", text)
    )
    for pattern, digits in _IDIOMS.items():
        text = re.sub(rf"\b(?:{pattern})\b", digits, text)
    return re.sub(r"\ban?\b", "1", text).replace(",", ".")


def read_amount(words: str) -> tuple[float, str] | None:
    """`half an hour` as (1800, "s"). The unit is `s`, `m`, `m/s`, or empty for a count."""
    text = re.sub(
        r"\b(about|around|roughly|whole|full|good|straight|solid|consecutive|and)\b",
        "",
        _with_digits(words),
    )
    total, units = 0.0, set()
    terms = re.findall(r"(\d+(?:\.\d+)?|^)[ -]*([a-z/][a-z/ ]*|$|(?<=\d))", text.strip())
    for number, name in (term for term in terms if any(term)):
        known = [unit for pattern, unit in _UNITS.items() if re.fullmatch(pattern, name.strip())]
        if not known:
            return None
        total += float(number or 1) * known[0][1]
        units.add(known[0][0])
    return (total, units.pop()) if len(units) == 1 else None


def _seconds(words: str) -> float | None:
    amount = read_amount(words)
    return amount[0] if amount and amount[1] == "s" else None


def _relative(text: str) -> Query | None:
    """Periods that count from now, or from the start."""
    for pattern, period in _FIXED_PERIODS.items():
        if re.fullmatch(pattern, text):
            return period
    for name, pattern in _RELATIVE_PERIODS:
        match = re.fullmatch(pattern, text)
        seconds = _seconds(match[1]) if match else None
        names_a_day = name == "ago" and "day" in text
        if seconds is not None and not names_a_day:
            return LANGUAGE.make(name, seconds)
    return None


def _take_day(text: str) -> tuple[str, str]:
    """The day that the words name, as `day` takes it, and the words that are left."""
    months = "|".join(f"{month}[a-z]*" for month in _MONTHS)
    fixed = {
        r"(the )?day before yesterday": "2 days ago", r"(the )?night before last": "2 days ago",
        r"(?<!this )last (?=night|evening)": "yesterday", r"yesterday('?s)?": "yesterday",
        r"today('?s)?|this (?=morning|afternoon|evening)|(all|the( whole)?) day\b(?!time)": "today",
        r"(last |this past |this )?weekend": "weekend", r"(this|all|the) week": "this week",
        r"last week": "last week", r"this month": "this month", r"last month": "last month",
        r"(every|each) (?=morning|afternoon|evening|night)|every ?day|each day|daily": "every",
    }  # fmt: skip
    fixed |= {rf"(last )?{day}('?s)?": day for day in WEEKDAYS}
    for pattern, day in fixed.items():
        match = re.search(rf"\b(?:{pattern})\b", text)
        if match:
            kept = "night" if "night before" in match[0] else ""
            return day, f"{text[: match.start()]} {kept} {text[match.end() :]}"
    match = re.search(r"\b(\d{1,3}) days? (?:ago|back)|\b(\d{4}-\d\d-\d\d)", text)
    if match:
        return match[2] or f"{match[1]} days ago", text.replace(match[0], " ")
    ordinal = r"(\d{1,2})(?:st|nd|rd|th)?"
    match = re.search(rf"\b{ordinal} (?:of )?({months})\b|\b({months}) (?:the )?{ordinal}\b", text)
    if match:
        month = 1 + _MONTHS.index((match[2] or match[3])[:3])
        return f"{month:02}-{int(match[1] or match[4]):02}", text.replace(match[0], " ")
    return "", text


def _time_of_day(words: str, part: str, like: str = "") -> str | None:
    """`3`, in the afternoon, as `15:00`. `like` is a time that shares its am or pm."""
    match = re.fullmatch(_CLOCK, words.strip())
    if match is None or int(match[1]) > 24:
        return None
    hour, half = int(match[1]), match[3] or like
    if not half and 0 < hour <= 12 and not match[1].startswith("0"):
        is_late = hour < _FIRST_WAKING_HOUR or hour == 12
        by_part = {
            "morning": "pm" if hour == 12 and not match[2] else "am",
            "night": "am" if is_late else "pm",
            "": "pm" if is_late else "am",
        }
        half = by_part.get(part, "pm")
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "pm")
    return f"{hour % 24:02}:{match[2] or '00'}"


def _spelt_as_clock(text: str) -> str:
    text = re.sub(r"\b(noon|midday)\b", "12:00 pm", re.sub(r"\bmidnight\b", "00:00", text))
    text = re.sub(r"\bhalf (?:past )?(\d{1,2})\b", r"\1:30", text)
    text = re.sub(r"\b(?:1 )?quarter past (\d{1,2})\b", r"\1:15", text)
    text = re.sub(r"\b(?:1 )?quarter to (\d{1,2})\b", lambda m: f"{int(m[1]) - 1 or 12}:45", text)
    return re.sub(r"\b([0-5]?\d) past (\d{1,2})\b", lambda m: f"{m[2]}:{int(m[1]):02}", text)


def _from_one_to_another(first: str, second: str, part: str) -> tuple[str, str] | None:
    """The first time shares the second's am or pm, unless it would then be the later one."""
    end = _time_of_day(second, part)
    start = _time_of_day(first, part, like=second[-2:] if second.endswith("m") else "")
    if start is None or end is None:
        return None
    if part == "morning" and start == PARTS_OF_DAY[part][1]:
        start = PARTS_OF_DAY[part][0]  # A morning's twelve is noon only as its end.
    if start > end and not first.endswith("m"):
        start = _time_of_day(first, part or ("morning" if end > "12" else "evening")) or start
    end_before_noon = _time_of_day(second, "", like="am") or end
    return start, end_before_noon if start < end_before_noon else end


def _hours(text: str, part: str) -> tuple[str, ...] | None:
    """The start and any end that the words name, within a part of the day."""
    first, last = PARTS_OF_DAY.get(part, ("00:00", "24:00"))
    if not text:
        return first, last
    match = re.fullmatch(r"(?:between|from)? ?(.+?) ?(?:and|to|till|until|-) ?(\d.*)", text)
    if match:
        return _from_one_to_another(match[1], match[2], part)
    meals = re.fullmatch(r"between (\w+?)(?:time)? and (\w+?)(?:time)?", text)
    if meals and {*meals.groups()} <= _MEALS.keys():
        return _MEALS[meals[1]][1], _MEALS[meals[2]][0]
    link, _, rest = text.partition(" ")
    words = rest if link in ("before", "by", "until", "after", "since", "from") else text
    moment = _time_of_day(words, part)
    times = (moment,) if moment else _MEALS.get(words.removesuffix("time"))
    if times is None or words == text:
        return times
    if link in ("before", "by", "until"):
        is_before_the_night = part == "night" and _EVENING[0] < times[0] <= first
        return _EVENING[0] if is_before_the_night else first, times[0]
    if link == "since":
        return times[:1]
    runs_into_the_night = times[-1] >= _LATE and not part
    return times[-1], PARTS_OF_DAY["night"][1] if runs_into_the_night else last


def read_period(words: str, is_recurring: bool = False) -> Query | None:
    """Such as `last night` or `between 2 and 4 on Monday`.

    Args:
        is_recurring: Hours that name no day are those of every day, as in a watch.
    """
    text = _with_digits(words)
    relative = _relative(text)
    if relative is not None:
        return relative
    text = _spelt_as_clock(text)
    for pattern, plain in _PLAINER_WORDS.items():
        text = re.sub(rf"\b(?:{pattern})\b", plain, text)
    day, text = _take_day(text)
    parts = re.findall(rf"\b({'|'.join(PARTS_OF_DAY)})s?\b", text)
    part = parts[0] if parts else ""
    text = " ".join(re.sub(rf"{_IDLE}|\b{part}s?\b" if part else _IDLE, " ", text).split())
    if text == "daytime":
        text = "07:00 to 22:00"
    is_since = text.startswith("since") and not is_recurring
    text = text.replace("since ", "after ") if is_recurring else text
    hours = _hours("" if text in ("since", "from") else text, part) if len(parts) < 2 else None
    if hours is None or not (day or part or text):
        return None
    if part == "night" and day and text and hours[0] < PARTS_OF_DAY["night"][1]:
        day = _day_after(day)
    day = day or ("every" if is_recurring else "")
    period = LANGUAGE.make("hours", *hours, *filter(None, [day]))
    if hours == ("00:00", "24:00"):
        period = LANGUAGE.make("day", day or "today")
    return LANGUAGE.make("after", period) if is_since else period


def _day_after(day: str) -> str:
    """The small hours of a night belong to the next day."""
    following = {"yesterday": "today", "2 days ago": "yesterday"}
    following |= dict(zip(WEEKDAYS, (*WEEKDAYS[1:], WEEKDAYS[0]), strict=True))
    return following.get(day, day)
