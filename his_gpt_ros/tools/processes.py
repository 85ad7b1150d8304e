"""The nodes as child processes, for where there is no `ros2 launch`."""

from __future__ import annotations

import json
import os
import secrets
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

import psutil

from his_gpt_core.speed.installation import Installation
from his_gpt_core.speed.peak_memory import PeakMemory
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.programs import SUPERVISOR

FIRST_START_S = 900.0  # The models may have to be downloaded.
FIRST_MAP_S = 180.0
_STOP_WAIT_S = 10.0  # A node that has not ended by then is killed.
_POLL_S = 0.05
_BYTES_PER_MB = 2**20
_PRIVATE_DOMAINS = range(50, 101)
# These could let discovery reach other computers.
_DISCOVERY_VARIABLES = (
    "ROS_STATIC_PEERS",
    "ROS_DISCOVERY_SERVER",
    "FASTDDS_DEFAULT_PROFILES_FILE",
    "FASTRTPS_DEFAULT_PROFILES_FILE",
)


def use_private_graph() -> None:
    """Keep this process and its children on this computer, in a ROS domain of their own."""
    for name in _DISCOVERY_VARIABLES:
        os.environ.pop(name, None)
    taken = os.environ.get("ROS_DOMAIN_ID")
    other_domains = [str(domain) for domain in _PRIVATE_DOMAINS if str(domain) != taken]
    os.environ["ROS_DOMAIN_ID"] = secrets.choice(other_domains)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def parameter_arguments(parameters: Mapping[str, object]) -> list[str]:
    """Quoted, so that text such as `007` or `a: b` stays text."""
    arguments = []
    for name, value in parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    return arguments


class NodeProcesses:
    """Stops them all on leaving a `with` block. They also stop if this process is killed."""

    def __init__(
        self, ros_arguments: Sequence[str] = (), installation: Installation | None = None
    ) -> None:
        self._installation = installation or Installation()
        self._ros_arguments = list(ros_arguments)
        self._parameters: dict[str, Mapping[str, object]] = {}
        self.running: dict[str, subprocess.Popen] = {}

    def __enter__(self) -> NodeProcesses:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop(*self.running)

    def start(self, program: str, **parameters: object) -> None:
        """Start one of `his_gpt_ros.programs`, with these ROS parameters."""
        self._parameters[program] = parameters
        arguments = ["--ros-args", *self._ros_arguments, *parameter_arguments(parameters)]
        self.running[program] = self._installation.start(
            ["-m", "his_gpt_ros.programs", program, *arguments],
            {SUPERVISOR: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            # Ctrl-C reaches only this process, which then stops each child once. A new session
            # would do that too, but Linux compares threads' niceness only within a session.
            preexec_fn=os.setpgrp,
        )

    def restart(self, program: str) -> None:
        self.stop(program)
        self.start(program, **self._parameters[program])

    def ended(self) -> dict[str, int]:
        """The exit status of each that is no longer running."""
        return {
            name: process.returncode
            for name, process in self.running.items()
            if process.poll() is not None
        }

    def cpu_s(self) -> list[float]:
        """The processor time that each has used, in the order of their start."""
        times = [psutil.Process(process.pid).cpu_times() for process in self.running.values()]
        return [each.user + each.system for each in times]

    def resident_mb(self) -> list[float]:
        """The memory that each holds, in the order of their start."""
        memory = [psutil.Process(process.pid).memory_info() for process in self.running.values()]
        return [each.rss / _BYTES_PER_MB for each in memory]

    def peak_memory(self) -> PeakMemory:
        """Of each, in the order of their start."""
        return PeakMemory([process.pid for process in self.running.values()])

    def wait_until(self, condition: Callable[[], object], what: str, timeout_s: float) -> None:
        """Raises `HisError` where a node ends first, or the time runs out."""
        deadline_s = time.monotonic() + timeout_s
        while not condition():
            for program, status in self.ended().items():
                raise HisError(ErrorCode.INTERNAL, f"{program} ended with status {status}")
            if time.monotonic() > deadline_s:
                raise HisError(ErrorCode.TIMEOUT, f"waited {timeout_s:g} s in vain for {what}")
            time.sleep(_POLL_S)

    def stop(self, *programs: str) -> None:
        """Ask each to end, and wait until it has."""
        processes = [self.running.pop(program) for program in programs]
        for process in processes:
            process.terminate()
        for process in processes:
            try:
                process.wait(_STOP_WAIT_S)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()
