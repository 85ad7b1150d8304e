"""What the rest of the robot knows of the room: Nav2's map, and another detector's boxes."""

import time
from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from his_gpt_core.perception.object_cache import Detection
from his_gpt_core.sensors.health import InputHealth
from his_gpt_core.sensors.messages import (
    Message,
    Transform,
    frame_name,
    matrix_of_pose,
    stamp_s,
    xyz,
)
from his_gpt_core.sensors.pose_feed import TRANSFORM_WAIT_S
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import plain_label
from his_gpt_ros.common.diagnostics import InputMonitor
from his_gpt_ros.common.managed_node import ManagedNode
from his_gpt_ros.common.settings import SceneSettings
from his_gpt_ros.scene.map_keeper import MapKeeper

MAX_DETECTIONS = 1000
_MAX_LABEL_CHARACTERS = 100
_QUEUE_DEPTH = 5
_MAX_WAITING = 30  # Messages held for their transforms.


class SideInput:
    """An optional topic. A message waits a while for its transform, and the newest without end."""

    def __init__(
        self,
        node: ManagedNode[SceneSettings],
        keeper: MapKeeper,
        message_type: type,
        topic: str,
        use: Callable[[Any, Transform], None],
    ) -> None:
        """`use` gets a message and its transform to the fixed frame, on the keeper's thread."""
        self._node = node
        self._keeper = keeper
        self._use = use
        self._health = InputHealth()
        self._waiting: deque[tuple[Message, float]] = deque(maxlen=_MAX_WAITING)
        self._refused: Message = None
        source = node.add_input(message_type, topic, self._receive, _QUEUE_DEPTH)
        self.monitor = InputMonitor(message_type.__name__, source, self._health)

    def release(self) -> None:
        """Use the newest message whose transform has come, and drop those before it."""
        step = None
        while self._waiting:
            message, arrival_s = self._waiting[0]
            try:
                step = partial(self._use, message, self._transform_of(message))
            except HisError as error:
                if time.monotonic() < arrival_s + TRANSFORM_WAIT_S:
                    break
                if message is not self._refused:
                    self._refused = message
                    self._health.refuse(error)
                if len(self._waiting) == 1:
                    break
            self._waiting.popleft()
        if step is not None:
            self._keeper.fuse_input(step, self._health, may_skip=False)

    def _transform_of(self, message: Message) -> Transform:
        fixed_frame = self._node.settings.fixed_frame
        frame = frame_name(message.header.frame_id) or fixed_frame
        time_s = stamp_s(message.header) or None  # A zero stamp means now.
        return self._node.poses.transforms.lookup(fixed_frame, frame, time_s)

    def _receive(self, message: Message) -> None:
        self._health.received += 1
        self._waiting.append((message, time.monotonic()))


def detections_of(
    message: Message, T_fixed_frame: Transform, label_names: Mapping[int, str]
) -> list[Detection]:
    """Another detector's boxes in the fixed frame, each with its likeliest class, without people.

    Args:
        message: A `vision_msgs/Detection3DArray`.
        T_fixed_frame: From the message's frame to the fixed frame.
        label_names: The names of classes that are given as numbers.
    """
    if len(message.detections) > MAX_DETECTIONS:
        raise HisError(
            ErrorCode.OVER_LIMIT, f"more detections came at once than the limit of {MAX_DETECTIONS}"
        )
    detections = []
    for found in message.detections:
        if not found.results:
            continue
        best = max(found.results, key=lambda result: result.hypothesis.score).hypothesis
        label = _class_name(best.class_id.strip(), label_names)
        size = np.array(xyz(found.bbox.size))
        if not (np.isfinite(size).all() and (size >= 0).all()):
            raise HisError(ErrorCode.BAD_REQUEST, f"the detection of {label!r} has the size {size}")
        if plain_label(label) != "person":
            score = float(np.clip(np.nan_to_num(best.score), 0, 1))
            confidence = score or 1.0  # An unset score is 0.
            T_fixed_box = T_fixed_frame @ matrix_of_pose(found.bbox.center)
            detections.append(Detection(plain_label(label), T_fixed_box, size, confidence))
    return detections


def _class_name(class_id: str, label_names: Mapping[int, str]) -> str:
    if len(class_id) > _MAX_LABEL_CHARACTERS:
        raise HisError(
            ErrorCode.OVER_LIMIT,
            f"a class is longer than the limit of {_MAX_LABEL_CHARACTERS} characters",
        )
    if not class_id.isdecimal():
        return class_id
    if int(class_id) not in label_names:
        raise HisError(
            ErrorCode.BAD_REQUEST, f"the detection's class {class_id} has no name in label_names"
        )
    return label_names[int(class_id)]
