"""Every name, argument and default that a release offered is still offered."""

from importlib.util import find_spec

import pytest
from compatibility import ros_surface
from compatibility.command_surface import describe_command
from compatibility.python_surface import describe_name
from compatibility.snapshots import losses, recorded

HAS_ROS = bool(find_spec("rclpy") and find_spec("his_gpt_ros.msg"))


def each_recorded(surface):
    entries = recorded(surface)
    assert entries, f"no release has a {surface}.json"
    cases = [pytest.param(name, then, id=f"{release} {name}") for release, name, then in entries]
    return pytest.mark.parametrize(("name", "then"), cases)


@each_recorded("python")
def test_a_python_name_takes_what_it_took(name, then):
    if name.startswith(("his_gpt_ros.client", "his_gpt_ros.common")) and not HAS_ROS:
        pytest.skip("ROS is not installed")
    assert losses(then, describe_name(name), name) == []


@each_recorded("commands")
def test_a_command_takes_what_it_took(name, then):
    assert losses(then, describe_command(name), name) == []


@pytest.mark.parametrize(
    ("surface", "describe"),
    [
        ("parameters", ros_surface.describe_parameter_file),
        ("launch", ros_surface.describe_launch_file),
    ],
    ids=["config/agent.yaml", "launch/agent.launch.py"],
)
def test_a_ros_file_keeps_its_names_and_defaults(surface, describe):
    now, entries = describe(), recorded(surface)
    assert entries
    assert [loss for _, name, then in entries for loss in losses({name: then}, now)] == []


@pytest.fixture(scope="module")
def client():
    if not HAS_ROS:
        pytest.skip("ROS is not installed")
    with ros_surface.running_nodes() as client:
        yield client


@pytest.mark.slow
@each_recorded("nodes")
@pytest.mark.own_ros_domain
def test_a_node_keeps_its_parameters_topics_and_services(client, name, then):
    now = ros_surface.description_once(client, name, lambda seen: not losses(then, seen))
    assert losses(then, now, name) == []


@pytest.mark.parametrize(
    ("change", "is_compatible"),
    [
        ({"order": ["path", "up", "unit"]}, True),
        ({"arguments": {"path": {}, "up": {"default": "z"}, "unit": {"default": "m"}}}, True),
        ({"arguments": {"path": {"default": ""}, "up": {"default": "z"}}, "required": []}, True),
        ({"order": ["path", "unit", "up"]}, False),
        ({"order": ["path"]}, False),
        ({"arguments": {"path": {}, "axis": {"default": "z"}}}, False),
        ({"arguments": {"path": {}, "up": {"default": "y"}}}, False),
        ({"required": ["path", "unit"]}, False),
    ],
)
def test_only_optional_additions_count_as_compatible(change, is_compatible):
    arguments = {"path": {}, "up": {"default": "z"}}
    then = {"order": ["path", "up"], "arguments": arguments, "required": ["path"]}
    assert (losses(then, then | change) == []) == is_compatible
