import numpy as np
import pytest
from sensors.plain_messages import rigid
from tracking.crowds import LYING, SITTING, STANDING, Watched, at, ticks

from his_gpt_core.evaluation.identity import identity_score
from his_gpt_core.formats.motion.library import read_library
from his_gpt_core.tracking.person import Person
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.skeleton import FEET, HIPS, KNEES, Joint


def noisy(joints, seed=0):
    rng = np.random.default_rng(seed)
    return lambda time_s: joints + rng.normal(0, 0.03, joints.shape)


def walking(time_s):
    return at(STANDING, time_s)


def restarted(*people):
    fresh = Watched()
    for person in people:
        remembered = Person(person.id, 60.0, person.key)
        remembered.build = person.build
        fresh.restore(remembered)
    return fresh


@pytest.mark.parametrize("hz", [5, 30])
@pytest.mark.parametrize("hidden", [[], [Joint.PELVIS, *HIPS, *KNEES, *FEET]])
def test_a_fallen_man_whose_id_keeps_changing_is_one_person(hz, hidden):
    people, body = Watched(), noisy(LYING)
    for time_s in ticks(0, 58, hz):
        joints = body(time_s)
        joints[hidden] = np.nan
        people.observe(joints, time_s, str(int(time_s / 4.5)))
        assert people.ids() == ["0"]
    assert people.times("0") == ticks(0, 58, hz)
    assert people.find("7") is people.find("0")


def test_only_the_latest_of_a_persons_ids_are_remembered():
    people = Watched()
    for time_s in ticks(0, 50):
        people.observe(STANDING, time_s, str(int(time_s)))
    assert people.find("49") is people.find("0")
    assert people.find("1") is None


@pytest.mark.parametrize(
    ("before", "gap_s", "after", "count"),
    [
        (STANDING, 3, STANDING, 1),
        (walking, 3, walking, 1),
        (STANDING, 1, at(LYING, 0.8), 1),
        (SITTING, 20, SITTING, 1),
        (LYING, 90, LYING, 1),
        (STANDING, 6, STANDING, 2),
        (STANDING, 0, at(STANDING, 1), 2),
        (STANDING, 3, at(STANDING, 1.5), 2),
        (STANDING, 3, SITTING, 2),
        (STANDING, 0, at(STANDING, 0, size=0.85), 2),
        (SITTING, 6, STANDING, 2),
        (SITTING, 6, at(SITTING, 0, 0.6), 2),
        (SITTING, 3600, SITTING, 2),
        (LYING, 3600, LYING, 2),
    ],
)
def test_a_new_id_is_the_same_person_only_if_it_carries_on_from_them(before, gap_s, after, count):
    people = Watched().show(before, ticks(0, 4), "ann")
    people.show(after, ticks(4 + gap_s, 7 + gap_s), "bo")
    assert len(people.everyone()) == count
    assert people.times("bo")[-30:] == ticks(4 + gap_s, 7 + gap_s)


def test_an_old_ids_last_pose_may_arrive_after_the_new_ids_first():
    people = Watched().show(walking, ticks(0, 2), "ann").show(walking, [2.1], "bo")
    people.show(walking, [2.0], "ann").show(walking, ticks(2.2, 4), "bo")
    assert people.ids() == ["ann"]
    assert people.times() == ticks(0, 4)


def test_a_lagging_trackers_person_is_not_taken_for_lost():
    people = Watched().show(STANDING, ticks(0, 2, hz=5), "ann")
    for time_s in ticks(2, 6, hz=5):
        people.show(STANDING, [time_s], "ann").show(STANDING, [time_s + 1.5], "bo")
    assert people.ids() == ["ann", "bo"]
    assert people.times("ann") == ticks(0, 6, hz=5)


def test_a_bridged_loss_is_still_an_absence():
    people = Watched().show(LYING, ticks(0, 4), "ann").show(LYING, ticks(10, 12), "bo")
    assert people.stored == [("ann", 3.9)]
    assert people.times("ann") == ticks(10, 12)


def test_someone_who_could_be_either_of_two_is_neither():
    people = Watched()
    for time_s in ticks(0, 3):
        people.observe(at(STANDING, 0, -0.3), time_s, "ann")
        people.observe(at(STANDING, 0, 0.3), time_s, "bo")
    assert people.show(STANDING, ticks(4, 6), "cy").ids() == ["ann", "bo", "cy"]


@pytest.mark.parametrize("order", [("ann", "bo"), ("bo", "ann")])
@pytest.mark.parametrize("alone_s", [0, 3])
def test_two_ids_at_the_same_time_are_two_people_even_in_one_place(order, alone_s):
    people = Watched().show(walking, ticks(0, alone_s, hz=5), "ann")
    for time_s in ticks(alone_s, 6, hz=5):
        for name in order:
            people.observe(walking(time_s), time_s, name)
    assert people.times("ann") == ticks(0, 6, hz=5)
    assert people.times("bo") == ticks(alone_s, 6, hz=5)


@pytest.mark.parametrize("gap_s", [0, 0.7])
@pytest.mark.parametrize("speed_m_s", [0, 1])
@pytest.mark.parametrize("later_ids", [("bo", "ann"), ("cy", "di"), ("bo", "cy")])
def test_swapped_and_renewed_ids_stay_with_bodies_that_pass_close_by(gap_s, speed_m_s, later_ids):
    people, times = Watched(), ticks(0, 3) + ticks(3 + gap_s, 6)
    for time_s in times:
        first, second = ("ann", "bo") if time_s < 3 else later_ids
        x = speed_m_s * (time_s - 3.3)
        people.observe(at(STANDING, x, 0), time_s, first)
        people.observe(at(STANDING, -x, 0.5, degrees=180), time_s, second)
    assert people.ids() == ["ann", "bo"]
    for name, y in (("ann", 0), ("bo", 0.5)):
        assert people.times(name) == times
        assert people.motion(name).joints[:, Joint.PELVIS, 1] == pytest.approx(y)


def test_someone_who_falls_beside_another_keeps_their_own_poses():
    people = Watched()
    for time_s in ticks(0, 4):
        height_m = np.clip(4 * (2.2 - time_s), 0, 0.8)
        people.observe(at(LYING, 0) + np.array([0, 0, height_m]), time_s, "ann")
        people.observe(at(SITTING, 0, 0.6), time_s, "bo")
    assert people.times("ann") == people.times("bo") == ticks(0, 4)
    assert people.motion("ann").joints[:, Joint.PELVIS, 1] == pytest.approx(0)


@pytest.mark.parametrize("is_restarted", [False, True])
@pytest.mark.parametrize(
    ("size", "is_same"), [(1, True), (1.04, True), (0.84, False), (0.6, False)]
)
def test_an_id_that_returns_is_the_same_person_unless_the_build_differs(
    is_restarted, size, is_same
):
    people = Watched().show(noisy(STANDING), ticks(0, 5))
    ann = people.find("ann")
    people = restarted(ann) if is_restarted else people
    people.show(noisy(at(SITTING, 3, size=size), seed=1), ticks(3600, 3603))
    latest = people.everyone()[0]
    assert (latest.key == ann.key) == is_same
    assert people.ids() == (["ann"] if is_same else ["ann", "ann#2"])
    assert people.times(latest.id) == ticks(3600, 3603)
    assert is_same or people.find("ann").last_seen_s < 5


def test_two_people_who_take_turns_under_one_id_stay_two():
    people = Watched()
    for hour, size in enumerate([1, 0.7, 1, 0.7]):
        people.show(at(STANDING, 0, size=size), ticks(3600 * hour, 3600 * hour + 3))
    assert [people.times(name)[0] for name in people.ids()] == [7200, 10800]
    people = restarted(*people.everyone()).show(at(STANDING, 0, size=0.7), ticks(0, 3))
    assert [person.id for person in people.everyone()] == ["ann#2", "ann"]


def test_the_build_is_the_bones_lengths_despite_noise_and_wild_poses():
    body = noisy(STANDING)
    people = Watched().show(lambda t: body(t) * (1.5 if t % 1 == 0.5 else 1), ticks(0, 20))
    thigh_m = np.linalg.norm(STANDING[HIPS] - STANDING[KNEES], axis=1).mean()
    assert people.find("ann").build[0] == pytest.approx(thigh_m, abs=0.015)


@pytest.mark.parametrize("hz", [1, 5, 30, 125])
def test_a_newcomer_is_confirmed_within_three_seconds(hz):
    assert Watched().show(STANDING, ticks(0, 2.9, hz)).find("ann").is_confirmed


@pytest.mark.parametrize("count", [1, 16, 100])
def test_ghosts_are_never_spoken_of_and_evict_nobody(count):
    people = Watched().show(STANDING, ticks(0, 3))
    for ghost in range(count):
        people.show(at(STANDING, 2 + ghost), ticks(10, 10.3), f"ghost{ghost}")
        assert people.ids() == ["ann"]
    assert people.stored == []
    assert people.times() == ticks(0, 3)


def test_ghosts_keep_nobody_out():
    people = Watched()
    for ghost in range(16):
        people.show(at(STANDING, 2 + ghost), ticks(0, 0.3), f"ghost{ghost}")
    assert people.show(STANDING, ticks(0.3, 2.3)).ids() == ["ann"]
    assert people.times() == ticks(0.3, 2.3)


def test_single_poses_can_be_asked_about_also_after_a_restart():
    assert Watched().show(STANDING, [0], "ann").show(STANDING, [0], "bo").ids() == ["ann", "bo"]
    ann = Watched().show(STANDING, ticks(0, 3)).find("ann")
    for tracker_id in ("ann", "bo"):
        latest = restarted(ann).show(SITTING, [0], tracker_id).everyone()[0]
        assert (latest.id, latest.key == ann.key) == (tracker_id, tracker_id == "ann")
        assert latest.joints == pytest.approx(SITTING)


def test_named_people_are_evicted_last():
    people = Watched(most=2).show(STANDING, ticks(0, 2), "ann")
    people.find("ann").name = "Anna"
    people.show(STANDING, ticks(100, 102), "bo").show(STANDING, ticks(200, 202), "cy")
    assert people.ids() == ["ann", "cy"]
    assert people.stored == [("bo", 101.9)]


def test_single_poses_count_towards_the_limit_until_they_are_old():
    people = Watched(most=1).show(STANDING, [0.0], "ann")
    with pytest.raises(HisError, match="max_people"):
        people.observe(STANDING, 0.1, "bo")
    assert people.show(STANDING, [10.0], "bo").ids() == ["bo"]


def test_a_full_room_refuses_one_more_but_not_a_change_of_id():
    people = Watched(most=1).show(STANDING, ticks(0, 2), "ann").show(STANDING, ticks(2, 4), "bo")
    with pytest.raises(HisError, match="max_people"):
        people.show(at(STANDING, 3), ticks(4, 5), "cy")
    assert people.ids() == ["ann"]
    assert people.times() == ticks(0, 4)


def test_a_correction_of_the_map_moves_a_newcomer_too():
    people = Watched().show(STANDING, ticks(0, 2), "ann").show(STANDING, [2.0], "bo")
    people.transform(rigid((2, 0, 0)))
    people.show(at(STANDING, 2), ticks(2.1, 4.1), "bo")
    assert people.ids() == ["ann"]
    assert people.motion().joints[:, Joint.PELVIS, 0] == pytest.approx(2)


def test_two_people_whose_ids_change_every_five_seconds_are_told_apart(shared):
    clips = read_library(shared / "data/motion", ["validation"])
    assert identity_score(clips, rate_hz=10, episodes=10).right >= 0.95
