"""A robot's worth of traffic: a turning depth camera, people, askers, and a share of malformed messages."""

from __future__ import annotations

import itertools
import random
import threading
import time
from collections.abc import Callable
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
from his_gpt_ros.tools.processes import FIRST_START_S, NodeProcesses

CLOUD_RATE_HZ, POSE_RATE_HZ = 10.0, 30.0
_MALFORMED_SHARE, _OPEN_SHARE, _THINKING_S = 0.01, 0.05, 1.0
_CLOUDS_A_VIEW, _ASKERS = 10, 4
_SIDE_BY_SIDE_M = (0.0, -0.7, 0.45)


@dataclass(frozen=True)
class Outcome:
    """`kind` is factual, open or malformed. `error_code` is None where nothing came back."""

    kind: str
    error_code: int | None
    seconds: float


class Load:
    def __init__(self, client: HisClient, views: int = 12, people: int = 3) -> None:
        self.valid_poses = self.malformed_poses = self.clouds = 0
        self.outcomes: list[Outcome] = []
        self._people = people
        self._random = random.Random(0)
        self._stop = threading.Event()
        self._threads: list[threading.Thread] = []
        self._cameras = [
            camera_pose((3.4, 2.6, 1.3), 2 * np.pi * view / views) for view in range(views)
        ]
        self._views = [
            cloud_message(demo_view(T, seed=seed), Header(frame_id="camera"), height=480)
            for seed, T in enumerate(self._cameras)
        ]
        joints = demo_motion().joints
        self._joints = np.concatenate([joints, joints[::-1]])
        # A node of its own, as on a robot: clouds would crowd small messages out of a shared transport.
        self._camera = HisClient()
        self._cloud_publisher = self._camera.node.create_publisher(
            PointCloud2, "points", qos.reliable(10)
        )
        self._pose_publisher = client.node.create_publisher(
            msg.SmplPose, "smpl_pose", qos.reliable(2000)
        )
        self._tf_publisher = client.node.create_publisher(TFMessage, "/tf", qos.reliable(100))

    def start_on(self, nodes: NodeProcesses, checkup: Checkup) -> None:
        """Everything, each part as soon as the nodes are ready for it."""
        nodes.wait_until(
            lambda: self._is_heard() and checkup.is_ok("his_agent: models"),
            "the models to load",
            FIRST_START_S,
        )
        self._start(lambda: self._repeat(self._send_cloud, CLOUD_RATE_HZ))
        self.start_people()
        nodes.wait_until(lambda: checkup.is_ok("his_agent: scene"), "the first map", 180)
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
        return (
            self._cloud_publisher.get_subscription_count() >= 1
            and self._pose_publisher.get_subscription_count() >= 2
        )

    def _start(self, work: Callable[[], None]) -> None:
        self._threads.append(threading.Thread(target=work, daemon=True))
        self._threads[-1].start()

    def _repeat(self, send: Callable[[int, float], None], rate_hz: float) -> None:
        start_s, start_stamp_s = time.monotonic(), time.time()
        for index in itertools.count():
            if self._stop.wait(start_s + index / rate_hz - time.monotonic()):
                return
            send(index, start_stamp_s + index / rate_hz)

    def _send_cloud(self, index: int, time_s: float) -> None:
        view, stamp = index // _CLOUDS_A_VIEW % len(self._views), time_message(time_s)
        transform = transform_message(
            self._cameras[view], Header(stamp=stamp, frame_id="map"), "camera"
        )
        self._tf_publisher.publish(TFMessage(transforms=[transform]))
        cloud = self._views[view]
        cloud.header.stamp = stamp
        if self._random.random() < _MALFORMED_SHARE:
            layout = {
                "header": cloud.header,
                "height": 480,
                "width": 640,
                "point_step": cloud.point_step,
            }
            cloud = PointCloud2(**layout, fields=cloud.fields, data=cloud.data[:1000])
        self._cloud_publisher.publish(cloud)
        self.clouds += 1

    def _send_poses(self, index: int, time_s: float) -> None:
        header = Header(stamp=time_message(time_s), frame_id="map")
        for person in range(self._people):
            offset = np.array([_SIDE_BY_SIDE_M[person % len(_SIDE_BY_SIDE_M)], 0, 0])
            joints = (
                self._joints[
                    (index + person * len(self._joints) // self._people) % len(self._joints)
                ]
                + offset
            )
            if self._random.random() < _MALFORMED_SHARE:
                broken = self._random.choice(
                    [joints[:7], joints * 1000, joints * np.nan, joints[:0]]
                )
                self._pose_publisher.publish(
                    msg.SmplPose(
                        header=header, person_id=str(person), joints=point_messages(broken)
                    )
                )
                self.malformed_poses += 1
            self._pose_publisher.publish(
                msg.SmplPose(header=header, person_id=str(person), joints=point_messages(joints))
            )
            self.valid_poses += 1

    def _keep_asking(self) -> None:
        with HisClient() as client:
            while not self._stop.wait(self._random.uniform(0, 2 * _THINKING_S)):
                draw, person = self._random.random(), str(self._random.randrange(self._people))
                if draw < _MALFORMED_SHARE:
                    kind, question = "malformed", self._random.choice(["", " ", "why " * 100_000])
                elif draw < _MALFORMED_SHARE + _OPEN_SHARE:
                    kind, question = "open", self._random.choice(OPEN_QUESTIONS)
                else:
                    kind, question = "factual", self._random.choice(FACTUAL_QUESTIONS)
                started_s = time.monotonic()
                try:
                    error_code = client.ask(question, person_id=person).error_code
                except HisError:
                    error_code = None
                self.outcomes.append(Outcome(kind, error_code, time.monotonic() - started_s))
