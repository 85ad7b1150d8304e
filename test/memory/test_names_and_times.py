import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from homes import ids, room
from memory.care_home import (
    NOON,
    SAT,
    SITTING_S,
    changed_room,
    on_disk,
    paris,
    play,
    sitting,
    standing,
    store_sitting,
    watching,
)
from pytest import approx

from his_gpt_core import AgentConfig, ErrorCode, HisError, Motion

DAY_S = 86_400


def test_a_name_outlives_a_restart_before_its_bearer_is_seen_again(tmp_path):
    with watching(memory_file=tmp_path / "m") as agent:
        play(agent, (sitting(3, NOON), "1"), (standing(3, NOON), "2"))
        agent.name_person("1", "Anna")
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query(f'about(person("anna"), {SAT})').value is True
        agent.observe_motion(standing(2, NOON + 60), "9")
        assert agent.query(SAT, person_id="Anna").value is True
        assert agent.query(SAT, person_id="2").value is None


def test_one_name_is_one_past_until_it_is_corrected():
    agent = watching()
    agent.observe_motion(sitting(3), "1")
    agent.name_person("1", "Anna")
    agent.observe_motion(sitting(2, 600), "2")
    agent.name_person("2", "anna")
    assert agent.query(SITTING_S, person_id="Anna").value == approx(4.6, abs=0.1)
    agent.name_person("Anna", "Anne")
    assert agent.query(SITTING_S, person_id="Anne").value == approx(4.6, abs=0.1)
    agent.name_person("2", "Bo")
    assert agent.query(SITTING_S, person_id="Anne").value == approx(2.8, abs=0.1)
    assert agent.query(SITTING_S, person_id="Bo").value == approx(1.8, abs=0.1)
    agent.name_person("Bo", "")
    with pytest.raises(HisError, match="haven't seen 'Bo'"):
        agent.query(SAT, person_id="Bo")


@pytest.mark.parametrize(
    ("person_id", "name", "cause"),
    [("2", "Anna", "in view too"), ("3", "Bo", "haven't seen"), ("2", "x" * 65, "at most 64")],
)
def test_a_bad_naming_changes_nothing(person_id, name, cause):
    agent = watching()
    play(agent, (sitting(2), "1"), (standing(2), "2"), every_s=9)
    agent.name_person("1", "Anna")
    with pytest.raises(HisError, match=cause):
        agent.name_person(person_id, name)
    assert agent.query(SAT, person_id="Anna").person_id == "1"


@pytest.mark.parametrize(("day", "hours"), [("2025-03-30", 23), ("2025-10-26", 25)])
def test_a_day_on_which_the_clocks_change_has_its_true_length(tmp_path, day, hours):
    midnight_s = paris(day)
    store_sitting(tmp_path / "m", 1, "Anna", midnight_s - 3600, midnight_s + 30 * 3600)
    with watching(memory_file=tmp_path / "m", time_zone="") as agent:  # The file has the zone.
        now_s = midnight_s + 30 * 3600
        whole = agent.query('duration(doing("sit"), day("yesterday"))', now_s=now_s)
        night = 'duration(doing("sit"), hours("01:00", "04:00", "yesterday"))'
        assert (whole.value, whole.observed) == (hours * 3600, 1)
        assert agent.query(night, now_s=now_s).value == (hours - 21) * 3600


def test_runs_that_each_count_from_zero_follow_each_other_by_the_clock(tmp_path):
    began_s = time.time()
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(sitting(4))
    with watching(memory_file=tmp_path / "m") as agent:
        assert agent.query('when(doing("sit"))').value == approx(began_s, abs=60)
        agent.observe_motion(standing(4))
        assert agent.query('when(doing("sit"))').value < -4
        assert agent.query(SITTING_S).value == approx(3.8, abs=0.1)
        assert agent.query("activity()").value == ["stand"]


def test_a_recording_played_fast_has_no_time_of_day():
    agent = watching()
    agent.observe_motion(standing(2))
    agent.observe_motion(sitting(2, 15 * 3600))
    assert agent.query('activity(hours("15:00"))').value is None


def test_a_tracker_whose_clock_gets_set_goes_on_in_unix_time(tmp_path):
    with watching(memory_file=tmp_path / "m") as agent:
        agent.observe_motion(standing(3))
        agent.observe_motion(sitting(4, NOON - 2))
        assert agent.query('activity(hours("12:00"))').value == ["sit"]


def test_an_unknown_zone_is_refused():
    with pytest.raises(HisError, match="unknown time zone 'Paris'"):
        AgentConfig(time_zone="Paris")


def test_what_is_past_its_retention_is_erased(tmp_path):
    path = tmp_path / "m"
    store_sitting(path, 1, "Visitor", NOON - 40 * DAY_S, NOON - 39 * DAY_S)
    store_sitting(path, 2, "Anna", NOON - 30 * DAY_S - 500, NOON - 30 * DAY_S + 500)
    store_sitting(path, 3, "Traveller", NOON - 50 * DAY_S, NOON - 49 * DAY_S)
    with watching(memory_file=path) as agent:
        agent.observe_motion(standing(6, NOON), "3")
        assert agent.query(SITTING_S, person_id="Anna").value == approx(500, abs=6)
        assert agent.query(SAT, person_id="Traveller").value is False
        with pytest.raises(HisError) as refusal:
            agent.query(SAT, person_id="Visitor")
        assert refusal.value.code == ErrorCode.UNKNOWN_PERSON
    assert b"Visitor" not in on_disk(path)


def test_things_expire_while_nobody_is_seen(tmp_path):
    store_sitting(tmp_path / "m", 1, "Visitor", NOON - 3 * DAY_S, NOON - 2 * DAY_S)
    with watching(memory_file=tmp_path / "m", retention_days=1) as agent:
        for second in range(5):
            agent.update(NOON + second)
    assert b"Visitor" not in on_disk(tmp_path / "m")


def sat_on_a_chair(path):
    """The sofa's sitter, moved onto the first of two chairs."""
    chair = room().by_id[ids("chair")[0]]
    motion = sitting(3, NOON)
    shift = np.append(chair.centre[:2] - motion.joints[0, 0, :2], 0) + np.array([0, 0.05, 0])
    with watching(memory_file=path) as agent:
        agent.observe_motion(Motion(motion.joints + shift, motion.times))
        assert agent.query('involved(doing("sit"))').value == [chair.id]
    return chair


def test_a_map_made_anew_has_the_past_on_the_same_chair(tmp_path):
    chair = sat_on_a_chair(tmp_path / "m")
    other_id = ids("chair")[1]
    swapped = {chair.id: other_id, other_id: chair.id}
    scene = changed_room(id=lambda item: swapped.get(item.id, item.id))
    with watching(scene, memory_file=tmp_path / "m") as agent:
        assert agent.query('involved(doing("sit"), so_far())').value == [other_id]


def test_a_map_in_another_frame_has_the_past_on_no_chair_in_particular(tmp_path):
    sat_on_a_chair(tmp_path / "m")
    scene = changed_room(points=lambda item: item.points + np.float32([20, 0, 0]))
    with watching(scene, memory_file=tmp_path / "m") as agent:
        answer = agent.query('involved(doing("sit"), so_far())')
        assert not answer.value
        assert not answer.object_ids
        assert agent.query('ever(on(objects("chair")))').value is True


@pytest.mark.slow
def test_poses_updates_questions_and_names_may_come_from_several_threads(tmp_path):
    agent = watching(memory_file=tmp_path / "m")
    agent.add_watch("sits", 'doing("sit")')
    agent.observe_motion(sitting(2, NOON))
    visits = range(1, 6)

    def observe():
        for visit in visits:
            agent.observe_motion(sitting(6, NOON + 20 * visit))

    def repeat(work):
        while not poses.done():
            work()

    works = [
        lambda: agent.update(agent.query(SITTING_S).last_seen_s),
        lambda: agent.query("summary()"),
        lambda: (agent.name_person("", "Anna"), time.sleep(0.01)),
    ]
    with agent, ThreadPoolExecutor(4) as pool:
        poses = pool.submit(observe)
        for future in [poses, *[pool.submit(repeat, work) for work in works]]:
            future.result()
        assert agent.query(SITTING_S, person_id="Anna").value == approx(1.8 + 5 * 5.8, abs=0.2)
