"""The names of what people do, and of where objects are around them."""

from dataclasses import dataclass

from his_gpt_core.world.scene import NO_OBJECT

# Trained networks index these tuples: add only at the end.
ACTIVITIES = (
    "stand", "walk", "run", "turn", "sit down", "sit", "stand up", "lie down", "lie", "get up", "fall", "crouch",
    "kneel", "crawl", "bend", "pick up", "put down", "carry", "reach", "wave", "drink", "eat", "phone", "wipe",
    "wash", "sweep", "type", "open", "push", "pull", "jump", "exercise", "talk", "other",
)  # fmt: skip
RELATIONS = (
    "at",
    "facing towards",
    "facing away",
    "left",
    "right",
    "between",
    "besides",
    "under",
    "other",
)

UNSURE = "unsure"
HAND_TO_MOUTH = (
    "hand to mouth"  # measured where the classifier names nothing: as often a drink as not
)
POSTURES = ("stand", "walk", "sit", "lie", "crouch", "bend")
MOVES = frozenset(
    {*POSTURES, "turn", "sit down", "stand up", "lie down", "get up"}
)  # postures, and their changes


@dataclass(frozen=True)
class Span:
    """A stretch of one activity, and the object that it involves. Spans may overlap, as sitting and drinking do."""

    activity: str
    start_s: float
    end_s: float
    object_id: int = NO_OBJECT
    confidence: float = 1.0

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s
