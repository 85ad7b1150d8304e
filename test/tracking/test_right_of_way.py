"""Following people holds up neither a pose nor a question, and questions cannot stop it."""

import threading
from concurrent import futures
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from his_gpt_core.agent import Agent, AgentConfig, household_of
from his_gpt_core.answering.contexts import context_of
from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.situation import situation
from his_gpt_core.tracking.right_of_way import RightOfWay

PATIENCE_S = 60
MOTION = demo_motion().between(None, 1.5)


def test_a_job_pauses_until_the_last_holder_is_done():
    right_of_way = RightOfWay()
    with ThreadPoolExecutor() as threads:
        with right_of_way.taken():
            with right_of_way.taken():
                pause = threads.submit(right_of_way.giving_way(10 * PATIENCE_S))
            with pytest.raises(futures.TimeoutError):
                pause.result(0.05)
        pause.result(PATIENCE_S)


@pytest.fixture
def agent():
    agent = Agent(AgentConfig(mode="facts"))
    agent.observe_scene(demo_scene())
    agent.observe_motion(MOTION)
    return agent


def test_an_update_goes_on_though_questions_never_end(agent):
    with household_of(agent).right_of_way.taken():
        (state,), _ = agent.update(MOTION.end_s)
    assert state.posture == "walk"


def test_poses_and_a_loop_closure_are_taken_in_the_middle_of_an_update(agent, monkeypatch):
    is_measuring, may_go_on = threading.Event(), threading.Event()
    measure_falls = situation.measure_falls

    def held_up(*arguments):
        is_measuring.set()
        assert may_go_on.wait(PATIENCE_S)
        return measure_falls(*arguments)

    monkeypatch.setattr(situation, "measure_falls", held_up)
    T_new_old = np.eye(4)
    T_new_old[1, 3] = -1.0
    with ThreadPoolExecutor() as threads:
        update = threads.submit(agent.update, MOTION.end_s)
        assert is_measuring.wait(PATIENCE_S)
        agent.observe_pose(MOTION.joints[-1], MOTION.end_s + 0.03)
        agent.correct_frame(T_new_old)
        may_go_on.set()
        (state,), _ = update.result()
    assert state.pose.y == pytest.approx(MOTION.joints[-1, 0, 1] - 1, abs=0.1)


def test_a_pose_that_comes_during_a_question_does_not_make_the_present_past(agent):
    context = context_of(household_of(agent), MOTION.end_s)
    agent.observe_pose(MOTION.joints[-1], MOTION.end_s + 0.03)
    assert context.situation is agent.situation()


def test_a_pose_stores_a_late_updates_work_and_measures_nothing(tmp_path, monkeypatch):
    motion = demo_motion()
    with Agent(AgentConfig(mode="facts", memory_file=str(tmp_path / "memory.sqlite"))) as agent:
        agent.observe_scene(demo_scene())
        agent.observe_motion(motion.between(None, 3.9))
        agent.update(3.9)
        (person,) = household_of(agent).people.everyone()
        with monkeypatch.context() as patch:
            patch.setattr(situation, "steady", None)
            agent.observe_motion(motion.between(3.91, 4.7))
        assert person.settled_until_s == pytest.approx(0.9, abs=0.1)
