"""From pose messages and tf to joints in the fixed frame, in order of arrival."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from his_gpt_core.formats.motion.checks import METRES_PER_UNIT, to_z_up
from his_gpt_core.sensors import ros4hri
from his_gpt_core.sensors.body_pose import ExactJoints, Joints, UprightCheck, decode_pose
from his_gpt_core.sensors.frames import Conventions, FrameJump, Placer
from his_gpt_core.sensors.health import InputHealth
from his_gpt_core.sensors.messages import Message, frame_name, stamp_s
from his_gpt_core.sensors.stream_clock import StreamClock
from his_gpt_core.sensors.transforms import TransformBuffer
from his_gpt_core.world.errors import ErrorCode, HisError

TRANSFORM_WAIT_S = (
    4.0  # longer than the three seconds after which Fast DDS sends a lost message again
)
_MAX_WAITING = 1000


@dataclass(frozen=True, eq=False)
class Pose:
    person_id: str
    time_s: float
    joints: Joints
    frame: str
    is_stamped: bool = True


@dataclass(frozen=True)
class TimeJump:
    """Time went back, as when a bag loops."""


class PoseFeed:
    """Add messages, then `release` them. A bad message is counted in `health`, and changes nothing else.

    `now_s` is always on the receiver's clock.
    """

    def __init__(
        self, conventions: Conventions, exact_joints: ExactJoints | None = None, hri: bool = True
    ) -> None:
        self.transforms = TransformBuffer(conventions.odom_frame)
        self.clock: StreamClock[Pose] = StreamClock()
        self.health, self.transform_health = InputHealth(), InputHealth()
        self.upright = UprightCheck()
        self._conventions, self._exact_joints, self._hri = conventions, exact_joints, hri
        self._placer = Placer(self.transforms, conventions.fixed_frame)
        self._waiting: list[tuple[Pose, float]] = []
        self._time_jumped = False

    def add_pose(self, message: Message, now_s: float) -> None:
        self.health.received += 1
        with self.health.counting_refusals():
            joints = decode_pose(
                message, METRES_PER_UNIT[self._conventions.pose_unit], self._exact_joints
            )
            joints = to_z_up(joints, self._conventions.pose_up)
            time_s, frame = stamp_s(message.header), frame_name(message.header.frame_id)
            self._admit(
                Pose(message.person_id, time_s or now_s, joints, frame, is_stamped=time_s != 0),
                now_s,
            )

    def add_transforms(self, message: Message, is_static: bool, now_s: float) -> None:
        """A `tf2_msgs/TFMessage`. A ROS4HRI body's root frame also counts as a pose."""
        for transform in message.transforms:
            self.transform_health.received += 1
            with self.transform_health.counting_refusals():
                self.transforms.add(transform, is_static)
        for transform in message.transforms if self._hri and not is_static else ():
            frame = frame_name(transform.child_frame_id)
            if name := ros4hri.body_id(frame, self.transforms):
                self.health.received += 1
                with self.health.counting_refusals():
                    joints = ros4hri.body_joints(name, self.transforms)
                    self._admit(Pose(name, stamp_s(transform.header), joints, frame), now_s)

    def release(self, now_s: float) -> Iterator[Pose | FrameJump | TimeJump]:
        """The poses whose transforms have come, each after any jump that precedes it."""
        if self._time_jumped:
            self._time_jumped = False
            yield TimeJump()
        waiting, self._waiting = self._waiting, []
        unplaced: dict[str, list[tuple[Pose, float, HisError]]] = {}
        for pose, arrival_s in waiting:
            try:
                T, jump = self._placer.place(pose.frame, pose.time_s if pose.is_stamped else None)
            except HisError as error:
                if abs(now_s - arrival_s) > TRANSFORM_WAIT_S or len(waiting) > _MAX_WAITING:
                    self.health.refuse(error)
                else:
                    unplaced.setdefault(pose.person_id, []).append((pose, arrival_s, error))
                continue
            for _, _, cause in unplaced.pop(
                pose.person_id, []
            ):  # overtaken, so it would come out of order
                self.health.refuse(cause)
            if jump is not None:
                yield jump
            placed = replace(
                pose,
                joints=pose.joints @ T[:3, :3].T + T[:3, 3],
                frame=self._conventions.fixed_frame,
            )
            self.upright.add(placed.joints)
            self.health.used += 1
            yield placed
        self._waiting = [
            (pose, arrival_s) for entries in unplaced.values() for pose, arrival_s, _ in entries
        ]

    def _admit(self, pose: Pose, now_s: float) -> None:
        strays = self.clock.stray_stamps
        poses, time_jumped = self.clock.admit(pose.person_id, pose.time_s, now_s, pose)
        for _ in range(self.clock.stray_stamps - strays):
            self.health.refuse(
                HisError(ErrorCode.BAD_POSE, "a pose's stamp is far out of step with the others")
            )
        if time_jumped:
            self.health.skipped += len(self._waiting)
            self._waiting, self._time_jumped = [], True
        if poses:
            self.health.stamp_age_s = now_s - pose.time_s
        self._waiting += [(admitted, now_s) for admitted in poses]
