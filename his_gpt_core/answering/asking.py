"""One question on its way to an answer, and the conversation that it belongs to."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.answering.speech import Voice, sentence
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.answer import Answer, FloorPose
from his_gpt_core.world.scene import Scene, SceneObject


@dataclass
class Conversation:
    """What `it`, `the other one` and `and on his right?` refer to."""

    query: Query | None = None
    voice: Voice | None = None
    person_id: str = ""
    object_ids: tuple[int, ...] = ()
    offered_ids: tuple[int, ...] = ()  # the choices of a question that was asked back
    turns: deque[tuple[str, str]] = field(default_factory=lambda: deque(maxlen=4))

    def remember(
        self, question: str, query: Query, answer: Answer, voice: Voice, person_id: str
    ) -> None:
        self.query, self.voice, self.person_id = query, voice, person_id
        self.offered_ids = answer.object_ids if answer.needs_clarification else ()
        if answer.object_ids and not answer.needs_clarification:
            self.object_ids = answer.object_ids
        self.turns.append((question, answer.text))


@dataclass(frozen=True)
class Robot:
    pose: FloorPose | None = None
    radius_m: float = 0.25
    personal_space_m: float = 1.0
    people: tuple[tuple[float, ...], ...] = ()


@dataclass(frozen=True)
class Asking:
    """`robot` is given where plans and routes are for the robot. `person` is None while nobody has been seen."""

    query: Query
    scene: Scene
    person: Situation | None
    voice: Voice = field(default_factory=Voice)
    conversation: Conversation = field(default_factory=Conversation)
    robot: Robot | None = None

    @property
    def situation(self) -> Situation:
        assert self.person is not None
        return self.person


class EarlyAnswer(Exception):
    """The question rests on something that is absent, unclear or unknown, and this says so."""

    def __init__(self, text: str, choices: tuple[int, ...] = ()) -> None:
        super().__init__(text)
        self.answer = Answer(sentence(text), object_ids=choices, needs_clarification=bool(choices))


def say(text: str, *items: SceneObject | None) -> Answer:
    return Answer(
        sentence(text),
        object_ids=tuple(dict.fromkeys(item.id for item in items if item is not None)),
    )


def yes_or_no(truth: bool, text: str, *items: SceneObject | None) -> Answer:
    return say(f"{'Yes' if truth else 'No'}, {text}", *items)
