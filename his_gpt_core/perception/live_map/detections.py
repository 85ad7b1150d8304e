"""Names from a robot's own detector."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import STRUCTURE_LABELS, UNNAMED, plain_label

_SLACK_M = 0.04
_NOT_THINGS = {
    UNNAMED,
    "person",
    "people",
    "human",
    "pedestrian",
    "man",
    "woman",
    "child",
    *STRUCTURE_LABELS,
}


@dataclass(frozen=True, eq=False)
class Detection:
    """A named box. `T_fixed_box` places its centre, and `size` gives its full sides. The surer of two wins."""

    label: str
    T_fixed_box: Float[np.ndarray, "4 4"]
    size: Float[np.ndarray, " 3"]
    confidence: float = 1.0

    def __post_init__(self) -> None:
        if np.shape(self.T_fixed_box) != (4, 4) or np.shape(self.size) != (3,):
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"the detection {self.label!r} needs a 4 by 4 pose and three sides",
            )
        if (
            not np.isfinite([*np.ravel(self.T_fixed_box), *self.size, self.confidence]).all()
            or min(self.size) < 0
        ):
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"the detection {self.label!r} has a pose or size that is not valid",
            )

    @property
    def is_of_a_thing(self) -> bool:
        return plain_label(self.label) not in _NOT_THINGS

    def holds(self, points: Float[np.ndarray, "points 3"]) -> Bool[np.ndarray, " points"]:
        local = (points - self.T_fixed_box[:3, 3]) @ self.T_fixed_box[:3, :3]
        return (np.abs(local) <= np.asarray(self.size) / 2 + _SLACK_M).all(axis=1)
