"""The scenarios, and an agent that has watched one."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from his_gpt_core.agent import Agent, AgentConfig
from his_gpt_core.evaluation.everyday.acting import TIME_ZONE, ScriptedPerson
from his_gpt_core.evaluation.everyday.homes import BoxHome, home_named
from his_gpt_core.memory.records import SEAM_S

_UPDATE_EVERY_S = 2.0


@dataclass(frozen=True)
class EverydayScenario:
    """A home and what people did in it, up to the Unix time `now_s`."""

    name: str
    about: str
    home: BoxHome
    people: tuple[ScriptedPerson, ...]
    now_s: float


@cache
def scripts() -> dict[str, Any]:
    """By the scenario's name."""
    return yaml.safe_load(Path(__file__).with_name("scenarios.yaml").read_bytes())


def scenario_named(name: str) -> EverydayScenario:
    script = scripts()[name]
    home = home_named(script["home"])
    start_s, now_s = (script[key].replace(tzinfo=TIME_ZONE).timestamp() for key in ("start", "now"))
    people = tuple(ScriptedPerson(home, each, start_s, now_s) for each in script["people"])
    return EverydayScenario(name, script["about"], home, people, now_s)


def agent_after(scenario: EverydayScenario) -> Agent:
    """An agent in `facts` mode that has been given the scenario's scene and poses.

    A long stillness has poses only at its ends. What the agent stored of its start is stretched
    over its middle, directly in the memory.
    """
    agent = Agent(AgentConfig(mode="facts", time_zone=TIME_ZONE.key))
    agent.observe_scene(scenario.home.scene)
    poses = [
        (time_s, joints, person)
        for person in scenario.people
        for time_s, joints in zip(person.motion.times.tolist(), person.motion.joints, strict=True)
    ]
    updated_s = -math.inf
    for time_s, joints, person in sorted(poses, key=lambda pose: pose[0]):
        agent.observe_pose(joints, time_s, person.id)
        if time_s - updated_s >= _UPDATE_EVERY_S:
            agent.update(time_s)
            updated_s = time_s
    for person in scenario.people:
        _fill_skipped(agent, person)
        if person.name:
            agent.name_person(person.id, person.name)
    agent.update(scenario.now_s)
    return agent


def _fill_skipped(agent: Agent, person: ScriptedPerson) -> None:
    store = agent._household.store  # No user writes to the memory, so it has no public door.
    (key,) = (stored.key for stored in store.people() if stored.id == person.id)
    for start_s, end_s in person.skipped:
        going_on = store.all_records(key, start_s - SEAM_S, start_s)
        store.add(key, [record._replace(start_s=start_s, end_s=end_s) for record in going_on])
