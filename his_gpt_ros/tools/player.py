"""The player: publishes a scene file and a motion file as a robot's sensors would."""

import time
from pathlib import Path

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header

from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.formats.motion.motion_file import read_motion
from his_gpt_core.formats.scenes.scene_file import read_cloud
from his_gpt_core.formats.stored import saved_map
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.motion import Motion
from his_gpt_ros import msg
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import cloud_message, point_messages, time_message
from his_gpt_ros.common.parameters import declare_settings, read_settings
from his_gpt_ros.common.settings import PlayerSettings

_HOLD_PERIOD_S = 0.1
_WAIT_FOR_BOTH_NODES_S = 45.0
_SETTLE_S = 0.5  # a subscriber learns of the match a little after its publisher does


class Player(Node):
    def __init__(self) -> None:
        super().__init__("his_player")
        declare_settings(self, PlayerSettings)
        self._settings = read_settings(self, PlayerSettings)
        self._cloud, self._motion = read_files(self._settings)
        self._first_heard_s: dict[int, float] = {}
        self._origin_s: float | None = None
        self._next_frame, self._last_sent_s = 0, 0.0

    def start(self) -> None:
        if self._cloud is not None:
            labels = self._cloud.labels
            names = msg.LabelNames(
                values=[int(value) for value in labels], names=list(labels.values())
            )
            header = Header(
                stamp=self.get_clock().now().to_msg(), frame_id=self._settings.fixed_frame
            )
            self.create_publisher(msg.LabelNames, "label_names", qos.latched()).publish(names)
            self.create_publisher(PointCloud2, "points", qos.latched()).publish(
                cloud_message(self._cloud, header)
            )
        if self._motion is not None:
            self._poses = self.create_publisher(msg.SmplPose, "smpl_pose", qos.reliable(500))
            self.create_timer(1 / 30, self._play)

    def stop(self) -> None:
        """There is nothing to save."""

    def _play(self) -> None:
        motion, now_s = self._motion, self.get_clock().now().nanoseconds * 1e-9
        assert motion is not None
        if self._origin_s is None:
            if not self._has_audience():
                return
            self._origin_s = now_s - motion.start_s
            self.get_logger().info(f"playing {motion.end_s - motion.start_s:.1f} s of motion")
        while (
            self._next_frame < len(motion)
            and self._origin_s + motion.times[self._next_frame] <= now_s
        ):
            self._send(
                motion.joints[self._next_frame], self._origin_s + motion.times[self._next_frame]
            )
            self._next_frame += 1
        if self._next_frame == len(motion) and now_s > self._last_sent_s + _HOLD_PERIOD_S:
            if self._settings.at_end == "hold":
                self._send(motion.joints[-1], now_s)
            elif self._settings.at_end == "loop":
                self._origin_s, self._next_frame = now_s - motion.start_s, 0

    def _has_audience(self) -> bool:
        """Both nodes, or else any subscriber that has waited a while, so that the first frames are not lost."""
        now_s = time.monotonic()
        for count in range(1, self._poses.get_subscription_count() + 1):
            self._first_heard_s.setdefault(count, now_s)
        waits = {1: _WAIT_FOR_BOTH_NODES_S, 2: _SETTLE_S}
        return any(
            now_s > self._first_heard_s.get(count, now_s) + wait_s
            for count, wait_s in waits.items()
        )

    def _send(self, joints: np.ndarray, time_s: float) -> None:
        if np.isfinite(joints).any():
            header = Header(stamp=time_message(time_s), frame_id=self._settings.fixed_frame)
            person_id = self._settings.person_id
            self._poses.publish(
                msg.SmplPose(header=header, person_id=person_id, joints=point_messages(joints))
            )
        self._last_sent_s = time_s


def read_files(settings: PlayerSettings) -> tuple[Cloud | None, Motion | None]:
    cloud = motion = None
    if not (settings.scene or settings.motion):
        cloud, motion = demo_scene().to_cloud(), demo_motion()
    if settings.scene:
        path = Path(settings.scene).expanduser()
        is_map = path.suffix == saved_map.SUFFIX
        cloud = (
            saved_map.load_scene(path).to_cloud()
            if is_map
            else read_cloud(path, settings.up, settings.unit)
        )
    if settings.motion:
        motion = read_motion(
            Path(settings.motion).expanduser(), settings.fps or None, settings.up, settings.unit
        )
    return cloud, motion and motion.between(settings.start_s or None, settings.end_s or None)
