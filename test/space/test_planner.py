import numpy as np
import pytest
from homes import boxes, clearance
from hypothesis import given
from hypothesis import strategies as st

from his_gpt_core.space.planner import Planner

FLOOR, BED = ("floor", 0, 6, 0, 4, 0), ("bed", 5, 5.8, 0.2, 1.2, 0.5)


def two_rooms(door_m):
    return boxes(
        FLOOR, BED, ("wall", 3, 3.04, -0.4, 2.6, 2), ("wall", 3, 3.04, 2.6 + door_m, 4.4, 2)
    )


def test_the_route_takes_the_doorway_and_is_near_the_shortest():
    scene = two_rooms(0.8)
    route = Planner(scene).route(np.array([1.0, 0.5]), scene.by_id[1])
    assert clearance(scene, route.points) > 0.17
    assert 0.2 < np.linalg.norm(route.points[-1] - scene.by_id[1].points[:, :2], axis=1).min() < 0.6
    around_the_door_post = np.hypot(2, 2.1) + np.hypot(2, 1.4) - 0.5
    assert around_the_door_post < route.length_m < 1.2 * around_the_door_post


def test_a_doorway_that_a_person_fits_may_stop_a_wide_robot():
    scene = two_rooms(0.56)
    assert Planner(scene).route(np.array([1.0, 0.5]), scene.by_id[1]) is not None
    assert Planner(scene).route(np.array([1.0, 0.5]), scene.by_id[1], radius_m=0.4) is None


def test_being_near_the_goal_through_a_wall_is_not_arriving():
    scene = boxes(FLOOR, ("bed", 3.1, 3.8, 1, 2, 0.5), ("wall", 3, 3.04, -0.4, 4.4, 2))
    assert Planner(scene).route(np.array([1.0, 1.5]), scene.by_id[1]) is None


def test_floor_that_was_never_seen_is_not_crossed():
    scene = boxes(("floor", 0, 2, 0, 4, 0), BED, ("floor", 3, 6, 0, 4, 0))
    assert Planner(scene).route(np.array([1.0, 0.5]), scene.by_id[1]) is None


def test_a_robot_keeps_its_distance_from_a_person_in_its_way():
    scene, person = boxes(FLOOR), np.array([3.0, 2.0])
    route = (
        Planner(scene)
        .reach(np.array([0.5, 2.0]), 0.25, people=[person])
        .route(np.array([5.5, 2.0]))
    )
    assert (
        np.linalg.norm(route.at(np.linspace(0, route.length_m, 100)) - person, axis=1).min() > 0.9
    )


@given(st.lists(st.tuples(st.floats(1.2, 4.0), st.floats(0, 3.4), st.floats(0.1, 0.7)), max_size=5))
def test_no_route_touches_furniture(pieces):
    scene = boxes(FLOOR, BED, *(("box", x, x + size, y, y + size, 0.7) for x, y, size in pieces))
    route = Planner(scene).route(np.array([0.5, 2.0]), scene.by_id[1])
    assert route is not None or len(pieces) > 2
    if route:
        assert route.points[0] == pytest.approx([0.5, 2.0])
        assert clearance(scene, route.points) > 0.11
