"""The front door: observe a scene, observe poses, ask."""

from __future__ import annotations

import json
import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from his_gpt_core.answering.about_people import person_meant, who_is_here
from his_gpt_core.answering.asking import Asking, Conversation, Robot, say
from his_gpt_core.answering.facts import HANDLERS, in_context, measure
from his_gpt_core.answering.generation.chat import is_server
from his_gpt_core.answering.generation.writer import Writer, is_his_gpt
from his_gpt_core.answering.parsing.query import PLAN_INTENTS, Query
from his_gpt_core.answering.parsing.understanding import shipped_understanding
from his_gpt_core.query.needs import known_needs
from his_gpt_core.answering.speech import YOU, Voice, lasting, voice_of
from his_gpt_core.model.runtime.hub import SHIPPED_WEIGHTS
from his_gpt_core.model.text.encoder import TEXT_ENCODER
from his_gpt_core.model.text.linear_probe import WIDE_ENCODER
from his_gpt_core.situation.forecast import shipped_scorer
from his_gpt_core.situation.recognition import shipped_recogniser
from his_gpt_core.situation.situation import Situation
from his_gpt_core.tracking.events import Watcher
from his_gpt_core.tracking.people import ABSENT_AFTER_S, People
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.answer import ACTORS, MODES, Answer, Event, FloorPose, PersonState
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

LONGEST_QUESTION = 2000
_MOST_CONVERSATIONS = 256
_NO_SCENE = Scene(())
_NEEDS_NO_SCENE = ("greeting", "thanks", "people")


@dataclass(frozen=True)
class AgentConfig:
    mode: str = "auto"
    """auto, facts or model."""
    backend: str = ""
    """Who writes open answers: the shipped HIS-GPT if empty, or a HIS-GPT checkpoint folder, a Hugging Face chat
    model, or the URL of an OpenAI-compatible server."""
    server_model: str = ""
    """The model to ask that server for."""
    server_timeout_s: float = 30.0
    window_s: float = 60.0
    """How long exact poses are kept. The log of activities lasts longer."""
    max_people: int = 16
    robot_radius_m: float = 0.25
    personal_space_m: float = 1.0
    """How far the robot's routes keep from people, where there is room."""

    def __post_init__(self) -> None:
        require_choice("mode", self.mode, MODES)
        ranges = {"server_timeout_s": (0.1, 3600), "window_s": (10, 600), "max_people": (1, 256),
                  "robot_radius_m": (0.05, 2), "personal_space_m": (0.5, 3)}  # fmt: skip
        for name, (low, high) in ranges.items():
            if not low <= getattr(self, name) <= high:
                raise HisError(
                    ErrorCode.BAD_REQUEST,
                    f"{name} must be from {low} to {high}, not {getattr(self, name)}",
                )


def required_models(config: AgentConfig) -> list[str]:
    """The Hugging Face models that an agent with this configuration loads."""
    if config.mode == "facts" or is_server(config.backend):
        return [TEXT_ENCODER, WIDE_ENCODER]
    if not is_his_gpt(config.backend):
        return [TEXT_ENCODER, WIDE_ENCODER, config.backend]
    with open(
        f"{config.backend or SHIPPED_WEIGHTS / 'his_gpt'}/config.json", encoding="utf-8"
    ) as file:
        return [TEXT_ENCODER, WIDE_ENCODER, json.load(file)["backbone"]]


class Agent:
    """Safe to use from several threads. Poses and measured answers never wait for a language model."""

    def __init__(self, config: AgentConfig | None = None) -> None:
        self.config = config or AgentConfig()
        self._scene = _NO_SCENE
        self._people = People(self.config.window_s, self.config.max_people)
        self._watcher = Watcher()
        self._writer = Writer(
            self.config.backend, self.config.server_model, self.config.server_timeout_s
        )
        self._conversations: OrderedDict[str, Conversation] = OrderedDict()
        self._lock = threading.Lock()

    def observe_scene(self, scene: Scene) -> None:
        self._scene = scene

    def observe_pose(self, joints: np.ndarray, time_s: float, person_id: str = "") -> None:
        """`joints` is SMPL's 22 by x, y, z in the scene's frame, NaN where hidden."""
        self._people.observe(joints, time_s, person_id, self._scene)

    def observe_motion(self, motion: Motion, person_id: str = "") -> None:
        for joints, time_s in zip(motion.joints, motion.times.tolist(), strict=True):
            self.observe_pose(joints, time_s, person_id)

    def correct_frame(self, T_new_old: np.ndarray) -> None:
        """Move everyone's past poses along with a correction of the map, such as a loop closure."""
        for person in self._people.everyone():
            person.transform(T_new_old)

    def forget_people(self) -> None:
        self._people.clear()

    def warm_up(self) -> None:
        """Load the models now, rather than at the first question."""
        shipped_understanding().warm_up()
        shipped_recogniser()
        shipped_scorer()
        known_needs()
        if self.config.mode != "facts":
            self._writer.warm_up()

    def update(self, now_s: float) -> tuple[list[PersonState], list[Event]]:
        """Everyone's state, and what changed since the last call. Call it from one thread, a few times a second.

        Questions then find most facts ready: they are answered as of the last call, if the poses since span at most
        0.35 s.
        """
        return self._watcher.update(self._people.everyone(), self._scene, now_s)

    def situation(self, person_id: str = "") -> Situation:
        if (person := self._people.find(person_id)) is None:
            raise HisError(ErrorCode.NO_PERSON, "I haven't seen anybody yet")
        return person.situation(self._scene)

    def ask(
        self,
        question: str,
        *,
        person_id: str = "",
        conversation_id: str = "",
        mode: str = "",
        actor: str = "person",
        now_s: float | None = None,
        robot_pose: FloorPose | None = None,
        on_text: Callable[[str], None] | None = None,
        should_stop: Callable[[], bool] | None = None,
        before_generating: Callable[[], None] | None = None,
    ) -> Answer:
        """Questions with the same `conversation_id` may refer to each other; without one, each stands alone.

        `on_text` gets each new piece of the answer. `before_generating` runs only if a language model is needed,
        and may wait or raise. `now_s` is on the poses' clock; by default it is the time of the last pose.
        """
        mode, actor = mode or self.config.mode, actor or "person"
        _check_request(question, mode, actor)
        scene, everyone, talk = (
            self._scene,
            self._people.everyone(),
            self._conversation(conversation_id),
        )
        if now_s is None:
            now_s = everyone[0].last_seen_s if everyone else 0.0
        named, text = person_meant(question, everyone, scene)
        query = Query("open", text) if mode == "model" else shipped_understanding().parse(text)
        voice = voice_of(text, talk.voice or (YOU if query.intent in PLAN_INTENTS else None))
        query = in_context(query, talk)
        if scene is _NO_SCENE and query.intent not in _NEEDS_NO_SCENE:
            raise HisError(ErrorCode.NO_SCENE, "I haven't seen the room yet: no scene has arrived")
        remembered = next((person for person in everyone if person.id == talk.person_id), None)
        person = (
            self._people.find(person_id)
            if person_id
            else named or remembered or next(iter(everyone), None)
        )
        if query.name.istitle() and not (named or person_id) and len(everyone) > 1:
            self._people.find(query.name)

        robot = None
        if actor == "robot" or query.intent == "approach":
            places = tuple(
                tuple(other.running_situation(scene).position)
                for other in everyone
                if _present(other, now_s)
            )
            robot = Robot(
                robot_pose, self.config.robot_radius_m, self.config.personal_space_m, places
            )
        asking = Asking(
            query, scene, person.running_situation(scene) if person else None, voice, talk, robot
        )
        answer = None
        if mode != "model":
            answer = (
                who_is_here(everyone, scene, now_s) if query.intent == "people" else measure(asking)
            )
        on_text = on_text or (lambda piece: None)
        if answer is None and mode != "facts":
            if before_generating:
                before_generating()
            write = self._writer.from_tokens if mode == "model" else self._writer.with_facts
            answer = write(asking, on_text, should_stop or (lambda: False))
        else:
            answer = _qualified(answer or _unmeasurable(query), query, person, voice, now_s)
            on_text(answer.text)

        talk.remember(question, query, answer, voice, person.id if person else "")
        return (
            replace(answer, person_id=person.id, last_seen_s=person.last_seen_s)
            if person
            else answer
        )

    def _conversation(self, conversation_id: str) -> Conversation:
        if not conversation_id:
            return Conversation()
        with self._lock:
            talk = self._conversations.setdefault(conversation_id, Conversation())
            self._conversations.move_to_end(conversation_id)
            if len(self._conversations) > _MOST_CONVERSATIONS:
                self._conversations.popitem(last=False)
            return talk


def _present(person: Person, now_s: float) -> bool:
    return now_s - person.last_seen_s <= ABSENT_AFTER_S


def _check_request(question: str, mode: str, actor: str) -> None:
    require_choice("mode", mode, MODES)
    require_choice("actor", actor, ACTORS)
    if len(question) > LONGEST_QUESTION:
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"a question may have {LONGEST_QUESTION} characters, not {len(question)}",
        )
    if not any(character.isalnum() for character in question):
        raise HisError(ErrorCode.EMPTY_QUESTION, "the question is empty")


def _unmeasurable(query: Query) -> Answer:
    if query.intent in PLAN_INTENTS:
        return say("I can't see anything here that would help with that")
    return say("I can't answer that from what I measure")


def _qualified(
    answer: Answer, query: Query, person: Person | None, voice: Voice, now_s: float
) -> Answer:
    """Say when the facts are old, or may be about someone else."""
    if person is None or query.intent not in HANDLERS:
        return answer
    text = answer.text
    if query.name.istitle():
        text += f" I don't know {query.name} by name, so this is about the only person I have seen."
    if not _present(person, now_s):
        text += (
            f" That is from when I last saw {voice.him}, {lasting(now_s - person.last_seen_s)} ago."
        )
    return replace(answer, text=text)
