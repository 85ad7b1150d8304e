"""The soak test: runs the nodes under load, and judges their replies, poses and memory."""

import math
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from rich.progress import track

from his_gpt_core.world.errors import ErrorCode
from his_gpt_ros.client import HisClient
from his_gpt_ros.tools.checkup import Checkup
from his_gpt_ros.tools.load import Load
from his_gpt_ros.tools.processes import NodeProcesses

_MIN_ANSWERED_SHARE = 0.99  # Of the factual questions.
_MAX_MEMORY_GROWTH = 0.05  # As a share of the memory in use after the warm-up.
_WARM_UP_S = 300
_MEMORY_WINDOW_S = 60  # Each memory figure is the median over this long.
_SAMPLE_TIMEOUT_S = 60
_LAST_POSES_WAIT_S = 15  # For the last poses to show in the diagnostics.
_POLL_S = 0.2


@dataclass(frozen=True)
class SoakResult:
    """One line of the report. `passed` is None for a figure that is not judged."""

    passed: bool | None
    text: str


def soak(minutes: float, mode: str, views: int) -> list[SoakResult]:
    """Start both nodes, keep them under a `Load` of so many camera views, and stop them."""
    with tempfile.TemporaryDirectory() as folder, NodeProcesses() as nodes, HisClient() as client:
        nodes.start("scene_node", map_file=f"{folder}/soak.hismap")
        nodes.start("agent_node", mode=mode)
        checkup = Checkup(client.node)
        with Load(client, views) as load:
            load.start_on(nodes, checkup)
            start_cpu_s = nodes.cpu_s()
            megabytes = _sample_memory(nodes, seconds=math.ceil(minutes * 60))
            scene_cores, agent_cores = np.subtract(nodes.cpu_s(), start_cpu_s) / len(megabytes)
        deadline_s = time.monotonic() + _LAST_POSES_WAIT_S
        while _poses_used(checkup) < load.valid_poses and time.monotonic() < deadline_s:
            time.sleep(_POLL_S)
        cores = f"{scene_cores:.2f} for the scene node, {agent_cores:.2f} for the agent node"
        return [
            _cloud_counts(load, checkup),
            SoakResult(None, f"CPU cores: {cores}"),
            _check_replies(load),
            _check_factual_answers(load),
            _check_poses(load, checkup),
            _check_memory(megabytes),
        ]


def _sample_memory(nodes: NodeProcesses, seconds: int) -> np.ndarray:
    """Resident megabytes, with a row for each second and a column for each node."""
    start_s = time.monotonic()
    samples = []
    for second in track(range(1, seconds + 1), "Soaking"):
        nodes.wait_until(_has_come(start_s + second), "the next second", _SAMPLE_TIMEOUT_S)
        samples.append(nodes.resident_mb())
    return np.array(samples)


def _has_come(time_s: float) -> Callable[[], bool]:
    return lambda: time.monotonic() >= time_s


def _poses_used(checkup: Checkup) -> int:
    return int(checkup.value("his_agent: poses", "used") or 0)


def _cloud_counts(load: Load, checkup: Checkup) -> SoakResult:
    keys = ("received", "used", "skipped", "refused")
    counts = ", ".join(f"{checkup.value('his_scene: points', key)} {key}" for key in keys)
    return SoakResult(None, f"clouds: {load.clouds} sent, {counts}")


def _check_replies(load: Load) -> SoakResult:
    codes = [outcome.error_code for outcome in load.outcomes]
    replies = Counter(ErrorCode(code).name for code in codes if code is not None)
    text = f"{replies.total()} of {len(codes)} questions got a reply: {dict(replies)}"
    return SoakResult(replies.total() == len(codes), text)


def _check_factual_answers(load: Load) -> SoakResult:
    factual = [outcome for outcome in load.outcomes if outcome.kind == "factual"]
    answered = sum(outcome.error_code == ErrorCode.OK for outcome in factual)
    times_ms = [outcome.seconds * 1000 for outcome in factual]
    median_ms, slow_ms = np.percentile(times_ms or [np.nan], [50, 95])
    text = (
        f"{answered} of {len(factual)} factual questions were answered; "
        f"median {median_ms:.0f} ms, 95th percentile {slow_ms:.0f} ms"
    )
    return SoakResult(bool(factual) and answered >= _MIN_ANSWERED_SHARE * len(factual), text)


def _check_poses(load: Load, checkup: Checkup) -> SoakResult:
    used = _poses_used(checkup)
    refused = checkup.value("his_agent: poses", "refused")
    text = (
        f"{used} of {load.valid_poses} valid poses were used; "
        f"{refused} were refused, of {load.malformed_poses} malformed"
    )
    return SoakResult(used == load.valid_poses, text)


def _check_memory(megabytes: np.ndarray) -> SoakResult:
    last = np.median(megabytes[-_MEMORY_WINDOW_S:], axis=0)
    text = f"memory: {last[0]:.0f} MB for the scene node, {last[1]:.0f} MB for the agent node"
    if len(megabytes) < _WARM_UP_S + 2 * _MEMORY_WINDOW_S:
        return SoakResult(None, f"{text}; the run is too short to judge its growth")
    first = np.median(megabytes[_WARM_UP_S : _WARM_UP_S + _MEMORY_WINDOW_S], axis=0)
    growth = last.sum() / first.sum() - 1
    text += f"; together {growth:+.1%} since the sixth minute"
    return SoakResult(bool(growth < _MAX_MEMORY_GROWTH), text)
