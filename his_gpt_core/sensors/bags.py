"""The messages of a rosbag2 recording, MCAP or SQLite, with no ROS installed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from his_gpt_core.sensors.frames import Conventions
from his_gpt_core.sensors.messages import NANOSECOND_S, Message
from his_gpt_core.world.errors import ErrorCode, HisError

CLOUD = "sensor_msgs/msg/PointCloud2"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
POSE = "his_gpt_ros/msg/SmplPose"
LABEL_NAMES = "his_gpt_ros/msg/LabelNames"
SNAPSHOT = "his_gpt_ros/msg/SceneSnapshot"
# Bags from Humble do not carry their types' definitions. A test keeps these the same as msg/.
DEFINITIONS = {
    POSE: (
        "std_msgs/Header header;string person_id;string body_model;"
        "float64[] transl;float64[] global_orient;float64[] body_pose;float64[] betas;"
        "geometry_msgs/Point[] joints;string[] joint_names;float64[] confidences"
    ),
    LABEL_NAMES: "int32[] values;string[] names",
    SNAPSHOT: "std_msgs/Header header;uint8[] data",
}
_LAST_FIELD = "diagnostic_msgs/KeyValue[] extras"  # Each of those types ends with it.
_NANOSECONDS_PER_S = 1e9
_END_TOLERANCE_S = 1  # An end this far beyond the bag's own is accepted.


@dataclass(frozen=True)
class BagOptions(Conventions):
    """How to read a bag."""

    cloud_topic: str = ""
    """Needed only where the bag has several."""
    pose_topic: str = ""
    """By default, every SmplPose topic."""
    label_names: tuple[str, ...] = ()
    """The names of the values 0, 1, 2... of a cloud's label or instance field."""


@dataclass(frozen=True)
class BagMessage:
    """One message. `time_s` is when it was recorded, and `elapsed_s` counts from the start."""

    type_name: str
    topic: str
    time_s: float
    elapsed_s: float
    message: Message


def type_store() -> Any:
    """A `rosbags` type store with ROS's message types and this package's."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in DEFINITIONS.items():
        definition = "\n".join([*fields.split(";"), _LAST_FIELD])
        store.register(get_types_from_msg(definition, name))
    return store


def read_bag(
    path: Path | str, options: BagOptions, end_s: float | None = None
) -> Iterator[BagMessage]:
    """The messages that the agent uses, in the order recorded.

    Args:
        path: The bag's folder, or one .mcap or .db3 file.
        options: Which topics to read.
        end_s: Where to stop, counted from the bag's start.
    """
    from rosbags.rosbag2 import Reader

    path = Path(path)
    path.stat()  # A missing bag is reported as missing, not as damaged.
    store = type_store()
    try:
        with Reader(path.parent if path.name == "metadata.yaml" else path) as reader:
            stop_ns = None if end_s is None else _stop_ns(reader, end_s, path)
            connections = _chosen_connections(reader.connections, options, path)
            for connection, time_ns, data in reader.messages(connections, stop=stop_ns):
                yield BagMessage(
                    type_name=connection.msgtype,
                    topic=connection.topic,
                    time_s=time_ns * NANOSECOND_S,
                    elapsed_s=(time_ns - reader.start_time) * NANOSECOND_S,
                    message=store.deserialize_cdr(data, connection.msgtype),
                )
    except HisError:
        raise
    except Exception as error:  # Each storage and compression has errors of its own.
        raise HisError(
            ErrorCode.BAD_FILE, f"{path} is damaged, or is not a rosbag2 recording: {error}"
        ) from error


def _stop_ns(reader: Any, end_s: float, path: Path) -> int:
    """The first time that is not to be read."""
    duration_s = reader.duration * NANOSECOND_S
    if not 0 <= end_s <= duration_s + _END_TOLERANCE_S:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"{path} runs from 0 to {duration_s:.1f} s, so it has no {end_s:g} s",
        )
    return reader.start_time + round(end_s * _NANOSECONDS_PER_S) + 1


def _chosen_connections(connections: list[Any], options: BagOptions, path: Path) -> list[Any]:
    """Transforms, poses, and one source of the scene: a cloud topic, or else snapshots."""
    cloud_topics = _topics(connections, CLOUD, options.cloud_topic, "cloud-topic", path)
    if len(cloud_topics) > 1:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"{path} has clouds on {', '.join(sorted(cloud_topics))}: choose a cloud-topic",
        )
    topics = cloud_topics | _topics(connections, POSE, options.pose_topic, "pose-topic", path)
    types = (TRANSFORMS, LABEL_NAMES) if cloud_topics else (TRANSFORMS, SNAPSHOT)
    chosen = [each for each in connections if each.topic in topics or each.msgtype in types]
    if not chosen:
        raise HisError(ErrorCode.BAD_FILE, f"{path} holds no point clouds, poses or transforms")
    return chosen


def _topics(
    connections: list[Any], type_name: str, wanted: str, option: str, path: Path
) -> set[str]:
    """The `wanted` topic, or else all of this type. `option` and `path` are for the message."""
    found = {connection.topic for connection in connections if connection.msgtype == type_name}
    if not wanted:
        return found
    topic = f"/{wanted.lstrip('/')}"
    if topic not in found:
        choices = ", ".join(sorted(found)) or "none"
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"{path} has no {type_name} on {option} {wanted}; it has: {choices}",
        )
    return {topic}
