"""What the agent says, and what it knows of each person."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.scene import NO_OBJECT

MODES = ("auto", "facts", "model")
ACTORS = ("person", "robot")


@dataclass(frozen=True)
class FloorPose:
    """A place on the floor, and a heading anticlockwise from the x axis."""

    x: float
    y: float
    yaw_rad: float = 0.0


@dataclass(frozen=True)
class PlanStep:
    action: str
    object_id: int
    text: str


@dataclass(frozen=True)
class Answer:
    """`source` says what wrote the text: `facts`, `planner`, `model`, or `model+facts`."""

    text: str
    source: str = "facts"
    object_ids: tuple[int, ...] = ()
    plan: tuple[PlanStep, ...] = ()
    route: tuple[tuple[float, float], ...] = ()
    goal: FloorPose | None = None
    actor: str = "person"
    person_id: str = ""
    last_seen_s: float | None = None
    needs_clarification: bool = False

    def to_json(self) -> dict[str, Any]:
        return {
            "answer": self.text,
            "source": self.source,
            "object_ids": list(self.object_ids),
            "plan": [
                {"action": step.action, "object_id": step.object_id, "text": step.text}
                for step in self.plan
            ],
            "route": [[round(x, 3), round(y, 3)] for x, y in self.route],
            "needs_clarification": self.needs_clarification,
        }


@dataclass(frozen=True, eq=False)
class PersonState:
    person_id: str
    last_seen_s: float
    present: bool
    joints: Float[np.ndarray, "22 3"]
    pose: FloorPose
    posture: str
    activities: tuple[str, ...]
    support_id: int = NO_OBJECT
    contact_ids: tuple[int, ...] = ()
    focus_id: int = NO_OBJECT


@dataclass(frozen=True)
class Event:
    """A change. `kind` is `appeared`, `left`, `sat_down`, `stood_up`, `lay_down`, `lying_on_floor` or `activity`."""

    kind: str
    person_id: str
    time_s: float
    text: str
    object_id: int = NO_OBJECT
