import numpy as np
import pytest
from homes import boxes

from his_gpt_core.answering.wording.directions import legs_of
from his_gpt_core.corpus.rooms.generator import generate_home
from his_gpt_core.evaluation.marking.arrival import Course
from his_gpt_core.space.planner import Planner, Route
from his_gpt_core.space.surfaces import shape_of

EAST = np.array([1.0, 0.0])
BARE = boxes(("floor", 0, 1, 0, 1, 0))


def told(scene, route, forward=EAST, **options):
    legs, _ = legs_of(scene, route, forward, None, **options)
    return "; then ".join(map(str, legs))


@pytest.mark.parametrize(
    ("corners", "words"),
    [
        ([(3, 0), (3, 2)], "walk 3 m straight ahead; then turn left and walk 2 m"),
        ([(-1.5, -1.5)], "turn sharp right and walk 2 m"),
        ([(5.6, 2)], "turn 20 degrees left and walk 6 m"),
        # The route bends by 62 degrees, but the listener has not made its first turn, of 18.
        ([(1.5, 0.5), (1.9, 3)], "walk 1.5 m straight ahead; then turn left and walk 3 m"),
    ],
)
def test_a_leg_is_told_from_where_the_words_have_led(corners, words):
    assert told(BARE, Route(np.array([(0, 0), *corners], float))) == words


def test_a_plain_turn_is_not_told_where_it_leads_into_a_wall():
    route = Route(np.array([(0, 0), (3, 0.5)]))
    walled = boxes(("floor", 0, 1, 0, 1, 0), ("wall", 2, 2.1, -1, 0.1, 2))
    assert told(BARE, route) == "walk 3 m straight ahead"
    assert told(walled, route) == "turn 10 degrees left and walk 3 m"
    assert told(walled, route, is_coarse=True) == "walk 3 m straight ahead"


def test_directions_through_a_home_arrive():
    home = generate_home(11, rooms=3, catalogue=False)
    scene = home.scan(0, "model", spacing_m=0.05)
    rng = np.random.default_rng(0)
    arrivals = []
    for start in rng.choice(home.sensor_places(), 3):
        reach = Planner(scene).reach(start)
        for goal in scene.things[::4]:
            route = reach.route(goal)
            if route is not None and route.length_m > 1:
                course = Course(scene, start, 0.0, shape_of(goal))
                arrivals.append(course.follow(told(scene, route)).arrives)
    assert len(arrivals) >= 15
    assert all(arrivals)
