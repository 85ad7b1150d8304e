"""Each case runs on poses given directly, and on those that come through a ROS feed first."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensors.plain_messages import smpl_pose
from tracking.crowds import SITTING, STANDING, Watched, at, ticks

from his_gpt_core.sensors.frames import Conventions
from his_gpt_core.sensors.pose_feed import PoseFeed, TimeJump
from his_gpt_core.tracking.people import ABSENT_AFTER_S


class ThroughRos(Watched):
    def __init__(self):
        super().__init__()
        self.feed = PoseFeed(Conventions())
        self.arrival_s = 0.0

    def observe(self, joints, time_s, tracker_id):
        self.feed.add_pose(smpl_pose(joints, time_s=time_s, person_id=tracker_id), self.arrival_s)
        for released in self.feed.release(self.arrival_s):
            if isinstance(released, TimeJump):
                self._restart()
            else:
                super().observe(released.joints, round(released.time_s, 6), released.person_id)


@pytest.fixture(params=[Watched, ThroughRos])
def people(request):
    return request.param()


@pytest.mark.parametrize(
    "odd_times",
    [
        [112.0],
        [84.0],
        [113.05, 113.15, 113.25],
        ticks(111.05, 112.05),
        ticks(111.05, 113.05, hz=5),
        ticks(84, 85),
        ticks(112, 114),
        ticks(106, 114),
        [3714.0],
        [3714.0, 7314.0],
    ],
    ids=lambda times: f"{len(times)} from {times[0]}",
)
def test_late_repeated_and_stray_stamps_cost_no_history(people, odd_times):
    people.show(STANDING, [*ticks(100, 114), *odd_times, *ticks(114, 115)])
    assert people.resets == 0
    assert people.ids() == ["ann"]
    assert set(ticks(100, 115)) <= set(people.times())
    assert (people.find("ann").first_seen_s, people.find("ann").last_seen_s) == (100, 114.9)


def test_a_pose_that_is_a_little_late_is_put_in_its_place(people):
    people.show(STANDING, [*ticks(100, 103), 102.15, 103.0])
    assert people.times() == sorted([*ticks(100, 103), 102.15, 103.0])


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (ticks(100, 114), ticks(100, 102)),
        (ticks(100, 103), ticks(100, 103)),
        (ticks(100, 103, hz=5), ticks(100, 103, hz=5)),
        (ticks(100, 114), ticks(10, 12)),
        (ticks(100, 130), ticks(110, 116)),
        ([3700.0], ticks(100, 101)),
    ],
)
def test_a_clock_that_is_set_back_starts_afresh_with_every_pose_since(people, first, second):
    people.show(SITTING, first).show(STANDING, second)
    assert people.resets == 1
    assert people.times() == second
    assert np.allclose(people.motion().joints, STANDING, atol=1e-5)


def test_a_bag_of_two_people_with_changing_ids_starts_afresh_once_a_loop(people):
    for time_s in 3 * ticks(100, 103):
        people.observe(at(STANDING, 0), time_s, f"a{time_s // 1}")
        people.observe(at(STANDING, 2), time_s, f"b{time_s // 1}")
    assert people.resets == 2
    assert [people.times(name) for name in people.ids()] == 2 * [ticks(100, 103)]


def test_a_bag_that_loops_under_new_ids_is_noticed_as_it_plays():
    people = ThroughRos()
    for tracker_id in ("first", "second"):
        for time_s in ticks(100, 115, hz=5):
            people.arrival_s += 0.2
            people.observe(STANDING, time_s, tracker_id)
    assert (people.resets, people.ids()) == (1, ["second"])


def test_one_recording_after_another_of_the_same_time_is_no_reset(people):
    people.show(STANDING, ticks(100, 114), "ann").show(STANDING, ticks(100, 114), "bo")
    assert people.resets == 0
    assert people.times("ann") == people.times("bo") == ticks(100, 114)


@pytest.mark.parametrize("lag_s", [0.8, 3.0, 8.0, -3.0, -8.0])
def test_a_second_tracker_may_lag_or_lead(people, lag_s):
    people.show(STANDING, ticks(100, 102), "ann")
    for time_s in ticks(102, 110):
        people.observe(STANDING, time_s, "ann")
        people.observe(at(STANDING, 2), round(time_s - lag_s, 6), "bo")
    assert people.resets == 0
    assert people.times("ann") == ticks(100, 110)
    assert people.times("bo") == ticks(102 - lag_s, 110 - lag_s)


def test_one_pose_after_an_absence_is_used_at_once_in_a_new_window():
    people = Watched().show(SITTING, ticks(0, 5)).show(STANDING, [3600.0])
    assert people.stored == [("ann", 4.9)]
    assert people.times() == [3600.0]


def test_a_stray_stamp_under_a_new_id_is_nobody(people):
    people.show(STANDING, ticks(100, 105)).show(STANDING, [3705.0], "stray")
    people.show(STANDING, ticks(105, 106))
    assert people.ids() == ["ann"]
    assert people.times() == ticks(100, 106)


@given(
    st.lists(
        st.tuples(st.floats(-8, 8), st.integers(1, 9), st.sampled_from("abc"), st.integers(0, 2)),
        max_size=25,
    )
)
def test_whatever_arrives_ids_are_distinct_and_no_window_holds_an_absence(bursts):
    people, time_s = Watched(), 100.0
    for jump_s, count, tracker_id, place in bursts:
        times = time_s + jump_s + 0.2 * np.arange(count)
        people.show(at(SITTING, place, size=1 - place / 8), times, tracker_id)
        time_s = times[-1]
        assert len(set(people.ids())) == len(people.ids())
        for name in people.ids():
            assert (np.diff(people.times(name)) <= ABSENT_AFTER_S + 0.01).all()
