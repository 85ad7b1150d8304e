import numpy as np
import pytest
from homes import AT_THE_FRIDGE_S, SEATED_S, held, ids, person, rigid, room
from hypothesis import given
from hypothesis import strategies as st

from his_gpt_core import Agent, AgentConfig, ErrorCode, HisError
from his_gpt_core.tracking.window import FASTEST_HZ, MotionWindow

pytestmark = pytest.mark.slow


def watching(**config):
    agent = Agent(AgentConfig(mode="facts", **config))
    agent.observe_scene(room())
    return agent


@given(st.lists(st.floats(0, 2), min_size=1, max_size=400))
def test_the_window_is_ordered_and_bounded_whatever_arrives(times):
    window = MotionWindow()
    for time_s in times:
        window.add(np.full((22, 3), time_s), time_s)
    motion = window.motion()
    assert (motion.joints[:, 0, 0] == motion.times).all()
    assert len(motion) <= 2 * FASTEST_HZ + 1
    assert np.abs(np.subtract.outer(times, motion.times)).min(axis=1).max() <= 1 / FASTEST_HZ


def test_the_memory_outlives_the_window():
    agent = watching(window_s=20)
    agent.observe_motion(person())
    agent.observe_motion(held(SEATED_S, 100, start_s=14.1))
    agent.observe_motion(held(0, 30, start_s=3700))
    situation = agent.situation()
    assert situation.motion.end_s - situation.motion.start_s <= 20
    assert agent.query('times(doing("sit"))').value == 1
    assert agent.query('involved(doing("sit"), so_far())').value == ids("sofa")
    answer = agent.ask("When did she last sit down?")
    assert answer.value == pytest.approx(11.2, abs=0.3)
    assert answer.text.startswith("She sat down on the sofa 62 minutes ago")


def test_a_situation_kept_up_as_poses_arrive_tells_the_story_of_the_whole_recording():
    live, afterwards = watching(), watching()
    for frame, (joints, time_s) in enumerate(zip(person().joints, person().times, strict=True)):
        live.observe_pose(joints, time_s)
        if frame % 15 == 0:
            live.update(time_s)
    afterwards.observe_motion(person())
    stories = [
        [(span.activity, span.object_id) for span in agent.situation().story]
        for agent in (live, afterwards)
    ]
    assert stories[0] == stories[1] and len(stories[0]) > 3
    for query in ("activity(ago(10))", 'at(ago(9), on_side(objects(), "front"))'):
        assert live.query(query).object_ids == afterwards.query(query).object_ids != ()


@pytest.mark.parametrize(("later_s", "is_current"), [(0.2, False), (0.5, True)])
def test_an_answer_lags_the_poses_by_no_more_than_a_moment(later_s, is_current):
    agent, query = watching(), 'distance(objects("sofa"))'
    agent.observe_motion(held(0, 2))
    agent.update(2.0)
    before = agent.query(query).value
    agent.observe_pose(held(AT_THE_FRIDGE_S, 1).joints[0], agent.situation().now_s + later_s)
    assert (agent.query(query).value != before) == is_current


def test_time_that_jumps_back_starts_afresh():
    agent = watching()
    agent.observe_motion(person())
    agent.observe_motion(held(0, 2))
    assert [span.activity for span in agent.situation().postures] == ["stand"]


def test_swapped_ids_stay_with_their_bodies():
    agent, seated, standing = watching(), held(SEATED_S, 1).joints[0], held(0, 1).joints[0]
    for frame in range(60):
        for name, joints in zip(
            ("ann", "bo") if frame < 30 else ("bo", "ann"), (seated, standing), strict=True
        ):
            agent.observe_pose(joints, frame / 10, name)
    assert [span.activity for span in agent.situation("ann").postures] == ["sit"]
    assert [span.activity for span in agent.situation("bo").postures] == ["stand"]


def test_a_corrected_frame_moves_the_past_too():
    agent = watching()
    agent.observe_motion(held(AT_THE_FRIDGE_S, 2))
    agent.correct_frame(rigid(0, (-0.5, 0, 0)))
    assert agent.situation().motion.joints[0] == pytest.approx(
        held(AT_THE_FRIDGE_S, 2, shift=(-0.5, 0, 0)).joints[0]
    )


def test_events_tell_each_change_once():
    agent, events = watching(), []
    for frame, (joints, time_s) in enumerate(zip(person().joints, person().times, strict=True)):
        agent.observe_pose(joints, time_s)
        if frame % 10 == 0:
            events += agent.update(time_s)[1]
    (state,), last = agent.update(20.0)
    assert [event.text for event in events + last if event.kind != "activity"] == [
        "appeared",
        "sat down on the sofa",
        "left",
    ]
    assert (state.present, state.posture, [state.support_id]) == (False, "sit", ids("sofa"))


@pytest.mark.parametrize(
    ("joints", "time_s", "cause"),
    [
        (np.zeros((17, 3)), 1.0, "22 joints"),
        (np.zeros((22, 3)), np.nan, "finite"),
        (1000 * person().joints[0], 1.0, "millimetres"),
    ],
)
def test_a_bad_pose_is_refused_and_loses_nothing(joints, time_s, cause):
    agent = watching()
    agent.observe_motion(held(0, 1))
    with pytest.raises(HisError, match=cause) as refusal:
        agent.observe_pose(joints, time_s)
    assert refusal.value.code == ErrorCode.BAD_POSE
    assert len(agent.situation().motion) == 10


def test_one_person_too_many_is_refused_until_someone_has_left():
    agent, joints = watching(max_people=1), person().joints[0]
    agent.observe_pose(joints, 0.0, "ann")
    with pytest.raises(HisError, match="max_people"):
        agent.observe_pose(joints, 0.1, "bo")
    agent.observe_pose(joints, 10.0, "bo")
    assert [state.person_id for state in agent.update(10.0)[0]] == ["bo"]
