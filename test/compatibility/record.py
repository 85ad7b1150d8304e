"""Records a release's names: `PYTHONPATH=.:test python -m compatibility.record VERSION`."""

import sys
import time

from compatibility import command_surface, python_surface, ros_surface
from compatibility.snapshots import write_snapshot

SETTLING_S = 20  # For the nodes to start and be discovered.


def without_private(node):
    return {
        role: {name: value for name, value in names.items() if not name.startswith("his/_")}
        for role, names in node.items()
    }


def record(release):
    names, commands = python_surface.public_names(), command_surface.command_names()
    surfaces = {
        "python": {name: python_surface.describe_name(name) for name in names},
        "commands": {command: command_surface.describe_command(command) for command in commands},
        "parameters": ros_surface.describe_parameter_file(),
        "launch": ros_surface.describe_launch_file(),
    }
    with ros_surface.running_nodes() as client:
        time.sleep(SETTLING_S)
        surfaces["nodes"] = {
            name: without_private(ros_surface.describe_node(client, name))
            for name in ros_surface.NODES
        }
    for surface, descriptions in surfaces.items():
        write_snapshot(release, surface, descriptions)


if __name__ == "__main__":
    record(sys.argv[1])
