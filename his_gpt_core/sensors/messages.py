"""The parts that ROS messages share. Any object with a message's fields will do, so this needs no ROS."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import Float

from his_gpt_core.world.errors import ErrorCode, HisError

Message = Any
Transform = Float[np.ndarray, "4 4"]


def stamp_s(header: Message) -> float:
    return header.stamp.sec + header.stamp.nanosec * 1e-9


def frame_name(name: str) -> str:
    """Without the leading slash that ROS 1 allowed."""
    return name.strip().lstrip("/")


def xyz(vector: Message) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def pose_values(position: Message, rotation: Message) -> Float[np.ndarray, " 7"]:
    """x, y, z and a unit quaternion in ROS's order."""
    length = math.hypot(*xyz(rotation), rotation.w)
    if not (0.5 < length < 2 and math.hypot(*xyz(position)) < 1e8):
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"a pose needs a finite position and a unit quaternion, not {xyz(position)} and one of length {length:.3g}",
        )
    return np.array([*xyz(position), *(value / length for value in (*xyz(rotation), rotation.w))])


def pose_matrix(values: Sequence[float]) -> Transform:
    """From x, y, z and a quaternion of any length."""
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
    """From a `geometry_msgs/Pose`."""
    return pose_matrix(pose_values(pose.position, pose.orientation).tolist())
