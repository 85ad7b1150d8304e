"""People as ROS4HRI publishes them: the tf frames of REP-155, each with a body's id after its name."""

import numpy as np

from his_gpt_core.sensors.body_pose import Joints
from his_gpt_core.sensors.keypoints import joints_from_keypoints
from his_gpt_core.sensors.transforms import TransformBuffer

_ROOT = "body_"
_LINKS = (
    "head",
    *(
        f"{side}_{part}"
        for side in "lr"
        for part in ["shoulder", "elbow", "wrist", "hip", "knee", "ankle"]
    ),
)  # noqa: SIM905


def body_id(frame: str, transforms: TransformBuffer) -> str | None:
    """The id of the body whose root this frame is. A robot's own `body_link` has no shoulder, so it is none."""
    name = frame.removeprefix(_ROOT)
    return name if frame.startswith(_ROOT) and f"l_shoulder_{name}" in transforms else None


def body_joints(name: str, transforms: TransformBuffer) -> Joints:
    """The latest joints, in the body's root frame. The limbs have their own publisher and stamps, so none is asked."""
    links = [link for link in _LINKS if f"{link}_{name}" in transforms]
    points = [transforms.lookup(f"{_ROOT}{name}", f"{link}_{name}")[:3, 3] for link in links]
    return joints_from_keypoints(np.array(points), links)
