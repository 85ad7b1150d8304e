"""What a query is run on, and the executor that runs it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from his_gpt_core.memory.clock import Clock
from his_gpt_core.memory.history import History
from his_gpt_core.query.facts import (
    Absent,
    Explored,
    LastSeen,
    Offered,
    Remark,
    Unserved,
    is_of_the_whole_room,
)
from his_gpt_core.query.language import DEFERRED, QUESTION, Language, Query
from his_gpt_core.query.results import (
    AMBIGUOUS,
    NOT_OBSERVED,
    Number,
    Plan,
    Result,
    Truth,
    UnknownError,
)
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.track import FPS
from his_gpt_core.space.coverage import seen_share
from his_gpt_core.world.answer import FloorPose
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.intervals import INSTANT_S, Intervals
from his_gpt_core.world.scene import Scene

LIKELY = 0.5  # The chance above which an object counts as one of a kind.

LANGUAGE = Language()  # The modules of `operators/` fill it.
LaterTruth = Annotated[Query, DEFERRED, "truth"]
LaterState = Annotated[Query, DEFERRED, "state"]
LaterPeriod = Annotated[Query, DEFERRED, "period"]
LaterQuestion = Annotated[Query, DEFERRED, QUESTION]


@dataclass(frozen=True)
class Robot:
    """`is_actor` means that routes and plans are for the robot, and not for the person."""

    pose: FloorPose | None = None
    radius_m: float = 0.25
    personal_space_m: float = 1.0
    is_actor: bool = False


@dataclass(frozen=True)
class Context:
    """The room, the people and the moment. There are no words in it.

    Attributes:
        everyone: Gives all who are in view or in the memory, the most recently seen first.
        person: Whom the query is about, if anyone has been seen.
        is_person_named: The query or its caller chose them, so they are not just a default.
        is_one_of_all: Everyone else is asked the same, and one yes is enough.
        at_s: The past moment that the query is about. By default, the present.
        recent_ids: The objects that the conversation was last about.
        offered_ids: The choices of a question that was just asked back.
        sightings: Gains the person's last sighting, whenever that has to stand in for the present.
        offers: Gains each object that has to stand in for a noun.
    """

    scene: Scene
    now_s: float
    clock: Clock
    everyone: Callable[[], Sequence[History]]
    person: History | None = None
    is_person_named: bool = False
    at_s: float | None = None
    robot: Robot = field(default_factory=Robot)
    recent_ids: tuple[int, ...] = ()
    offered_ids: tuple[int, ...] = ()
    has_scene: bool = True
    is_one_of_all: bool = False
    sightings: set[float] = field(default_factory=set)
    offers: list[Offered] = field(default_factory=list)

    @property
    def subject(self) -> History:
        if self.person is None:
            raise HisError(ErrorCode.NO_PERSON, "I haven't seen anybody yet")
        return self.person

    @property
    def end_s(self) -> float:
        """Just past the present, so that a period up to here includes it."""
        return max(self.now_s, self.person.latest_s if self.person else self.now_s) + INSTANT_S

    @property
    def moment(self) -> Intervals:
        """The instant that the query is about. For someone out of view, their last sighting."""
        if self.at_s is not None:
            return Intervals.instant(self.at_s)
        if not self.subject.is_present:
            self.sightings.add(self.subject.last_seen_s)
        return Intervals.instant(self.subject.latest_s)

    @property
    def situation(self) -> Situation:
        """The person's exact pose at that instant."""
        situation = self.situation_at(self.moment.start_s)
        if situation is None:
            raise UnknownError(NOT_OBSERVED, Remark("poses not kept"), observed=0.0)
        return situation

    @property
    def situation_if_any(self) -> Situation | None:
        """For an answer that is better with a person to measure from, but does not need one."""
        if self.person is None:
            return None
        if self.at_s is not None:
            return self.situation_at(self.at_s)
        return self.person.situation if self.person.is_present else None

    def situation_at(self, time_s: float) -> Situation | None:
        """None where the poses of that time are no longer held."""
        situation = self.subject.situation
        if situation is None or time_s > self.subject.latest_s + INSTANT_S:
            return None
        # A pose may have arrived since the question did. That does not make the present past.
        if time_s >= min(situation.now_s, self.subject.latest_s) - INSTANT_S:
            return situation
        return situation.at(time_s) if time_s >= situation.kept_from_s - 1 / FPS else None

    def is_past(self, time_s: float) -> bool:
        return time_s < self.subject.latest_s - INSTANT_S or not self.subject.is_present


def evaluate(context: Context, query: Query) -> Result:
    """Arguments first. An unknown one makes the whole unknown, unless the operator defers it."""
    arguments: dict[str, Any] = {}
    for parameter in query.operator.parameters:
        argument = query.arguments.get(parameter.name)
        value: Any = argument
        if isinstance(argument, Query) and not parameter.is_deferred:
            value = evaluate(context, argument)
            if value.reason:
                return replace(value, query=query)
        elif isinstance(argument, float) and parameter.type == Number.type_name:
            value = Number(argument)
        if argument is not None:
            arguments[parameter.name] = value
    try:
        result = query.operator.function(context, **arguments)
    except UnknownError as unknown:
        result = unknown.result
    return replace(result, query=query)


def evaluate_about(context: Context, person: History | None, query: Query) -> Result:
    """Run a query about one person. What was so when they were last seen is not known to be so now.

    Only a route from that place is still given as known.
    """
    sightings: set[float] = set()
    offers: list[Offered] = []
    result = evaluate(replace(context, person=person, sightings=sightings, offers=offers), query)
    result = _with_what_was_seen(_with_offers(result, offers), context.scene)
    if not sightings:
        return result
    reason = result.reason if isinstance(result, Plan) else result.reason or NOT_OBSERVED
    facts = (*result.facts, LastSeen(max(sightings)))
    return replace(result, facts=facts, reason=reason, observed=0.0)


def _with_what_was_seen(result: Result, scene: Scene) -> Result:
    """What the map lacks may be in a part of the room that has not been seen."""
    absent = (fact.which for fact in result.facts if isinstance(fact, Absent))
    is_unserved = any(isinstance(fact, Unserved) for fact in result.facts)
    if not (is_unserved or any(map(is_of_the_whole_room, absent))):
        return result
    share = seen_share(scene)
    facts = (*result.facts, Explored(share))
    return replace(result, facts=facts, observed=min(result.observed, share))


def _with_offers(result: Result, offers: Sequence[Offered]) -> Result:
    """A truth or a count that rests on a mere guess is not known."""
    result = replace(result, facts=(*result.facts, *offers))
    is_a_count = isinstance(result, Number) and not result.unit
    is_guessed = any(offer.chance < LIKELY for offer in offers)
    if result.reason or not (is_guessed and (is_a_count or isinstance(result, Truth))):
        return result
    is_affirmed = bool(result.plain())
    lead = (Remark("possibly"),) if is_affirmed else ()
    return replace(result, facts=(*lead, *result.facts), reason=AMBIGUOUS)
