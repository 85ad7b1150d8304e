"""The core's values as ROS messages, and back."""

import array
import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion, TransformStamped, Vector3
from nav_msgs.msg import Path
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from his_gpt_core.sensors.cloud_fields import DATATYPES
from his_gpt_core.sensors.point_cloud import encode_cloud
from his_gpt_core.world.answer import Answer, Event, FloorPose, PersonState, PlanStep
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_ros import msg


def time_message(time_s: float) -> Time:
    seconds = math.floor(time_s)
    return Time(sec=seconds, nanosec=min(round((time_s - seconds) * 1e9), 999_999_999))


def byte_array(data: bytes) -> array.array:
    """The one type that a `uint8[]` field takes without checking each value."""
    return array.array("B", data)


def point_messages(points: np.ndarray) -> list[Point]:
    return [Point(x=x, y=y, z=z) for x, y, z in np.asarray(points, float).reshape(-1, 3).tolist()]


def pose_message(pose: FloorPose, z: float) -> Pose:
    turn = Quaternion(z=math.sin(pose.yaw_rad / 2), w=math.cos(pose.yaw_rad / 2))
    return Pose(position=Point(x=float(pose.x), y=float(pose.y), z=float(z)), orientation=turn)


def transform_message(T_parent_child: np.ndarray, header: Header, child: str) -> TransformStamped:
    from scipy.spatial.transform import Rotation

    message = TransformStamped(header=header, child_frame_id=child)
    translation, rotation = message.transform.translation, message.transform.rotation
    translation.x, translation.y, translation.z = T_parent_child[:3, 3].tolist()
    rotation.x, rotation.y, rotation.z, rotation.w = (
        Rotation.from_matrix(T_parent_child[:3, :3]).as_quat().tolist()
    )
    return message


def cloud_message(cloud: Cloud, header: Header, height: int = 1) -> PointCloud2:
    records = encode_cloud(cloud)
    codes = {name: code for code, name in DATATYPES.items()}
    return PointCloud2(
        header=header,
        height=height,
        width=len(records) // height,
        fields=[
            PointField(name=name, offset=entry[1], datatype=codes[entry[0].str[1:]], count=1)
            for name, entry in (records.dtype.fields or {}).items()
        ],
        point_step=records.itemsize,
        row_step=records.nbytes // height,
        data=byte_array(records.tobytes()),
        is_dense=bool(np.isfinite(cloud.points).all()),
    )


def path_message(
    route: Sequence[tuple[float, float]], goal: FloorPose | None, z: float, header: Header
) -> Path:
    """A pose at least every 5 cm, as Nav2's controllers expect, each heading along the route."""
    poses = []
    for (x, y), (next_x, next_y) in pairwise(route):
        heading = math.atan2(next_y - y, next_x - x)
        shares = np.linspace(
            0, 1, math.ceil(math.hypot(next_x - x, next_y - y) / 0.05), endpoint=False
        )
        poses += [
            FloorPose(x + share * (next_x - x), y + share * (next_y - y), heading)
            for share in shares
        ]
    if route:
        poses.append(
            FloorPose(*route[-1], goal.yaw_rad if goal else poses[-1].yaw_rad if poses else 0.0)
        )
    return Path(
        header=header,
        poses=[PoseStamped(header=header, pose=pose_message(pose, z)) for pose in poses],
    )


def answer_message(answer: Answer, floor_z: float, header: Header) -> msg.Answer:
    message = msg.Answer(
        header=header,
        text=answer.text,
        source=answer.source,
        person_id=answer.person_id,
        actor=answer.actor,
        last_seen=time_message(answer.last_seen_s or 0.0),
        needs_clarification=bool(answer.needs_clarification),
        object_ids=[int(object_id) for object_id in answer.object_ids],
        plan=[
            msg.PlanStep(action=step.action, object_id=int(step.object_id), text=step.text)
            for step in answer.plan
        ],
        route=path_message(answer.route, answer.goal, floor_z, header),
    )
    if answer.goal is not None:
        message.goal = PoseStamped(header=header, pose=pose_message(answer.goal, floor_z))
    return message


def answer_from_message(message: msg.Answer) -> Answer:
    return Answer(
        text=message.text,
        source=message.source,
        object_ids=tuple(message.object_ids),
        plan=tuple(PlanStep(step.action, step.object_id, step.text) for step in message.plan),
        route=tuple((pose.pose.position.x, pose.pose.position.y) for pose in message.route.poses),
        actor=message.actor,
        person_id=message.person_id,
        needs_clarification=message.needs_clarification,
    )


def person_message(state: PersonState, floor_z: float) -> msg.Person:
    return msg.Person(
        person_id=state.person_id,
        present=bool(state.present),
        last_seen=time_message(state.last_seen_s),
        pose=pose_message(state.pose, floor_z),
        joints=point_messages(state.joints),
        posture=state.posture,
        activities=list(state.activities),
        support_id=int(state.support_id),
        focus_id=int(state.focus_id),
        contact_ids=[int(object_id) for object_id in state.contact_ids],
    )


def event_message(event: Event, frame: str) -> msg.Event:
    header = Header(stamp=time_message(event.time_s), frame_id=frame)
    return msg.Event(
        header=header,
        kind=event.kind,
        person_id=event.person_id,
        object_id=int(event.object_id),
        text=event.text,
    )


def objects_message(scene: Scene, header: Header) -> msg.SceneObjects:
    objects = [_object_message(item) for item in scene.objects]
    return msg.SceneObjects(
        header=header, revision=int(scene.revision), floor_z=float(scene.floor_z), objects=objects
    )


def _object_message(item: SceneObject) -> msg.SceneObject:
    """With the upright box of least area, among headings three degrees apart."""
    offsets = item.points[:, :2] - item.centre[:2]
    yaws = np.radians(np.arange(-45, 45, 3))
    axes = np.array([[np.cos(yaws), np.sin(yaws)], [-np.sin(yaws), np.cos(yaws)]]).transpose(
        2, 0, 1
    )
    best = np.ptp(axes @ offsets[:: 1 + len(offsets) // 500].T, axis=2).prod(axis=1).argmin()
    along = axes[best] @ offsets.T
    x, y = item.centre[:2] + (along.min(axis=1) + along.max(axis=1)) / 2 @ axes[best]
    width, depth = np.ptp(along, axis=1).tolist()
    return msg.SceneObject(
        id=int(item.id),
        label=item.label,
        name=item.name,
        confidence=float(item.confidence),
        pose=pose_message(FloorPose(x, y, yaws[best]), item.bounds[:, 2].mean()),
        size=Vector3(x=width, y=depth, z=float(np.ptp(item.bounds[:, 2]))),
    )
