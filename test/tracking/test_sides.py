import numpy as np
import pytest
from tracking.crowds import LYING, STANDING, Watched, at, ticks

from his_gpt_core.tracking.window import mirrored


@pytest.mark.parametrize("body", [STANDING, LYING], ids=["standing", "lying"])
@pytest.mark.parametrize("hz", [5, 30])
@pytest.mark.parametrize("count", [1, 4])
def test_a_few_flipped_poses_never_turn_a_person(body, hz, count):
    people = Watched().show(body, ticks(0, 2, hz))
    for frame, time_s in enumerate(ticks(2, 4, hz)):
        people.observe(mirrored(body) if frame < count else body, time_s, "ann")
        assert (people.motion().joints == body).all()


@pytest.mark.parametrize("count", [1, 3])
def test_flipped_first_poses_are_outvoted(count):
    times = ticks(0, 1)
    people = Watched().show(mirrored(STANDING), times[:count]).show(STANDING, times[count:])
    assert (people.motion().joints == STANDING).all()


def test_a_flip_is_undone_in_a_late_pose_and_at_a_change_of_id():
    people = Watched().show(STANDING, ticks(0, 2)).show(mirrored(STANDING), [1.55])
    people.show(mirrored(STANDING), [2.0], "bo").show(STANDING, ticks(2.1, 3.1), "bo")
    assert len(people.motion()) == 32
    assert (people.motion().joints == STANDING).all()


@pytest.mark.parametrize("turn_s", [0.2, 0.4, 0.6])
def test_a_quick_turn_at_five_hertz_is_kept_as_it_was(turn_s):
    def turning(time_s):
        return at(STANDING, 0, degrees=180 * np.clip((time_s - 2) / turn_s, 0, 1))

    times = ticks(0, 3.2, hz=5)
    people = Watched().show(turning, times)
    assert (people.motion().joints == [turning(time_s) for time_s in times]).all()
