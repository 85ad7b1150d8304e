"""Moments in the demo's room, and files of sentences about them."""

from functools import cache
from pathlib import Path

from homes import AT_THE_FRIDGE_S, SEATED_S, agent_at, held, room

from his_gpt_core import Agent, AgentConfig, Motion
from his_gpt_core.answering.conversation import Asking
from his_gpt_core.answering.wording.voice import voice_of
from his_gpt_core.corpus.motion.going_down import MOVEMENTS, going_down

OPEN_FLOOR = (3.4, 3.0, 0.0)
AN_HOUR_LATER_S = 3600.0


def _agent():
    agent = Agent(AgentConfig(mode="facts"))
    agent.observe_scene(room())
    return agent


def _fallen():
    agent = _agent()
    fall = going_down(next(name for name in MOVEMENTS if name.startswith("falls")))
    agent.observe_motion(Motion.at_rate(fall.joints + OPEN_FLOOR, 30))
    return agent


def _two_people():
    agent = _agent()
    sitting, reaching = held(SEATED_S, 3), held(AT_THE_FRIDGE_S, 3)
    for time_s, first, second in zip(sitting.times, sitting.joints, reaching.joints, strict=True):
        agent.observe_pose(first, time_s, "1")
        agent.observe_pose(second, time_s, "2")
    agent.name_person("1", "Anna")
    agent.name_person("2", "Bob")
    return agent


@cache
def _agent_when(moment):
    makers = {
        "reaching": lambda: agent_at(AT_THE_FRIDGE_S),
        "fallen": _fallen,
        "two people": _two_people,
        "empty": _agent,
    }
    return makers[moment]() if moment in makers else _seated()


@cache
def _seated():
    return agent_at(SEATED_S)


def asking_when(moment, question="What would you say?"):
    context = _agent_when(moment)._context(AN_HOUR_LATER_S if moment == "gone" else None)
    return Asking(question, context, voice_of("he"), is_about_the_room=moment != "general")


def sentences_in(name, sign):
    """Each sentence with that sign, and its moment."""
    for line in Path(__file__).with_name(name).read_text().splitlines():
        if line.startswith("["):
            moment = line.strip("[]")
        elif line.startswith(sign):
            yield moment, line[2:]
