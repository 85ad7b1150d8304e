"""What the page shows: anything with a room, people over time, and answers."""

from typing import Protocol

from his_gpt_core.agent import Agent
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene


class Source(Protocol):
    """On a live source the slider counts back from the newest pose, and `scene` may change."""

    is_live: bool
    scene: Scene | None

    def motions(self) -> dict[str, Motion]:
        """By person id."""

    def ask(self, question: str, time_s: float) -> Answer:
        """`time_s` is the slider's time, on the clock of the motions."""


class FileSource:
    """A recording. A question is asked at the slider's time, and sees nothing after it."""

    is_live = False

    def __init__(self, agent: Agent, scene: Scene, motion: Motion | None) -> None:
        self.scene: Scene | None = scene
        self._agent = agent
        self._motion = motion
        self._observed_s: float | None = None
        agent.observe_scene(scene)

    def motions(self) -> dict[str, Motion]:
        return {} if self._motion is None else {"": self._motion}

    def ask(self, question: str, time_s: float) -> Answer:
        if self._motion is not None and time_s != self._observed_s:
            self._agent.forget_people()
            self._agent.observe_motion(self._motion.between(None, time_s))
            self._observed_s = time_s
        return self._agent.ask(question, conversation_id="viewer", now_s=time_s)
