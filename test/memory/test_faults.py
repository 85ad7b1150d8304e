"""What real trackers and real days do to a memory, through the public agent."""

import numpy as np
import pytest
from homes import ids
from memory.care_home import (
    FELL,
    LANDS_S,
    NOON,
    SAT,
    SITTING_S,
    demo,
    falling,
    kinds,
    paris,
    play,
    sitting,
    standing,
    store_sitting,
    watching,
)
from pytest import approx

from his_gpt_core import Motion
from his_gpt_core.tracking.window import mirrored
from his_gpt_core.world.skeleton import FEET, HIPS, KNEES, Joint

pytestmark = pytest.mark.slow


@pytest.fixture(params=["query", "english"])
def put(request):
    """Gets an answer by a query, and in a second run by the same question in English."""

    def put(agent, query, question, **keywords):
        if request.param == "query":
            return agent.query(query, **keywords)
        return agent.ask(question, **keywords)

    return put


@pytest.mark.parametrize("start_s", [0.0004, 0.0007, NOON + 0.0004, NOON + 0.0007])
def test_to_be_lost_from_view_is_not_to_be_seen_to_stop(start_s):
    """However the times are rounded as they are stored."""
    agent = watching()
    agent.observe_motion(sitting(2, start_s))
    agent.query(SAT)
    agent.observe_motion(sitting(2, start_s + 10))
    assert agent.query('times(doing("sit"))').value == 1
    assert agent.query('ever(not doing("sit"))').value is None


def test_an_hour_away_is_not_an_hour_of_walking(put):
    agent = watching()
    agent.observe_motion(demo(0, 6, 8))
    agent.observe_motion(demo(3600, 6, 8))
    answer = put(agent, 'duration(doing("walk"))', "How long has she been walking?")
    assert answer.value == approx(2, abs=0.5)
    total = agent.query('duration(doing("walk"), so_far())')
    assert total.value == approx(4, abs=1)
    assert total.observed == approx(4 / 3602, rel=0.1)


def test_unobserved_is_not_no(put):
    agent = watching()
    agent.observe_motion(standing(5))
    assert put(agent, FELL, "Did she fall?").value is False
    agent.observe_motion(standing(5, 95))
    answer = put(agent, FELL, "Did she fall?")
    assert (answer.value, answer.reason) == (None, "not_observed")
    assert answer.observed == approx(0.1, abs=0.01)
    assert "only saw" in answer.text


def test_a_past_contact_is_answered_from_the_past(put):
    agent = watching()
    agent.observe_motion(demo())
    agent.observe_motion(standing(3, 600))
    assert agent.query('now(touching(objects("sofa")))').value is False
    sofa = put(agent, 'ever(touching(objects("sofa")))', "Did she touch the sofa?")
    assert sofa.value is True
    assert agent.query('involved(touching(), "first")').value == ids("refrigerator")


def test_three_pm_is_by_the_homes_clock(put):
    agent = watching()
    agent.observe_motion(standing(4, NOON))
    agent.observe_motion(sitting(4, paris("2025-06-10 14:59:58")))
    agent.observe_motion(standing(4, paris("2025-06-10 17:00")))
    assert put(agent, 'activity(hours("15:00"))', "What was she doing at 3 pm?").value == ["sit"]
    unseen = put(agent, 'activity(hours("16:00"))', "What was she doing at 4 pm?")
    assert (unseen.value, unseen.observed) == (None, 0)


@pytest.mark.parametrize("delays_s", [[3], [0.8, 0.8, 0.8], [0], [5, 4, 6]])
def test_late_poses_cost_nobody_their_history(delays_s):
    agent = watching()
    agent.observe_motion(sitting(8), "ann")
    agent.observe_motion(standing(8), "bo")
    for delay_s in delays_s:
        agent.observe_pose(standing(1).joints[0], 7.8 - delay_s, "bo")
    agent.observe_motion(sitting(1, 8), "ann")
    agent.observe_motion(standing(1, 8), "bo")
    assert agent.query(SITTING_S, person_id="ann").value == approx(8.8, abs=0.1)
    stood = agent.query('duration(doing("stand"), so_far())', person_id="bo")
    assert stood.value == approx(8.8, abs=0.1)


def test_a_restart_forgets_nothing(tmp_path, put):
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(falling(6, NOON))
    with watching(memory_file=tmp_path / "m") as agent:
        assert put(agent, FELL, "Did she fall?").value is True
        agent.observe_motion(standing(2, NOON + 600))
        when = put(agent, 'when(doing("fall"))', "When did she fall?")
        assert when.value == approx(NOON + LANDS_S - 0.5, abs=0.5)


def test_a_fallen_man_whose_id_keeps_changing_fell_once():
    agent = watching()
    agent.add_watch("floor", 'lasting(on(objects("floor")), 60)')
    events = play(agent, (falling(76), lambda time_s: str(int(time_s / 4.5))), every_s=2)
    assert sorted(kinds(events)) == ["appeared", "fell", "lying_on_floor", "watch"]
    assert {event.person_id for event in events} == {"0"}
    assert agent.query('times(doing("fall"))').value == 1
    assert agent.query("count(who())").value == 1
    assert agent.ask("Did he fall?").value is True


@pytest.mark.parametrize("legs", ["hidden", "invented"])
def test_a_fallen_person_does_not_sit_or_stand_with_the_head_on_the_floor(legs):
    motion = falling(8)
    lower_body = [Joint.PELVIS, *HIPS, *KNEES, *FEET]
    down = np.flatnonzero(motion.times > LANDS_S)
    invented = motion.joints[0, lower_body]
    motion.joints[np.ix_(down, lower_body)] = np.nan if legs == "hidden" else invented
    agent = watching()
    assert sorted(kinds(play(agent, (motion, "")))) == ["appeared", "fell", "lying_on_floor"]
    assert agent.query('now(on(objects("floor")))').value is True


@pytest.mark.parametrize("count", [1, 16])
def test_ghosts_neither_hide_nor_evict_the_resident(count, put):
    agent = watching()
    ghosts = [(standing(0.6, 3.2, (0.1 * each, 0, 0)), f"ghost{each}") for each in range(count)]
    assert kinds(play(agent, (sitting(3.6), "ann"), *ghosts)) == ["appeared"]
    answer = put(agent, "activity()", "What is he doing?")
    assert (answer.person_id, answer.value) == ("ann", ["sit"])
    assert agent.query("who()").value == ["ann"]


def test_a_ghost_after_a_restart_does_not_hide_the_resident(tmp_path):
    store_sitting(tmp_path / "m", 1, "", NOON, NOON + 60)
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(standing(0.6, NOON + 100), "ghost")
        assert agent.query(SAT, now_s=NOON + 110).value is True


def test_one_flipped_frame_turns_nobody():
    agent = watching()
    agent.observe_motion(standing(2))
    on_the_left = agent.query('on_side(objects(), "left")').value
    agent.observe_pose(mirrored(standing(1).joints[0]), 2.0)
    assert on_the_left
    assert agent.query('on_side(objects(), "left")').value == on_the_left


def test_ids_swapped_across_a_gap_give_no_events():
    agent = watching()
    before = [(sitting(3), "ann"), (standing(3), "bo")]
    after = [(sitting(3, 3.5), "bo"), (standing(3, 3.5), "ann")]
    assert kinds(play(agent, *before, *after)) == ["appeared", "appeared"]
    assert agent.query('ever(doing("stand"))', person_id="ann").value is False


def test_someone_lost_at_the_impact_was_last_seen_falling_and_is_not_falling_now(put):
    agent = watching()
    events = play(agent, (falling(LANDS_S + 0.2), ""))
    events += agent.update(6.0)[1] + agent.update(300.0)[1]
    assert kinds(events) == ["appeared", "last_seen_falling"]
    now = put(agent, "activity()", "What is she doing?", now_s=300)
    assert (now.value, now.observed) == (None, 0)
    assert "last s" in now.text
    assert put(agent, FELL, "Did she fall?", now_s=300).value is True


def test_someone_on_the_floor_who_flickers_raises_each_alarm_once():
    agent = watching()
    lying = falling(7).joints[-10:]
    sat_up = falling(7, name="falls onto the buttocks").joints[-10:]
    events = play(agent, (falling(7), ""))
    for start_s in (10, 20):
        events += agent.update(start_s - 0.5)[1]
        events += play(agent, (Motion.at_rate(np.concatenate([sat_up, lying]), 5, start_s), ""))
    assert sorted(kinds(events)) == ["appeared", "fell", "last_seen_on_floor", "lying_on_floor"]


def test_a_second_fall_is_a_second_alarm():
    agent = watching()
    fall = falling(6).joints
    getting_up = np.repeat(fall[16:7:-1], 3, axis=0)
    motion = Motion.at_rate(np.concatenate([fall, getting_up, fall]), 5)
    told = kinds(play(agent, (motion, "")))
    assert [told.count(kind) for kind in ("fell", "lying_on_floor", "stood_up")] == [2, 2, 1]


def test_lying_down_on_purpose_is_no_fall():
    agent = watching()
    told = kinds(play(agent, (falling(8, name="lies down"), "")))
    assert "lying_on_floor" in told
    assert "fell" not in told
    assert agent.query(FELL).value is False


def test_one_pose_is_enough_to_ask(put):
    agent = watching()
    agent.observe_motion(sitting(0.2))
    assert put(agent, "activity()", "What is she doing?").value == ["sit"]


@pytest.mark.parametrize("has_file", [False, True])
def test_a_stray_stamp_costs_no_history_and_silences_no_event(tmp_path, has_file):
    agent = watching(memory_file=tmp_path / "m" if has_file else "")
    play(agent, (sitting(8, NOON), ""), every_s=4)
    assert play(agent, (sitting(0.2, NOON + 3e8), "")) == []
    assert "fell" in kinds(play(agent, (falling(6, NOON + 8), "")))
    assert agent.query(SITTING_S).value == approx(8, abs=0.5)


def test_a_stray_stamp_just_before_closing_is_not_kept(tmp_path):
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(sitting(4, NOON))
        agent.observe_motion(sitting(0.2, 3e9))
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query(SAT).last_seen_s == approx(NOON + 3.8, abs=0.1)


@pytest.mark.parametrize(("start_s", "sat_s"), [(0, 9.6), (NOON, 5.8)])
def test_a_looped_bag_costs_no_stored_history(tmp_path, start_s, sat_s):
    """Unix times happen once, however often they are played. Other times follow on."""
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(sitting(6, start_s))
        agent.observe_motion(sitting(4, start_s))
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query(SITTING_S).value == approx(sat_s, abs=0.1)


@pytest.mark.parametrize("visits_since", [1, 12])
def test_a_fall_under_an_earlier_id_is_never_denied(tmp_path, visits_since):
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(falling(6, NOON), "first")
    for visit in range(1, visits_since):
        store_sitting(tmp_path / "m", visit, "", NOON + 600 * visit, NOON + 600 * visit + 60)
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(standing(2, NOON + 9000), "last")
        assert agent.query(FELL).value is None
        assert agent.query(f"who({FELL})").value == ["first"]
