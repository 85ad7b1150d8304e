"""The parts that ROS messages share.

Any object with a message's fields will do, so this needs no ROS.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError

Message = Any
Transform = Float[np.ndarray, "4 4"]

NANOSECOND_S = 1e-9
FARTHEST_POSITION_M = 1e8  # Beyond any place on Earth.
# A quaternion whose length is between these is normalised, and any other is refused.
_SHORTEST_QUATERNION = 0.5
_LONGEST_QUATERNION = 2


def stamp_s(header: Message) -> float:
    """The time of a `std_msgs/Header`, which is 0 where the publisher left it unset."""
    return header.stamp.sec + header.stamp.nanosec * NANOSECOND_S


def frame_name(name: str) -> str:
    """A `frame_id` without the leading slash that ROS 1 allowed."""
    return name.strip().lstrip("/")


def xyz(vector: Message) -> tuple[float, float, float]:
    """The coordinates of a `geometry_msgs/Point` or `Vector3`."""
    return vector.x, vector.y, vector.z


def pose_values(position: Message, rotation: Message) -> Float[np.ndarray, " 7"]:
    """x, y, z and a unit quaternion in ROS's order, with w last."""
    quaternion = (*xyz(rotation), rotation.w)
    length = math.hypot(*quaternion)
    is_rotation = _SHORTEST_QUATERNION < length < _LONGEST_QUATERNION
    if not (is_rotation and math.hypot(*xyz(position)) < FARTHEST_POSITION_M):
        raise HisError(
            ErrorCode.BAD_REQUEST,
            "a pose needs a finite position and a unit quaternion, "
            f"not {xyz(position)} and one of length {length:.3g}",
        )
    return np.array([*xyz(position), *(value / length for value in quaternion)])


def pose_matrix(values: Sequence[float]) -> Transform:
    """The transform of x, y, z and a quaternion of any length, with w last."""
    px, py, pz, x, y, z, w = values
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), px],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), py],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), pz],
            [0.0, 0.0, 0.0, 1.0],
        ]
    )


def matrix_of_pose(pose: Message) -> Transform:
    """The transform of a `geometry_msgs/Pose`."""
    return pose_matrix(pose_values(pose.position, pose.orientation).tolist())
