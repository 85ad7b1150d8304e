"""Describes the running nodes, their parameter file and the launch file."""

import ast
import os
import secrets
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from unittest.mock import patch

import yaml
from compatibility.snapshots import ROOT

NAMESPACE = "/pinned"
# The player has a namespace of its own, so that the scene node has no cloud to work on.
NODES = {
    "his_scene": ("scene_node", NAMESPACE),
    "his_agent": ("agent_node", NAMESPACE),
    "his_camera": ("camera_node", NAMESPACE),
    "his_player": ("player", f"{NAMESPACE}_player"),
}
PATIENCE_S = 120
_OWNED_BY_ROS = ("rosout", "parameter_events", "type_description")
_PATHS_TO_OTHER_HOSTS = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
)


def describe_parameter_file():
    return yaml.safe_load((ROOT / "config/agent.yaml").read_text())["/**"]["ros__parameters"]


def describe_launch_file():
    """The names in its tables, with the defaults that stand beside them.

    It is read and not run, since the ROS wheels have no `launch`.
    """
    arguments = {}
    for node in ast.walk(ast.parse((ROOT / "launch/agent.launch.py").read_text())):
        match node:
            case ast.Assign(value=ast.Tuple(elts=names)):
                arguments |= {name.value: {} for name in names if isinstance(name, ast.Constant)}
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    match key, value:
                        case ast.Constant(name), ast.Tuple([ast.Constant(default), _]):
                            arguments[name] = {"default": default}
                        case ast.Constant(name), ast.Tuple([_, _]):
                            arguments[name] = {}
                        case ast.Constant(name), ast.Constant(str(text)) if text.endswith("."):
                            arguments[name] = {}
    return arguments


@contextmanager
def running_nodes():
    """A client of the real programs, on this computer and in a ROS domain of their own."""
    from his_gpt_ros.client import HisClient

    domains = {str(domain) for domain in range(50, 101)} - {os.environ.get("ROS_DOMAIN_ID")}
    private = {
        "ROS_DOMAIN_ID": secrets.choice(sorted(domains)),
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
    }
    if os.environ.get("ROS_DISTRO") == "humble":
        private["ROS_LOCALHOST_ONLY"] = "1"
    with patch.dict(os.environ, private), ExitStack() as stack:
        for name in _PATHS_TO_OTHER_HOSTS:
            os.environ.pop(name, None)
        for program, namespace in NODES.values():
            command = [sys.executable, "-m", "his_gpt_ros.programs", program, "--ros-args"]
            command += ["-r", f"__ns:={namespace}", "-p", "mode:=facts"]
            stack.callback(stack.enter_context(subprocess.Popen(command, cwd=ROOT)).kill)
        yield stack.enter_context(HisClient(NAMESPACE, PATIENCE_S))


def describe_node(client, name):
    """Names in the node's namespace are relative. An action shows as its services and topics."""
    namespace = NODES[name][1]
    parameters = _parameters(client, f"{namespace}/{name}")
    queries = {
        "subscribes": client.node.get_subscriber_names_and_types_by_node,
        "publishes": client.node.get_publisher_names_and_types_by_node,
        "serves": client.node.get_service_names_and_types_by_node,
    }
    description = {"parameters": parameters, "latches": {}}
    for role, query in queries.items():
        description[role] = {
            topic.removeprefix(f"{namespace}/"): types[0]
            for topic, types in sorted(query(name, namespace))
            if not topic.endswith(_OWNED_BY_ROS)
        }
    for topic in description["publishes"]:
        absolute = topic if topic.startswith("/") else f"{namespace}/{topic}"
        publishers = client.node.get_publishers_info_by_topic(absolute)
        if any(entry.qos_profile.durability.name == "TRANSIENT_LOCAL" for entry in publishers):
            description["latches"][topic] = True
    return description


def description_once(client, name, is_complete):
    """A node's graph appears piece by piece. Returns the last one seen if it is never complete."""
    from rclpy.node import NodeNameNonExistentError

    description, deadline_s = {}, None
    while not is_complete(description) and time.monotonic() < (deadline_s or float("inf")):
        time.sleep(0.2)
        with suppress(NodeNameNonExistentError):
            description = describe_node(client, name)
        deadline_s = deadline_s or time.monotonic() + PATIENCE_S / 4
    return description


def _parameters(client, node):
    from rcl_interfaces.srv import GetParameters, ListParameters
    from rclpy.parameter import parameter_value_to_python

    listed = client.call(ListParameters, f"{node}/list_parameters", ListParameters.Request())
    names = sorted(set(listed.result.names) - {"start_type_description_service"})
    got = client.call(GetParameters, f"{node}/get_parameters", GetParameters.Request(names=names))
    return dict(zip(names, map(parameter_value_to_python, got.values), strict=False))
