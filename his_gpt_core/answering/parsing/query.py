"""What a question asks, apart from how it was worded."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Query:
    """`corpus/text/wordings/` defines the intents and the closed slots by example. An empty slot was not mentioned."""

    intent: str
    text: str = ""
    objects: tuple[str, ...] = ()  # in the asker's words: "red couch"
    landmark: str = ""  # "window" in "the chair by the window"
    name: str = ""  # of the person asked about
    activity: str = ""  # the one asked about
    when: str = (
        ""  # before, after or during the anchor; first, earlier, or clock for "ten seconds ago"
    )
    anchor: str = ""
    side: str = ""
    part: str = ""  # of the body
    need: str = ""


SLOTS = ("intent", "activity", "when", "anchor", "side", "part", "need")
# The slots that each intent reads, if not just `when` and `anchor`. The parser is free to guess the others.
SLOTS_READ = {
    **dict.fromkeys(
        ("activity_check", "order", "count_activity", "duration", "when"),
        ("activity", "when", "anchor"),
    ),
    **dict.fromkeys(("side", "side_check", "around_object"), ("side", "when", "anchor")),
    **dict.fromkeys(("touched", "contact_check"), ("activity", "part", "when", "anchor")),
    **dict.fromkeys(("advice", "help", "steps", "route"), ("need",)),
    **dict.fromkeys(
        ("open", "greeting", "thanks", "unobservable", "intent", "destination", "summary"), ()
    ),
    "follow_up": ("activity", "side", "when", "anchor"),
}
TAGS = ("", "object", "landmark", "name")
PLAN_INTENTS = ("advice", "help", "steps", "route")

# The fewest and the most objects that each intent takes; none if it is not listed.
OBJECT_COUNTS = {
    **dict.fromkeys((*PLAN_INTENTS, "open"), (0, 2)),
    **dict.fromkeys(
        ("activity_check", "count_activity", "duration", "when", "contact_parts", "contact_check"),
        (0, 1),
    ),
    **dict.fromkeys(("unobservable", "follow_up"), (0, 1)),
    **dict.fromkeys(
        ("interaction", "focus_check", "sight_check", "locate", "side_check", "reach_check"), (1, 1)
    ),
    **dict.fromkeys(
        ("out_of_reach_check", "blocking", "clear_check", "exists", "count_objects", "colour"),
        (1, 1),
    ),
    **dict.fromkeys(("size", "around_object"), (1, 1)),
    **dict.fromkeys(("closer", "closer_check", "farther", "farther_check"), (2, 2)),
    "distance": (1, 2),
}


def slots_read(intent: str) -> tuple[str, ...]:
    return ("intent", *SLOTS_READ.get(intent, ("when", "anchor")))
