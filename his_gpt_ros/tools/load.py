"""A robot's worth of traffic: a turning depth camera, people, askers and malformed messages."""

from __future__ import annotations

import itertools
import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sensor_msgs.msg import PointCloud2
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from his_gpt_core.corpus.demo import demo_motion
from his_gpt_core.corpus.demo_camera import camera_pose, demo_view
from his_gpt_core.speed.subject import FACTUAL_QUESTIONS, OPEN_QUESTIONS
from his_gpt_core.world.errors import HisError
from his_gpt_ros import msg
from his_gpt_ros.client import HisClient
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import (
    cloud_message,
    point_messages,
    time_message,
    transform_message,
)
from his_gpt_ros.tools.checkup import Checkup
from his_gpt_ros.tools.processes import FIRST_MAP_S, FIRST_START_S, NodeProcesses

CLOUD_RATE_HZ = 10.0
POSE_RATE_HZ = 30.0
_MALFORMED_SHARE = 0.01  # Of the clouds, of the poses and of the questions.
_OPEN_SHARE = 0.05  # Of the questions.
_ASKERS = 4
_MEAN_PAUSE_S = 1.0  # Between one asker's questions.
_CAMERA_POSITION_M = (3.4, 2.6, 1.3)
_CLOUDS_PER_VIEW = 10
_IMAGE_HEIGHT = 480
_PERSON_X_OFFSETS_M = (0.0, -0.7, 0.45)  # Everyone makes the same walk, side by side.
_TRUNCATED_CLOUD_BYTES = 1000
_TOO_FEW_JOINTS = 7
_MM_PER_M = 1000
_QUESTIONS: dict[str, Sequence[str]] = {
    "factual": FACTUAL_QUESTIONS,
    "open": OPEN_QUESTIONS,
    "malformed": ("", " ", "why " * 100_000),
}


@dataclass(frozen=True)
class Outcome:
    """`kind` is factual, open or malformed. `error_code` is None where nothing came back."""

    kind: str
    error_code: int | None
    seconds: float


class Load:
    """Sends from threads of its own, and counts what it sent, until its `with` block ends."""

    def __init__(self, client: HisClient, views: int = 12, people: int = 3) -> None:
        """The camera turns through `views` headings in the demo room."""
        self.valid_poses = 0
        self.malformed_poses = 0
        self.clouds = 0
        self.outcomes: list[Outcome] = []
        self._people = people
        self._random = random.Random(0)
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._cameras = [
            camera_pose(_CAMERA_POSITION_M, 2 * np.pi * view / views) for view in range(views)
        ]
        self._views = [
            cloud_message(demo_view(T, seed=seed), Header(frame_id="camera"), height=_IMAGE_HEIGHT)
            for seed, T in enumerate(self._cameras)
        ]
        joints = demo_motion().joints
        self._joints = np.concatenate([joints, joints[::-1]])  # There and back, so that it loops.
        # Its own node, as on a robot: clouds would crowd small messages out of a shared transport.
        self._camera = HisClient()
        self._cloud_publisher = self._camera.node.create_publisher(
            PointCloud2, "points", qos.reliable(10)
        )
        self._pose_publisher = client.node.create_publisher(
            msg.SmplPose, "smpl_pose", qos.reliable(2000)
        )
        self._tf_publisher = client.node.create_publisher(TFMessage, "/tf", qos.reliable(100))

    def start_on(self, nodes: NodeProcesses, checkup: Checkup) -> None:
        """Start everything, each part as soon as the nodes are ready for it."""
        nodes.wait_until(
            lambda: self._is_heard() and checkup.is_ok("his_agent: models"),
            "the models to load",
            FIRST_START_S,
        )
        self._start(lambda: self._repeat(self._send_cloud, CLOUD_RATE_HZ))
        self.start_people()
        nodes.wait_until(lambda: checkup.is_ok("his_agent: scene"), "the first map", FIRST_MAP_S)
        for _ in range(_ASKERS):
            self._start(self._keep_asking)

    def start_people(self) -> None:
        self._start(lambda: self._repeat(self._send_poses, POSE_RATE_HZ))

    def __enter__(self) -> Load:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()
        self._camera.close()

    def _is_heard(self) -> bool:
        """Whether the scene node reads the clouds, and both nodes the poses."""
        return (
            self._cloud_publisher.get_subscription_count() >= 1
            and self._pose_publisher.get_subscription_count() >= 2
        )

    def _start(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _repeat(self, send: Callable[[int, float], None], rate_hz: float) -> None:
        start_s = time.monotonic()
        start_stamp_s = time.time()
        for index in itertools.count():
            is_stopped = self._stop.wait(start_s + index / rate_hz - time.monotonic())
            if is_stopped:
                return
            send(index, start_stamp_s + index / rate_hz)

    def _send_cloud(self, index: int, time_s: float) -> None:
        view = index // _CLOUDS_PER_VIEW % len(self._views)
        stamp = time_message(time_s)
        header = Header(stamp=stamp, frame_id="map")
        transform = transform_message(self._cameras[view], header, "camera")
        self._tf_publisher.publish(TFMessage(transforms=[transform]))
        cloud = self._views[view]
        cloud.header.stamp = stamp
        if self._random.random() < _MALFORMED_SHARE:
            cloud = _truncated(cloud)
        self._cloud_publisher.publish(cloud)
        self.clouds += 1

    def _send_poses(self, index: int, time_s: float) -> None:
        header = Header(stamp=time_message(time_s), frame_id="map")
        for person in range(self._people):
            joints = self._joints_of(person, index)
            if self._random.random() < _MALFORMED_SHARE:
                faults = [joints[:_TOO_FEW_JOINTS], joints * _MM_PER_M, joints * np.nan, joints[:0]]
                self._publish_pose(header, person, self._random.choice(faults))
                self.malformed_poses += 1
            self._publish_pose(header, person, joints)
            self.valid_poses += 1

    def _joints_of(self, person: int, index: int) -> np.ndarray:
        """People are spread evenly over the loop, each a little to one side."""
        head_start = person * len(self._joints) // self._people
        frame = (index + head_start) % len(self._joints)
        offset_m = _PERSON_X_OFFSETS_M[person % len(_PERSON_X_OFFSETS_M)]
        return self._joints[frame] + np.array([offset_m, 0, 0])

    def _publish_pose(self, header: Header, person: int, joints: np.ndarray) -> None:
        pose = msg.SmplPose(header=header, person_id=str(person), joints=point_messages(joints))
        self._pose_publisher.publish(pose)

    def _keep_asking(self) -> None:
        with HisClient() as client:
            while not self._stop.wait(self._random.uniform(0, 2 * _MEAN_PAUSE_S)):
                self.outcomes.append(self._ask_one(client))

    def _ask_one(self, client: HisClient) -> Outcome:
        draw = self._random.random()
        person = self._random.randrange(self._people)
        if draw < _MALFORMED_SHARE:
            kind = "malformed"
        elif draw < _MALFORMED_SHARE + _OPEN_SHARE:
            kind = "open"
        else:
            kind = "factual"
        question = self._random.choice(_QUESTIONS[kind])
        started_s = time.monotonic()
        try:
            error_code = client.ask(question, person_id=str(person)).error_code
        except HisError:
            error_code = None
        return Outcome(kind, error_code, time.monotonic() - started_s)


def _truncated(cloud: PointCloud2) -> PointCloud2:
    """A cloud whose data is far shorter than its layout says."""
    return PointCloud2(
        header=cloud.header,
        height=cloud.height,
        width=cloud.width,
        point_step=cloud.point_step,
        fields=cloud.fields,
        data=cloud.data[:_TRUNCATED_CLOUD_BYTES],
    )
