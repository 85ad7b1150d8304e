import os
from importlib.util import find_spec

import pytest

from his_gpt_ros.tools.processes import NodeProcesses

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # check the types of fields, as Humble always does

if find_spec("rclpy") is None or find_spec("his_gpt_ros.msg") is None:
    collect_ignore_glob = ["test_*.py", "*/test_*.py"]


@pytest.fixture(scope="session")
def running():
    """In a namespace and with a remapped topic, so that every test also shows that those work."""
    from ros.robot import PATIENCE_S, Robot

    from his_gpt_ros.client import HisClient

    arguments = ["-r", "__ns:=/home", "-r", "points:=camera/points"]
    with NodeProcesses(arguments) as nodes, HisClient("home", PATIENCE_S) as client:
        nodes.start("scene_node", refresh_period_s=0.3)
        nodes.start("agent_node", mode="facts")
        yield Robot(nodes, client)


@pytest.fixture
def robot(running):
    return running.reset()


@pytest.fixture
def seated(robot):
    """The demo room, whose person has just sat down on the sofa."""
    from his_gpt_core.corpus.demo import demo_motion, demo_scene

    robot.show(demo_scene())
    robot.play(demo_motion())
    return robot
