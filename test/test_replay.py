import numpy as np
import pytest
from rosbags.rosbag2 import StoragePlugin, Writer
from scipy.spatial.transform import Rotation
from sensors.plain_messages import moved, rigid

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.replay import replay_bag
from his_gpt_core.sensors import bags
from his_gpt_core.sensors.point_cloud import encode_cloud
from his_gpt_core.world.errors import HisError

pytestmark = pytest.mark.slow

START_S = 1_700_000_000
T_MAP_CAMERA = rigid((3, 4, 1.5), (-100, 0, 170))


def write_bag(path, plugin, cloud_topics=("/points",), plays=((0, 14, 0, 0),)):
    """The demo: its room as one cloud, and its person at 10 Hz in a camera's frame.

    Each of `plays` is a start and an end in the motion, and what is added to those times to give
    the stamps, and the times in the bag.
    """
    store = bags.type_store()

    def make(name, *values):
        return store.types[name.replace("/", "/msg/") if name.count("/") == 1 else name](*values)

    def header(frame, time_s):
        return make(
            "std_msgs/Header",
            make("builtin_interfaces/Time", START_S + int(time_s), round(time_s % 1 * 1e9)),
            frame,
        )

    cloud = demo_scene().to_cloud()
    records = encode_cloud(cloud)
    fields = [
        make("sensor_msgs/PointField", name, 4 * i, 5 if i == 4 else 7, 1)
        for i, name in enumerate(records.dtype.names)
    ]
    points = make(
        bags.CLOUD,
        header("map", 0),
        1,
        len(cloud),
        fields,
        False,
        20,
        records.nbytes,
        records.view(np.uint8),
        True,
    )
    rotation = make(
        "geometry_msgs/Quaternion", *Rotation.from_matrix(T_MAP_CAMERA[:3, :3]).as_quat()
    )
    placed = make(
        "geometry_msgs/Transform", make("geometry_msgs/Vector3", *T_MAP_CAMERA[:3, 3]), rotation
    )
    messages = [
        (
            "/tf_static",
            0,
            make(
                bags.TRANSFORMS,
                [make("geometry_msgs/TransformStamped", header("map", 0), "camera", placed)],
            ),
        ),
        (
            "/label_names",
            0,
            make(
                bags.LABEL_NAMES,
                np.array(list(cloud.labels), np.int32),
                list(cloud.labels.values()),
                [],
            ),
        ),
        *((topic, 0, points) for topic in cloud_topics),
    ]
    motion, none = demo_motion(), np.empty(0)
    in_camera = moved(np.linalg.inv(T_MAP_CAMERA), motion.joints[::3])
    played = [
        (joints, time_s + to_stamp_s, time_s + to_bag_s)
        for start_s, end_s, to_stamp_s, to_bag_s in plays
        for joints, time_s in zip(in_camera, motion.times[::3], strict=True)
        if start_s <= time_s <= end_s
    ]
    for joints, stamp_s, time_s in played:
        joints = [make("geometry_msgs/Point", *joint) for joint in joints]
        pose = make(
            bags.POSE,
            header("camera", stamp_s),
            "ann",
            "",
            none,
            none,
            none,
            none,
            joints,
            [],
            none,
            [],
        )
        messages.append(("/smpl_pose", time_s, pose))
    with Writer(path, version=9, storage_plugin=plugin) as writer:
        connections = {}
        for topic, time_s, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(
                    topic, message.__msgtype__, typestore=store
                )
            data = store.serialize_cdr(message, message.__msgtype__)
            writer.write(connections[topic], START_S * 10**9 + round(time_s * 1e9), data)
    return path


def replayed(path, **options):
    agent = Agent(AgentConfig(mode="facts"))
    return agent, replay_bag(agent, path, **options)


@pytest.mark.parametrize("plugin", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
def test_any_moment_of_a_bag_is_seen_as_it_was(tmp_path, plugin):
    path = write_bag(tmp_path / "bag", plugin)
    agent, now_s = replayed(path)
    assert agent.situation("ann").support.label == "sofa" and now_s == pytest.approx(
        START_S + 14, abs=0.01
    )
    (storage,) = (file for file in path.iterdir() if file.suffix != ".yaml")
    agent, now_s = replayed(storage, start_s=5.0, end_s=7.0)
    situation = agent.situation()
    assert situation.posture.activity == "walk"
    assert (situation.motion.start_s - START_S, situation.motion.end_s - START_S) == pytest.approx(
        (5, 7), abs=0.11
    )


def test_an_early_visit_is_remembered_with_its_seat(tmp_path):
    path = write_bag(tmp_path / "bag", StoragePlugin.MCAP, plays=[(9, 14, -9, -9), (0, 3, 10, 10)])
    agent, now_s = replayed(path)
    assert agent.query('ever(doing("sit", objects("sofa")))', now_s=now_s).value is True
    assert agent.query('now(doing("sit"))', now_s=now_s).value is False


def test_a_bag_that_loops_starts_afresh(tmp_path):
    path = write_bag(tmp_path / "bag", StoragePlugin.MCAP, plays=[(0, 14, 0, 0), (0, 4, 0, 14.1)])
    agent, now_s = replayed(path)
    assert now_s == pytest.approx(START_S + 4, abs=0.11)
    assert agent.query('ever(doing("sit"))', now_s=now_s).value is False


def test_a_refusal_names_the_cause(tmp_path):
    path = write_bag(tmp_path / "bag", StoragePlugin.MCAP, ("/front", "/back"))
    for options, cause in (
        ({}, "/back, /front"),
        ({"options": bags.BagOptions(cloud_topic="side")}, "it has: /back, /front"),
        ({"options": bags.BagOptions(cloud_topic="front"), "end_s": 99}, r"0 to 14\.0 s"),
        (
            {"options": bags.BagOptions(cloud_topic="front", fixed_frame="world")},
            "no transform from 'map' to 'world'",
        ),
    ):
        with pytest.raises(HisError, match=cause):
            replayed(path, **options)
    (storage,) = path.glob("*.mcap")
    storage.write_bytes(storage.read_bytes()[:5000])
    with pytest.raises(HisError, match="damaged"):
        replayed(path)
