"""The types of the operators' text arguments."""

import re
from typing import Annotated

from his_gpt_core.query.language import Words
from his_gpt_core.query.needs import known_needs
from his_gpt_core.situation.colour import COLOURS
from his_gpt_core.world.activities import ACTIVITY_TABLE

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SPANS_OF_DAYS = ("this week", "last week", "weekend", "this month", "last month")
_DAYS = "|".join(("today", "yesterday", "every", *WEEKDAYS, *_SPANS_OF_DAYS))
_ACTIVITIES = tuple(
    name for name, row in ACTIVITY_TABLE.items() if not row.annotated_as and row.role != "gesture"
)
_PARTS = (
    "hand", "left hand", "right hand", "arm", "left arm", "right arm", "foot", "left foot",
    "right foot", "knee", "shoulder", "hips", "back", "head",
)  # fmt: skip
_VERBS = (
    "open", "close", "turn on", "turn off", "clean", "empty", "water", "sit on", "lie on", "check",
    "look at", "play", "fix",
)  # fmt: skip

Name = Annotated[str, Words("name")]
ActivityName = Annotated[str, Words("activity", _ACTIVITIES)]
Part = Annotated[str, Words("part", _PARTS)]
Colour = Annotated[str, Words("colour", COLOURS)]
Side = Annotated[str, Words("side", ("left", "right", "front", "behind", "near", "above"))]
Relation = Annotated[str, Words("relation", ("on", "under", "near", "in"))]
Superlative = Annotated[
    str, Words("superlative", ("nearest", "farthest", "largest", "smallest", "tallest", "lowest"))
]
Dimension = Annotated[str, Words("dimension", ("height", "length", "depth"))]
Comparison = Annotated[str, Words("comparison", ("more", "less", "at least", "at most", "equal"))]
Occasion = Annotated[str, Words("occasion", ("first", "last"))]
Order = Annotated[str, Words("order", ("first", "last", "previous", "longest", "oftenest"))]
Outlook = Annotated[str, Words("outlook", ("intent", "destination"))]
Style = Annotated[str, Words("style", ("advice", "help", "steps"))]
NeedName = Annotated[str, Words("need", tuple(known_needs()))]
Verb = Annotated[str, Words("verb", _VERBS)]
TimeOfDay = Annotated[str, Words("time", pattern=re.compile(r"([01]?\d|2[0-3]):[0-5]\d|24:00"))]
Day = Annotated[
    str,
    Words("day", pattern=re.compile(rf"{_DAYS}|\d{{1,3}} days ago|(\d{{4}}-)?\d\d-\d\d")),
]
