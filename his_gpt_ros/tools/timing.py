"""The running nodes' speed, as a client sees it."""

import itertools
import random
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from his_gpt_core.space.planner import Planner
from his_gpt_core.speed.rows import shown
from his_gpt_core.speed.subject import FACTUAL_QUESTIONS, OPEN_QUESTIONS, Workload
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import Joint
from his_gpt_ros.client import HisClient
from his_gpt_ros.tools.checkup import Checkup
from his_gpt_ros.tools.load import Load
from his_gpt_ros.tools.processes import FIRST_START_S, NodeProcesses

_PAUSE_S = (
    0.1,
    0.4,
)  # so that every question finds new poses, and falls anywhere in the nodes' own rounds


@dataclass(frozen=True)
class KnownRoom:
    factual_ms: list[float]
    route_ms: list[float]
    route_m: float
    idle_cores: float
    following_cores: float
    resident_mb: float


@dataclass(frozen=True)
class Loaded:
    busy_ms: list[float]
    idle_ms: list[float]
    cores: float
    resident_mb: float


def in_a_known_room(subject: Workload, scene: Scene, motion: Motion, seconds: float) -> KnownRoom:
    """The motion plays in a loop."""
    goal, route_m = _farthest(scene, motion)
    with NodeProcesses(["--log-level", "error"]) as nodes, HisClient() as client:
        checkup = Checkup(client.node)
        nodes.start("scene_node")
        nodes.start("agent_node")
        nodes.wait_until(
            lambda: checkup.is_ok("his_agent: models"), "the models to load", FIRST_START_S
        )
        with NodeProcesses(["--log-level", "error"]) as player:
            player.start(
                "player",
                scene=str(subject.scene or ""),
                motion=str(subject.motion or ""),
                at_end="loop",
            )
            player.wait_until(
                lambda: all(map(checkup.is_ok, ("his_agent: scene", "his_agent: poses"))),
                "input",
                180,
            )
            _answer_ms(client, OPEN_QUESTIONS[0])
            following_cores = _cores(nodes, seconds / 6, "Following")
            factual_ms = _series(client, FACTUAL_QUESTIONS, seconds, "Factual answers")
            route_ms = _series(
                client, [f"How does she get to the {goal.label}?"], seconds / 6, "Routes"
            )
        idle_cores = _cores(nodes, seconds / 6, "With no input")
        return KnownRoom(
            factual_ms, route_ms, route_m, idle_cores, following_cores, sum(nodes.resident_mb())
        )


def under_load(seconds: float) -> Loaded:
    """Idle is the same nodes with the same map, once only one person and one asker are left."""
    with NodeProcesses(["--log-level", "error"]) as nodes, HisClient() as client:
        nodes.start("scene_node")
        nodes.start("agent_node")
        with Load(client) as load:
            load.start_on(nodes, Checkup(client.node))
            cores = _cores(nodes, seconds, "Under load")
            resident_mb = sum(nodes.resident_mb())
        with Load(client, views=1, people=1) as calm:
            calm.start_people()
            _cores(nodes, seconds / 6, "Settling")
            idle_ms = _series(client, FACTUAL_QUESTIONS, seconds, "Idle")
    busy_ms = [1000 * outcome.seconds for outcome in load.outcomes if outcome.kind == "factual"]
    return Loaded(busy_ms or [np.nan], idle_ms, cores, resident_mb)


def _farthest(scene: Scene, motion: Motion) -> tuple[SceneObject, float]:
    """Of the objects that one word names, the one with the longest route."""
    kinds = Counter(kind_of(item.label) for item in scene.things)
    reach = Planner(scene).reach(np.nanmedian(motion.joints[:, Joint.PELVIS], axis=0))
    routes = {item: reach.route(item) for item in scene.things if kinds[kind_of(item.label)] == 1}
    lengths_m = {item: route.length_m for item, route in routes.items() if route}
    if not lengths_m:
        raise HisError(
            ErrorCode.BAD_REQUEST,
            "the person can walk to no object that is the only one of its kind",
        )
    return max(lengths_m.items(), key=lambda pair: pair[1])


def _answer_ms(client: HisClient, question: str) -> float:
    started_s = time.perf_counter()
    answer = client.ask(question, timeout_s=120)
    if answer.error_code:
        raise HisError(ErrorCode(answer.error_code), answer.error_msg)
    return 1000 * (time.perf_counter() - started_s)


def _series(client: HisClient, questions: Sequence[str], seconds: float, what: str) -> list[float]:
    rng, times_ms = random.Random(0), []
    count = int(np.ceil(seconds / np.mean(_PAUSE_S)))
    for question in shown(list(itertools.islice(itertools.cycle(questions), count)), what):
        time.sleep(rng.uniform(*_PAUSE_S))
        times_ms.append(_answer_ms(client, question))
    return times_ms


def _cores(nodes: NodeProcesses, seconds: float, what: str) -> float:
    started_s, used_s = time.monotonic(), sum(nodes.cpu_s())
    for _ in shown(range(int(np.ceil(seconds))), what):
        time.sleep(1)
    return (sum(nodes.cpu_s()) - used_s) / (time.monotonic() - started_s)
