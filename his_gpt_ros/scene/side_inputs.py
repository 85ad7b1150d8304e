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
_LONGEST_LABEL = 100


class SideInput:
    """An optional topic. Each message waits for its transform, and the newest for as long as it takes."""

    def __init__(
        self,
        node: ManagedNode[SceneSettings],
        keeper: MapKeeper,
        message_type: type,
        topic: str,
        use: Callable[[Any, Transform], None],
    ) -> None:
        self._node = node
        self._keeper = keeper
        self._use = use
        self._health = InputHealth()
        self._waiting: deque[tuple[Message, float]] = deque(maxlen=30)
        self._refused: Message = None
        name = message_type.__name__
        self.monitor = InputMonitor(
            name, node.add_input(message_type, topic, self._receive, 5), self._health
        )

    def release(self) -> None:
        transforms, fixed_frame = self._node.poses.transforms, self._node.settings.fixed_frame
        newest = None
        while self._waiting:
            message, arrival_s = self._waiting[0]
            frame = frame_name(message.header.frame_id) or fixed_frame
            try:
                newest = (
                    message,
                    transforms.lookup(fixed_frame, frame, stamp_s(message.header) or None),
                )
            except HisError as error:
                if time.monotonic() < arrival_s + TRANSFORM_WAIT_S:
                    break
                if message is not self._refused:
                    self._refused = message
                    self._health.refuse(error)
                if len(self._waiting) == 1:
                    break
            self._waiting.popleft()
        if newest is not None:
            self._keeper.fuse_input(partial(self._use, *newest), self._health, may_skip=False)

    def _receive(self, message: Message) -> None:
        self._health.received += 1
        self._waiting.append((message, time.monotonic()))


def detections_of(
    message: Message, T_fixed_frame: Transform, label_names: Mapping[int, str]
) -> list[Detection]:
    """From a `vision_msgs/Detection3DArray`. A class that is a number is looked up in `label_names`."""
    if len(message.detections) > MAX_DETECTIONS:
        raise HisError(
            ErrorCode.OVER_LIMIT, f"more detections came at once than the limit of {MAX_DETECTIONS}"
        )
    detections = []
    for found in (found for found in message.detections if found.results):
        best = max(
            (result.hypothesis for result in found.results), key=lambda hypothesis: hypothesis.score
        )
        label, size = best.class_id.strip(), np.array(xyz(found.bbox.size))
        if len(label) > _LONGEST_LABEL:
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"a class is longer than the limit of {_LONGEST_LABEL} characters",
            )
        if label.isdecimal():
            if int(label) not in label_names:
                raise HisError(
                    ErrorCode.BAD_REQUEST,
                    f"the detection's class {label} has no name in label_names",
                )
            label = label_names[int(label)]
        if not (np.isfinite(size).all() and (size >= 0).all()):
            raise HisError(ErrorCode.BAD_REQUEST, f"the detection of {label!r} has the size {size}")
        if plain_label(label) != "person":
            confidence = (
                float(np.clip(np.nan_to_num(best.score), 0, 1)) or 1.0
            )  # an unset score is 0
            T_fixed_box = T_fixed_frame @ matrix_of_pose(found.bbox.center)
            detections.append(Detection(plain_label(label), T_fixed_box, size, confidence))
    return detections
