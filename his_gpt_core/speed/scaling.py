"""The same work on ten times the points, objects, people and frames."""

import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.perception.scene_builder import build_scene
from his_gpt_core.speed.rows import Row, shown, time_ms
from his_gpt_core.speed.subject import FACTUAL_QUESTIONS
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

TIMES, MOST = 10, 12
_JITTER_M = 0.003


def denser(cloud: Cloud) -> Cloud:
    copies = cloud.select(np.tile(np.arange(len(cloud)), TIMES))
    jitter = np.random.default_rng(0).normal(0, _JITTER_M, copies.points.shape)
    return replace(copies, points=copies.points + jitter.astype(copies.points.dtype))


def tiled(cloud: Cloud) -> Cloud:
    """Copies of the room, side by side in two rows."""
    assert cloud.instances is not None
    copies, copy = (
        cloud.select(np.tile(np.arange(len(cloud)), TIMES)),
        np.repeat(np.arange(TIMES), len(cloud)),
    )
    assert copies.instances is not None
    shifts = np.column_stack([copy // 2, copy % 2, 0 * copy]) * np.ptp(cloud.points, axis=0)
    stride = int(cloud.instances.max()) + 1
    return Cloud(
        copies.points + shifts.astype(copies.points.dtype),
        copies.colours,
        np.where(copies.instances < 0, -1, copies.instances + copy * stride).astype(np.int32),
        {
            key + index * stride: label
            for index in range(TIMES)
            for key, label in cloud.labels.items()
        },
    )


def to_and_fro(motion: Motion, passes: int) -> Motion:
    joints = np.concatenate([motion.joints[:: (-1) ** index] for index in reversed(range(passes))])
    return Motion.at_rate(joints, 1 / float(np.median(np.diff(motion.times))))


def _follow_and_answer(scene: Callable[[], Scene], motion: Motion, people: int = 1) -> None:
    """Everything from nothing: no search tree or floor map is left from an earlier run."""
    agent = Agent(AgentConfig(mode="facts", window_s=600))
    agent.observe_scene(scene())
    for joints, time_s in zip(motion.joints, motion.times.tolist(), strict=True):
        for person in range(people):
            agent.observe_pose(joints, time_s, str(person))
    agent.update(motion.end_s)
    for person in range(people):
        for question in FACTUAL_QUESTIONS:
            agent.ask(question, person_id=str(person))


def _peak_mb(work: Callable[[], object]) -> float:
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def tenfold(scene: Scene, motion: Motion, rounds: int) -> Iterator[Row]:
    cloud = scene.to_cloud()
    dense, usual = denser(cloud), partial(_follow_and_answer, partial(build_scene, cloud), motion)
    pairs: dict[str, tuple[Callable[[], object], Callable[[], object]]] = {
        "points": (partial(_follow_and_answer, partial(build_scene, dense), motion), usual),
        "points, finding objects": (
            partial(build_scene, dense, True),
            partial(build_scene, cloud, True),
        ),
        "objects": (partial(_follow_and_answer, partial(build_scene, tiled(cloud)), motion), usual),
        "people": (partial(usual, people=TIMES), usual),
        "frames": (
            partial(_follow_and_answer, partial(build_scene, cloud), to_and_fro(motion, TIMES)),
            usual,
        ),
    }
    for what, (large, small) in pairs.items():
        small()
        results = [
            (time_ms(large), time_ms(small)) for _ in shown(range(rounds), f"Ten times the {what}")
        ]
        large_ms, small_ms = zip(*results, strict=True)
        yield Row(f"Ten times the {what}", large_ms, "the usual size", small_ms, MOST)
        yield Row(
            "  its peak memory",
            [_peak_mb(large)],
            "the usual size",
            [_peak_mb(small)],
            MOST,
            unit="MB",
        )
