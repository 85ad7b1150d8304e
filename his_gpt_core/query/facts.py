"""The measurements behind a result, with no words: `answering/wording/` has a clause for each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from his_gpt_core.memory.history import History
from his_gpt_core.memory.records import Record
from his_gpt_core.query.language import Query
from his_gpt_core.query.needs import Errand
from his_gpt_core.situation.forecast import Goal
from his_gpt_core.situation.relations import Placement
from his_gpt_core.space.planner import Route
from his_gpt_core.world.areas import Area
from his_gpt_core.world.scene import SceneObject

_PLACELESS_OPERATORS = ("objects", "coloured", "other", "but", "or")


class Fact:
    """A frozen dataclass. Its objects, placements and records give an answer its `object_ids`."""


# What the person does and did. Times are on the poses' clock.


@dataclass(frozen=True, eq=False)
class Doing(Fact):
    """At one moment. `records` has the posture last, and `landmark` is what they stand by.

    Attributes:
        time_s: That moment, where the question did not name it.
    """

    records: tuple[Record, ...]
    is_past: bool = False
    landmark: SceneObject | None = None
    time_s: float | None = None


@dataclass(frozen=True, eq=False)
class Happened(Fact):
    """One time that a state held. `began_unseen`: it already did when the person came into view."""

    state: Query
    start_s: float
    records: tuple[Record, ...] = ()
    goes_on: bool = False
    began_unseen: bool = False
    lasted_s: float = 0.0


@dataclass(frozen=True, eq=False)
class Earlier(Fact):
    """The other times that a state began in the period asked about."""

    starts_s: tuple[float, ...]
    count: int


@dataclass(frozen=True, eq=False)
class Touched(Fact):
    """The last touch of an object that the memory holds."""

    record: Record
    parts: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Neighbour(Fact):
    """What was done just `before` or `after` something, or `during` it; no records if nothing."""

    relation: str
    records: tuple[Record, ...]
    anchor: Record


@dataclass(frozen=True, eq=False)
class Coverage(Fact):
    """How much of the time asked about was observed. With no `period`, that is all time so far."""

    seen_s: float
    asked_s: float
    period: Query | None
    is_whole: bool


@dataclass(frozen=True, eq=False)
class NeverSeen(Fact):
    state: Query
    coverage: Coverage


@dataclass(frozen=True, eq=False)
class Throughout(Fact):
    state: Query
    coverage: Coverage


@dataclass(frozen=True, eq=False)
class Lasted(Fact):
    """One stretch, or with `is_total` the sum of all in the `period`."""

    state: Query
    seconds: float
    records: tuple[Record, ...] = ()
    goes_on: bool = False
    began_unseen: bool = False
    is_total: bool = False
    period: Query | None = None
    in_all_s: float = 0.0


@dataclass(frozen=True, eq=False)
class Repeated(Fact):
    count: int
    last: Happened
    period: Query | None


@dataclass(frozen=True, eq=False)
class Ranked(Fact):
    """Two states by `order`. The measures are start times, seconds or counts."""

    order: str
    states: tuple[Query, Query]
    measures: tuple[float, float]
    is_as_asked: bool = True


@dataclass(frozen=True, eq=False)
class Story(Fact):
    records: tuple[Record, ...]
    is_cut: bool


@dataclass(frozen=True, eq=False)
class Handover(Fact):
    """A long period in brief.

    Attributes:
        postures: Each posture's total as a record from 0, with the object most used for it.
        events: For each notable activity, how often it happened, and the last time.
    """

    postures: tuple[Record, ...]
    events: tuple[tuple[int, Record], ...]
    on_floor_s: float


@dataclass(frozen=True, eq=False)
class Involved(Fact):
    """A record for each object, and for `longest` how long the first was used."""

    records: tuple[Record, ...]
    order: str
    seconds: float


ON_THE_MOVE = "on the move"


@dataclass(frozen=True, eq=False)
class Stayed(Fact):
    """Where the time went, in seconds: by area, or else by nearby object and ON_THE_MOVE."""

    places: tuple[tuple[str | SceneObject, float], ...]


@dataclass(frozen=True, eq=False)
class LastSeen(Fact):
    """The facts before this one are of that time, and not of now."""

    time_s: float


@dataclass(frozen=True, eq=False)
class Speed(Fact):
    metres_per_second: float


@dataclass(frozen=True, eq=False)
class Heading(Fact):
    """`kind` is `intent` or `destination`, and `placement` that of the likeliest goal."""

    kind: str
    goals: tuple[Goal, ...]
    placement: Placement


@dataclass(frozen=True, eq=False)
class Staying(Fact):
    support: SceneObject | None


# The person in the room.


@dataclass(frozen=True, eq=False)
class Position(Fact):
    support: Record | None
    landmark: SceneObject | None
    placement: Placement | None
    area: Area | None
    is_past: bool = False


@dataclass(frozen=True, eq=False)
class ObjectIn(Fact):
    area: Area


@dataclass(frozen=True, eq=False)
class InArea(Fact):
    area: Area | None
    is_past: bool = False


@dataclass(frozen=True, eq=False)
class Located(Fact):
    """`verdict` is a key of the renderer's table of remarks, such as `within reach`."""

    placement: Placement
    verdict: str = ""
    is_support: bool = False


@dataclass(frozen=True, eq=False)
class Pointed(Fact):
    """Objects as the answer to "what?" or "which?"."""

    placements: tuple[Placement, ...]
    side: str = ""
    is_likely: bool = False


@dataclass(frozen=True, eq=False)
class Distance(Fact):
    """From the person, unless there is an `other`. `walk_m` is the way round a wall."""

    metres: float
    item: SceneObject
    other: SceneObject | None = None
    placement: Placement | None = None
    walk_m: float = 0.0


@dataclass(frozen=True, eq=False)
class Contact(Fact):
    """`parts` is empty where it is not touched; `asked_part` is what the question named."""

    item: SceneObject | None
    parts: tuple[str, ...] = ()
    asked_part: str = ""
    parts_first: bool = False


@dataclass(frozen=True, eq=False)
class Raised(Fact):
    hands: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Hidden(Fact):
    item: SceneObject
    blocker: SceneObject | None


@dataclass(frozen=True, eq=False)
class InTheWay(Fact):
    blockers: tuple[SceneObject, ...]
    item: SceneObject
    is_clear: bool


# The room.


@dataclass(frozen=True, eq=False)
class Found(Fact):
    """`nearest` places the first of them. `which` is the query that chose them."""

    items: tuple[SceneObject, ...]
    which: Query | None = None
    nearest: Placement | None = None
    is_count: bool = False


@dataclass(frozen=True, eq=False)
class Absent(Fact):
    """No object, area or person fits the query."""

    which: Query


@dataclass(frozen=True, eq=False)
class Explored(Fact):
    """The share of the room that has been seen, in which something is absent or was counted."""

    share: float


@dataclass(frozen=True, eq=False)
class Offered(Fact):
    """No label fits a noun, but an object may be that, by this chance. It is spoken of as one."""

    object_id: int
    noun: str
    chance: float


@dataclass(frozen=True, eq=False)
class Beside(Fact):
    """Where an object is, told by another: `relation` is `on`, `under` or `near`."""

    item: SceneObject
    relation: str
    landmark: SceneObject
    gap_m: float


@dataclass(frozen=True, eq=False)
class Standing(Fact):
    """Where an object is, told by its area or else its coordinates."""

    item: SceneObject
    area: Area | None


@dataclass(frozen=True, eq=False)
class AreaMarks(Fact):
    area: Area
    items: tuple[SceneObject, ...]


@dataclass(frozen=True, eq=False)
class Extreme(Fact):
    """The winner by `order`, and the runner-up if that was named too, each with its measure."""

    order: str
    items: tuple[SceneObject, ...]
    measures_m: tuple[float, ...]
    landmark: SceneObject | None = None
    placement: Placement | None = None
    is_only_one: bool = False


@dataclass(frozen=True, eq=False)
class Sized(Fact):
    item: SceneObject
    sizes_m: tuple[tuple[str, float], ...]


@dataclass(frozen=True, eq=False)
class Coloured(Fact):
    item: SceneObject
    colour: str | None


@dataclass(frozen=True, eq=False)
class WhichOne(Fact):
    """The choices of a question back. `placements` go with `items`, if there is a person."""

    items: tuple[SceneObject, ...]
    placements: tuple[Placement, ...] = ()
    same_kind: bool = True


# People, plans, and limits.


@dataclass(frozen=True, eq=False)
class About(Fact):
    """Facts about someone who must be named or described."""

    person: History
    facts: tuple[Fact, ...]
    is_maybe_the_same: bool = False


@dataclass(frozen=True, eq=False)
class Winner(Fact):
    """The people who are the answer. `leads_in`: their measures follow."""

    people: tuple[History, ...]
    leads_in: bool = False


@dataclass(frozen=True, eq=False)
class Apart(Fact):
    one: History
    other: History
    metres: float


@dataclass(frozen=True, eq=False)
class Headcount(Fact):
    count: int


@dataclass(frozen=True, eq=False)
class LeftOut(Fact):
    """The list before this one was cut short by so many. `noun` is such as `person`."""

    count: int
    noun: str


@dataclass(frozen=True, eq=False)
class Itinerary(Fact):
    """A way to do something. `style` is `route`, `advice`, `help`, `steps` or `approach`.

    Attributes:
        route: None where there is no way, or no need to go anywhere.
        target: The point to face at the end.
        seat_id: What the walker must first get up from, if `is_seated`.
        guessed_from: What the person is doing, where the need is a guess from that.
    """

    style: str
    actor: str
    errand: Errand | None
    route: Route | None
    forward: np.ndarray
    target: np.ndarray
    area: Area | None = None
    is_seated: bool = False
    seat_id: int = -1
    is_there: bool = False
    placement: Placement | None = None
    guessed_from: Doing | None = None


@dataclass(frozen=True, eq=False)
class Unserved(Fact):
    """The room has nothing for a need. `kind` would have been best."""

    kind: str


@dataclass(frozen=True, eq=False)
class WatchWanted(Fact):
    """The agent registers it. With no `person`, it is about everyone."""

    state: Query
    person: History | None


@dataclass(frozen=True, eq=False)
class Remark(Fact):
    """A fixed sentence, by its key in the renderer's table."""

    key: str


def left_out(count: int, noun: str) -> tuple[LeftOut, ...]:
    """What follows a list that has `count` more members than are told, if it has any more."""
    return (LeftOut(count, noun),) if count > 0 else ()


def is_of_the_whole_room(which: Query) -> bool:
    """Whether such objects could be anywhere, and not only by the person or a landmark."""
    return all(part.name in _PLACELESS_OPERATORS for part in which.walk())


def each_fact(facts: Iterable[Fact]) -> Iterator[Fact]:
    """These facts, and those inside any that is about someone in particular."""
    for each in facts:
        yield each
        if isinstance(each, About):
            yield from each_fact(each.facts)
