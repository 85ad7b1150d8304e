"""`his-ros soak`: the nodes under a robot's load, for long enough to show a leak."""

from __future__ import annotations

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import tyro

from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_ros.common.installation import require_ros
from his_gpt_ros.tools.processes import NodeProcesses, use_private_graph

if TYPE_CHECKING:
    from his_gpt_ros.tools.checkup import Checkup
    from his_gpt_ros.tools.load import Load

_SETTLING_S = 300.0
_MEMORY_WINDOW_S = 60.0


@dataclass(frozen=True)
class SoakOptions:
    """Run both nodes in a private ROS domain, with 640x480 clouds at 10 Hz, three people at 30 Hz, four askers and 1%
    malformed messages. Exits with 1 if a check fails."""

    minutes: float = 30.0
    """Memory is judged only in runs of seven minutes or more."""
    mode: str = "auto"
    """auto, facts or model."""
    views: int = 12
    """How many headings the camera turns through."""


def main(arguments: Sequence[str]) -> int:
    options = tyro.cli(SoakOptions, args=arguments, prog="his-ros soak")
    if not (options.minutes > 0 and 1 <= options.views <= 100):
        raise HisError(
            ErrorCode.BAD_REQUEST, "--minutes must be positive, and --views from 1 to 100"
        )
    require_ros()
    use_private_graph()
    from rich.progress import track

    from his_gpt_ros.client import HisClient
    from his_gpt_ros.tools.checkup import Checkup
    from his_gpt_ros.tools.load import Load

    with tempfile.TemporaryDirectory() as folder, NodeProcesses() as nodes, HisClient() as client:
        nodes.start("scene_node", map_file=f"{folder}/soak.hismap")
        nodes.start("agent_node", mode=options.mode)
        checkup, samples = Checkup(client.node), []
        with Load(client, options.views) as load:
            load.start_on(nodes, checkup)
            start_s, start_cpu_s = time.monotonic(), nodes.cpu_s()
            for second in track(range(1, int(np.ceil(options.minutes * 60)) + 1), "Soaking"):
                nodes.wait_until(_at(start_s + second), "the next second", 60)
                samples.append(nodes.resident_mb())
            cores = np.subtract(nodes.cpu_s(), start_cpu_s) / len(samples)
        deadline_s = time.monotonic() + 15
        while _poses_used(checkup) < load.valid_poses and time.monotonic() < deadline_s:
            time.sleep(0.2)
        checks = [*_traffic_checks(load, checkup), _memory_check(np.array(samples))]
        counts = (
            f"{checkup.value('his_scene: points', key)} {key}"
            for key in ("received", "used", "skipped", "refused")
        )
        print(f"        clouds: {load.clouds} sent, {', '.join(counts)}")
        print(
            f"        CPU cores: {cores[0]:.2f} for the scene node, {cores[1]:.2f} for the agent node"
        )
    for passed, text in checks:
        print(f"{ {True: 'ok', False: 'FAILED', None: ''}[passed]:7} {text}")
    return int(any(passed is False for passed, _ in checks))


def _at(time_s: float) -> Callable[[], bool]:
    return lambda: time.monotonic() >= time_s


def _poses_used(checkup: Checkup) -> int:
    return int(checkup.value("his_agent: poses", "used") or 0)


def _traffic_checks(load: Load, checkup: Checkup) -> list[tuple[bool | None, str]]:
    replies = Counter(
        ErrorCode(o.error_code).name for o in load.outcomes if o.error_code is not None
    )
    factual = [outcome for outcome in load.outcomes if outcome.kind == "factual"]
    answered = sum(outcome.error_code == ErrorCode.OK for outcome in factual)
    median_ms, slow_ms = np.percentile(
        [outcome.seconds * 1000 for outcome in factual] or [np.nan], [50, 95]
    )
    return [
        (
            replies.total() == len(load.outcomes),
            f"{replies.total()} of {len(load.outcomes)} questions got a reply: {dict(replies)}",
        ),
        (
            answered >= 0.99 * len(factual) > 0,
            f"{answered} of {len(factual)} factual questions were answered; median {median_ms:.0f} ms, "
            f"95th percentile {slow_ms:.0f} ms",
        ),
        (
            _poses_used(checkup) == load.valid_poses,
            f"{_poses_used(checkup)} of {load.valid_poses} valid poses were used; "
            f"{checkup.value('his_agent: poses', 'refused')} were refused, of {load.malformed_poses} malformed",
        ),
    ]


def _memory_check(megabytes: np.ndarray) -> tuple[bool | None, str]:
    """`megabytes` has a row a second and a column a node. Each figure is the median of a minute."""
    window, settled = int(_MEMORY_WINDOW_S), int(_SETTLING_S)
    last = np.median(megabytes[-window:], axis=0)
    text = f"memory: {last[0]:.0f} MB for the scene node, {last[1]:.0f} MB for the agent node"
    if len(megabytes) < settled + 2 * window:
        return None, f"{text}; the run is too short to judge its growth"
    growth = last.sum() / np.median(megabytes[settled : settled + window], axis=0).sum() - 1
    return bool(growth < 0.05), f"{text}; together {growth:+.1%} since the sixth minute"
