"""What people do: the rows of `activities.yaml`, and stretches of them in time."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.scene import NO_OBJECT
from his_gpt_core.world.tables import read_table

_LEARNT_ROLES = ("action", "posture", "transition")
_ROLES = (*_LEARNT_ROLES, "gesture", "unobservable")


@dataclass(frozen=True)
class Activity:
    """One row of the table. Only `verbs` is required: the other words follow from the first.

    Attributes:
        verbs: Ways to say it, each as `pick/picking/picked/picked something up`.
        ongoing: Completes "She is ...".
        past: Completes "She ...".
        cue_word: The one word for it that HIS-GPT's cue reader hands to the language model.
        caption: Completes "She is ..." in a training caption that names no object.
        caption_before_object: The same, where an object follows: `reaching for`.
        role: Classifiers learn each `action`, `posture` and `transition` between postures.
            A `gesture` is only measured, and joints do not show what is `unobservable`.
        transitive_verbs: Ways to say it before an object, each as `sit/sitting on`.
        asked_about: Whether generated questions use its verbs.
        preposition: Links it to its object in an answer; empty for a direct object.
        also_counts: Activities that count as this one, since a skeleton hardly tells them apart.
        need: What someone who does this may want next, from the planner's table of needs.
        occupies_hands: The hands do only one such activity at a time.
        acts_on_object: Its object is whatever the hands are at.
        annotated_as: The activity that annotations call it, where it is the start of another.
        reason: Completes "She is sitting, perhaps ...".
        asked_why: Completes "Why did she ...?" and "Perhaps she ...".
        training_weight: How often HIS-GPT's training draws a moment of it, relative to the rest.
    """

    name: str
    verbs: tuple[str, ...]
    ongoing: str
    past: str
    cue_word: str
    caption: str
    caption_before_object: str
    role: str = "action"
    transitive_verbs: tuple[str, ...] = ()
    asked_about: bool = True
    preposition: str = "by"
    also_counts: tuple[str, ...] = ()
    need: str = "rest"
    occupies_hands: bool = False
    acts_on_object: bool = False
    annotated_as: str = ""
    reason: str = "as part of a chore"
    asked_why: tuple[str, ...] = ()
    training_weight: float = 0.5

    def __post_init__(self) -> None:
        require_choice("role", self.role, _ROLES)


def inflections(verb: str) -> list[str]:
    """A table's verb as four phrases: infinitive, present participle, past and past participle."""
    words, _, rest = verb.rpartition("/")
    participle, _, complement = rest.partition(" ")
    forms = [*words.split("/"), participle]
    if len(forms) != 4:
        message = f"a verb has four forms, as in 'eat/eating/ate/eaten', and {verb!r} does not"
        raise HisError(ErrorCode.BAD_FILE, message)
    return [f"{form} {complement}".strip() for form in forms]


def _activity(name: str, verbs: tuple[str, ...], **fields: Any) -> Activity:
    inflected = [inflections(verb) for verb in verbs]
    _, ongoing, past, _ = inflected[0]
    fields.setdefault("cue_word", ongoing.split()[0])
    fields.setdefault("ongoing", ongoing)
    fields.setdefault("past", past)
    fields.setdefault("caption", fields["ongoing"])
    fields.setdefault("caption_before_object", f"{fields['caption']} at")
    return Activity(name, verbs, **fields)


ACTIVITY_TABLE = read_table(Path(__file__).with_suffix(".yaml"), _activity)


def _with_role(*roles: str) -> tuple[str, ...]:
    return tuple(name for name, row in ACTIVITY_TABLE.items() if row.role in roles)


# What a motion library may label, and a new classifier learns. Trained weights keep their own list.
ACTIVITIES = _with_role(*_LEARNT_ROLES)
POSTURES = _with_role("posture")
MOVES = frozenset(_with_role("posture", "transition"))
OTHER = "other"
HAND_TO_MOUTH = "hand to mouth"  # Measured where the classifier names nothing: often not a drink.
UNSURE = "unsure"  # Stands in a span where the classifier cannot tell.
# What annotations, and so HIS-GPT, tell apart.
ANNOTATED_ACTIVITIES = tuple(
    name for name in ACTIVITIES if name != OTHER and not ACTIVITY_TABLE[name].annotated_as
)

# Where an object is around a person, as in the paper. Trained weights index this.
RELATIONS = (
    "at", "facing towards", "facing away", "left", "right", "between", "besides", "under", "other",
)  # fmt: skip


@dataclass(frozen=True)
class Span:
    """A stretch of one activity, and its object. Spans may overlap, as sitting and drinking do."""

    activity: str
    start_s: float
    end_s: float
    object_id: int = NO_OBJECT
    confidence: float = 1.0

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s
