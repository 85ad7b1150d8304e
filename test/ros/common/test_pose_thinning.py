import os
import time

import numpy as np
import pytest
from rclpy.serialization import serialize_message
from ros.robot import PATIENCE_S, Robot, header

from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.world.motion import Motion
from his_gpt_ros import msg
from his_gpt_ros.client import HisClient
from his_gpt_ros.common import qos
from his_gpt_ros.common.conversions import point_messages
from his_gpt_ros.common.pose_thinning import Arrival, PoseThinner
from his_gpt_ros.tools.processes import NodeProcesses

START_S = 1000.0
POSES = "his_agent: poses"


def arrival(stamp_s, person_id="", frame="map", time_s=START_S):
    pose = msg.SmplPose(header=header(frame, stamp_s), person_id=person_id)
    return Arrival(serialize_message(pose), time_s)


def kept(arrivals):
    return sum(map(PoseThinner().keeps, arrivals))


def stamps(rate_hz, seconds=2):
    return START_S + np.arange(rate_hz * seconds) / rate_hz


@pytest.mark.parametrize("frame", ["", "a", "map", "odom", "camera_link"])
def test_each_person_at_60_hz_with_jitter_loses_nothing(frame):
    jittered = stamps(60) + np.random.default_rng(0).uniform(-0.02, 0.02, 120)
    arrivals = [arrival(stamp_s, person, frame) for stamp_s in jittered for person in "abc"]
    assert kept(arrivals) == len(arrivals)


def test_500_hz_is_thinned_and_its_last_pose_still_comes():
    thinner = PoseThinner()
    arrivals = [arrival(stamp_s) for stamp_s in stamps(500)]
    used = sum(map(thinner.keeps, arrivals))
    assert 120 <= used <= 140
    assert list(thinner.last_poses(START_S)) == []
    assert list(thinner.last_poses(START_S + 1)) == arrivals[-1:]
    assert used + 1 + thinner.skipped == len(arrivals)


def test_poses_with_no_stamp_are_thinned_by_their_arrival():
    assert kept(arrival(0, time_s=time_s) for time_s in stamps(30)) == 60
    assert kept(arrival(0, time_s=time_s) for time_s in stamps(500)) <= 140


def test_a_crowd_shares_one_budget():
    crowd = [arrival(stamp_s, str(person)) for stamp_s in stamps(60) for person in range(16)]
    assert 16 * 32 <= kept(crowd) <= 16 * 42


@pytest.mark.parametrize("jump_s", [-500, 0.9, 1e6])
def test_a_stray_stamp_costs_no_other_pose(jump_s):
    times = stamps(30)
    times[10] += jump_s
    assert kept(map(arrival, times)) == len(times)


def test_what_cannot_be_read_is_left_to_the_decoder():
    assert kept(Arrival(data, START_S) for data in (b"", b"\0\1\0\0" + b"\xff" * 12)) == 2


def test_the_node_decodes_few_of_500_poses_a_second(robot):
    robot.show(demo_scene())
    times = np.arange(1000) / 500
    robot.play(Motion(demo_motion().joints[np.zeros(1000, int)], times))
    robot.wait(lambda: robot.count(POSES, "received") == 1000)
    assert robot.count(POSES, "used") <= 140
    assert robot.count(POSES, "used") + robot.count(POSES, "skipped") == 1000


# As on a slow computer: the agent's imports last until a file is deleted.
SLOW_IMPORT = """
import os, sys, time
def hold(event, arguments):
    while event == "import" and arguments[0] == "his_gpt_core.agent" and os.path.exists(__file__):
        time.sleep(0.05)
sys.addaudithook(hold)
"""


@pytest.mark.slow
def test_poses_that_are_sent_while_the_agent_starts_are_used(tmp_path, monkeypatch):
    gate = tmp_path / "sitecustomize.py"
    gate.write_text(SLOW_IMPORT)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    arguments = ["-r", "__ns:=/starting"]
    with NodeProcesses(arguments) as nodes, HisClient("starting", PATIENCE_S) as client:
        robot = Robot(nodes, client)
        poses = robot.publisher(msg.SmplPose, "smpl_pose", qos.reliable(100), readers=0)
        nodes.start("agent_node", mode="facts")
        robot.wait(poses.get_subscription_count)
        for index, joints in enumerate(demo_motion().joints[:60]):
            stamp = header(time_s=time.time() - 2 + index / 30)
            poses.publish(msg.SmplPose(header=stamp, joints=point_messages(joints)))
        assert "/starting/his_qa" not in dict(client.node.get_service_names_and_types())
        gate.unlink()
        robot.wait(lambda: robot.count(POSES, "used") == 60)
