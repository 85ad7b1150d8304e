"""The types of the language, as the values that queries give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from his_gpt_core.memory.history import History
from his_gpt_core.memory.records import Record
from his_gpt_core.query.facts import Fact
from his_gpt_core.query.language import QUESTION, Query
from his_gpt_core.world.areas import Area
from his_gpt_core.world.intervals import NEVER, Intervals
from his_gpt_core.world.scene import SceneObject

# Why something is unknown.
NOT_OBSERVED = "not_observed"
NOT_VISIBLE = "not_visible"
NO_SUCH_OBJECT = "no_such_object"
AMBIGUOUS = "ambiguous"
FALSE_PREMISE = "false_premise"
NO_WAY = "no_way"


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    """What every value carries.

    Attributes:
        facts: The measurements behind it, which the renderer puts into words.
        reason: Why it is unknown. Empty where it is known.
        observed: The share of the time asked about that was observed.
        query: What gave it. The executor fills this in.
    """

    type_name: ClassVar[str] = QUESTION
    facts: tuple[Fact, ...] = ()
    reason: str = ""
    observed: float = 1.0
    query: Query | None = None

    def plain(self) -> Any:
        """The value as plain JSON, in metres and seconds."""
        return None


class UnknownError(Exception):
    """Ends an operator early. The executor makes it that operator's result."""

    def __init__(self, reason: str, *facts: Fact, observed: float = 1.0) -> None:
        super().__init__(reason)
        self.result = Result(reason=reason, facts=facts, observed=observed)


@dataclass(frozen=True, eq=False)
class Truth(Result):
    """True or false, unless it has a `reason`."""

    type_name = "truth"
    value: bool

    def plain(self) -> bool:
        return self.value


@dataclass(frozen=True, eq=False)
class Number(Result):
    """`unseen` is how much larger it could be, for all that was observed."""

    type_name = "number"
    value: float
    unit: str = ""
    unseen: float = 0.0

    def plain(self) -> float:
        return round(self.value, 3) if self.unit else int(self.value)


@dataclass(frozen=True, eq=False)
class Objects(Result):
    """The likeliest to be meant come first.

    Attributes:
        preferred: Where one must be chosen: a plain `chair` before an armchair, and a `table` of no
            particular sort where there is no desk.
        kind: Where these are simply all of one kind, that kind. It also finds past ones.
        is_everything: Nothing has narrowed them down yet.
    """

    type_name = "objects"
    items: tuple[SceneObject, ...]
    preferred: tuple[SceneObject, ...] = ()
    kind: str = ""
    is_everything: bool = False

    @property
    def choices(self) -> tuple[SceneObject, ...]:
        return self.preferred or self.items

    def plain(self) -> list[int]:
        return [item.id for item in self.items]


@dataclass(frozen=True, eq=False)
class Persons(Result):
    type_name = "people"
    members: tuple[History, ...]

    @property
    def are_whoever(self) -> bool:
        """They come from a bare `who()`, which each operator widens to all whom it concerns."""
        return self.query is not None and self.query.name == "who" and not self.query.arguments

    def plain(self) -> list[str]:
        return [member.id for member in self.members]


@dataclass(frozen=True, eq=False)
class Areas(Result):
    type_name = "area"
    members: tuple[Area, ...]


@dataclass(frozen=True, eq=False)
class Report(Result):
    """An answer that is only told. `value` is its plain JSON."""

    type_name = "report"
    value: Any = None
    unit: str = ""

    def plain(self) -> Any:
        return self.value


@dataclass(frozen=True, eq=False)
class Plan(Result):
    """Its Itinerary is among its facts. `is_order`: the robot was told to carry it out."""

    type_name = "plan"
    value: Any = None
    is_order: bool = False

    def plain(self) -> Any:
        return self.value


@dataclass(frozen=True, eq=False)
class Timeline:
    """A state over a window of time. Outside `known` it is neither true nor false.

    Attributes:
        doubtful: The part of `true` that is only likely, as a hand at the mouth is a drink.
        records: What was observed while it was true.
        facts: What says so, where the window is an instant; or why nothing is known.
    """

    true: Intervals = NEVER
    known: Intervals = NEVER
    doubtful: Intervals = NEVER
    records: tuple[Record, ...] = ()
    facts: tuple[Fact, ...] = ()
    reason: str = NOT_OBSERVED

    @property
    def false(self) -> Intervals:
        return self.known - self.true


@dataclass(frozen=True, eq=False)
class State(Result):
    """Something that is so of a person at some times. `over` measures it in a window, on demand."""

    type_name = "state"
    over: Callable[[Intervals], Timeline]


@dataclass(frozen=True, eq=False)
class Period(State):
    """Times that a question is about. As a state, it is true within them.

    Attributes:
        relation: `before`, `after` or `during`, where it is placed by something that happened.
        anchors: The times that this happened, the one that is meant first.
    """

    type_name = "period"
    relation: str = ""
    anchors: tuple[Record, ...] = ()
