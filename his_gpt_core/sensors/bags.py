"""The messages of a rosbag2 recording, MCAP or SQLite, with no ROS installed."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from his_gpt_core.sensors.frames import Conventions
from his_gpt_core.sensors.messages import Message
from his_gpt_core.world.errors import ErrorCode, HisError

CLOUD, TRANSFORMS = "sensor_msgs/msg/PointCloud2", "tf2_msgs/msg/TFMessage"
POSE, LABEL_NAMES, SNAPSHOT = (
    f"his_gpt_ros/msg/{name}" for name in ("SmplPose", "LabelNames", "SceneSnapshot")
)
# Bags from Humble do not carry their types' definitions. A test keeps these the same as msg/.
DEFINITIONS = {
    POSE: "std_msgs/Header header;string person_id;string body_model;float64[] transl;float64[] global_orient;"
    "float64[] body_pose;float64[] betas;geometry_msgs/Point[] joints;string[] joint_names;float64[] confidences",
    LABEL_NAMES: "int32[] values;string[] names",
    SNAPSHOT: "std_msgs/Header header;uint8[] data",
}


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
class Record:
    """`time_s` is when it was recorded, and `elapsed_s` the same since the bag's start."""

    type_name: str
    topic: str
    time_s: float
    elapsed_s: float
    message: Message


def type_store() -> Any:
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)
    for name, fields in DEFINITIONS.items():
        store.register(
            get_types_from_msg(
                f"{fields};diagnostic_msgs/KeyValue[] extras".replace(";", "\n"), name
            )
        )
    return store


def read_bag(path: Path | str, options: BagOptions, end_s: float | None = None) -> Iterator[Record]:
    """In the order recorded, up to `end_s` after the start. `path` is the bag's folder, or one .mcap or .db3 file."""
    from rosbags.rosbag2 import Reader

    path = Path(path)
    path.stat()
    store = type_store()
    try:
        with Reader(path.parent if path.name == "metadata.yaml" else path) as reader:
            if end_s is not None and not 0 <= end_s <= reader.duration * 1e-9 + 1:
                raise HisError(
                    ErrorCode.BAD_REQUEST,
                    f"{path} runs from 0 to {reader.duration * 1e-9:.1f} s, so it has no {end_s:g} s",
                )
            stop = None if end_s is None else reader.start_time + round(end_s * 1e9) + 1
            for connection, nanoseconds, data in reader.messages(
                _chosen(reader.connections, options, path), stop=stop
            ):
                message = store.deserialize_cdr(data, connection.msgtype)
                elapsed_s = (nanoseconds - reader.start_time) * 1e-9
                yield Record(
                    connection.msgtype, connection.topic, nanoseconds * 1e-9, elapsed_s, message
                )
    except HisError:
        raise
    except Exception as error:  # each storage and compression has errors of its own
        raise HisError(
            ErrorCode.BAD_FILE, f"{path} is damaged, or is not a rosbag2 recording: {error}"
        ) from error


def _chosen(connections: list[Any], options: BagOptions, path: Path) -> list[Any]:
    def topics(type_name: str, wanted: str, option: str) -> set[str]:
        found = {connection.topic for connection in connections if connection.msgtype == type_name}
        if wanted and f"/{wanted.lstrip('/')}" not in found:
            choices = ", ".join(sorted(found)) or "none"
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"{path} has no {type_name} on {option} {wanted}; it has: {choices}",
            )
        return {f"/{wanted.lstrip('/')}"} if wanted else found

    clouds = topics(CLOUD, options.cloud_topic, "cloud-topic")
    if len(clouds) > 1:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            f"{path} has clouds on {', '.join(sorted(clouds))}: choose a cloud-topic",
        )
    wanted = clouds | topics(POSE, options.pose_topic, "pose-topic")
    others = (TRANSFORMS, LABEL_NAMES) if clouds else (TRANSFORMS, SNAPSHOT)
    chosen = [
        connection
        for connection in connections
        if connection.topic in wanted or connection.msgtype in others
    ]
    if not chosen:
        raise HisError(ErrorCode.BAD_FILE, f"{path} holds no point clouds, poses or transforms")
    return chosen
