import gc
import subprocess
import sys
import weakref
from dataclasses import replace

import pytest
from homes import SEATED_S, agent_at, room

import his_gpt_core
from his_gpt_core import Agent, AgentConfig, ErrorCode, HisError


def refusal(agent, question, **options):
    with pytest.raises(HisError) as caught:
        agent.ask(question, **options)
    return caught.value.code


def test_each_missing_thing_has_its_number_and_the_agent_carries_on():
    agent = Agent(AgentConfig(mode="facts"))
    assert refusal(agent, "What is he doing?") == ErrorCode.NO_SCENE
    agent.observe_scene(room())
    assert refusal(agent, "What is he doing?") == ErrorCode.NO_PERSON
    assert agent.ask("How many chairs are there?").text.startswith("3: ")

    agent = agent_at(SEATED_S)
    assert refusal(agent, " ? ") == ErrorCode.EMPTY_QUESTION
    assert refusal(agent, "why " * 1000) == ErrorCode.OVER_LIMIT
    assert refusal(agent, "Where is he?", person_id="nobody") == ErrorCode.UNKNOWN_PERSON
    assert refusal(agent, "Where is he?", mode="fast") == ErrorCode.BAD_REQUEST
    assert agent.ask("Where is he?").text == "He is on the sofa, in the living room."


@pytest.mark.parametrize(
    "text", ["{he} %s {0}", "他在做什么", "a" * 1500, "where\x00is\nhe \ud83d", "12345"]
)
def test_odd_text_gets_an_answer(text):
    assert agent_at(SEATED_S).ask(text).text


def test_a_bad_setting_names_itself():
    with pytest.raises(HisError, match="window_s must be from 10 to 600"):
        AgentConfig(window_s=0)


def test_every_public_name_exists_and_importing_loads_no_torch():
    assert all(getattr(his_gpt_core, name).__name__ == name for name in his_gpt_core.__all__)
    check = "import sys; from his_gpt_core import Motion, Scene; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0


def test_a_replaced_map_is_let_go_without_the_cycle_collector():
    agent = agent_at(SEATED_S)
    old = replace(agent.scene)
    agent.observe_scene(old)
    assert agent.ask("Where will he go next?").understood
    reference = weakref.ref(old)
    gc.disable()
    try:
        agent.observe_scene(replace(old))
        del old
        agent.update(agent.situation().now_s)
        assert reference() is None
    finally:
        gc.enable()
