"""A list that is cut short says so."""

import numpy as np
import pytest
from homes import AT_THE_FRIDGE_S, boxes, held, room

from his_gpt_core import Agent, AgentConfig

STAND = 'doing("stand")'
STANDING = held(AT_THE_FRIDGE_S, 1).joints[0]
AT_THE_ORIGIN = STANDING - STANDING[0] * (1, 1, 0)


def agent_with(scene, *paths):
    """Each person's path is their places, at 5 Hz."""
    agent = Agent(AgentConfig(mode="facts"))
    agent.observe_scene(scene)
    for frame, places in enumerate(zip(*paths, strict=True)):
        for number, place in enumerate(places, 1):
            agent.observe_pose(AT_THE_ORIGIN + np.array([*place, 0]), frame / 5, number)
    return agent


@pytest.fixture(scope="module")
def six_people():
    return agent_with(room(), *([(1.5 + 0.7 * index, 3.2)] * 10 for index in range(6)))


@pytest.mark.parametrize(
    ("query", "more"),
    [
        ("who()", "2 more people"),
        (f"who(now({STAND}))", "2 more people"),
        (f"everyone(now({STAND}))", "2 more people"),
        ('anyone(now(doing("sit")))', "2 more people"),
        ('but(who(), person("2"))', "2 more people"),
        ("now(together())", "2 more people"),
        ('pick(who(), "farthest", objects("fridge"))', "3 more people"),
        ("alarm()", "3 more people"),
    ],
)
def test_people(six_people, query, more):
    assert f". I have left out {more}." in six_people.query(query).text


def test_a_whole_list_has_no_such_remark():
    agent = agent_with(room(), *([(1.5 + 0.7 * index, 3.2)] * 10 for index in range(4)))
    assert "left out" not in agent.query("who()").text


@pytest.fixture(scope="module")
def hemmed_in():
    near = [("stool", 0.4, 0), ("lamp", -0.5, 0), ("plant", 0, 0.4), ("vase", 0, -0.5)]
    near.append(("bin", 0.3, 0.3))
    in_line = [("chair", 1.5, 0), ("table", 2.2, 0), ("desk", 2.9, 0), ("bed", 4, 0)]
    things = [(label, x, x + 0.1, y - 0.05, y + 0.05, 1) for label, x, y in near + in_line]
    return agent_with(boxes(("floor", -1, 5, -1, 1, 0), *things), [(0, 0)] * 10)


@pytest.mark.parametrize(
    ("query", "more"),
    [
        ("now(can_reach())", "1 more object"),
        ('on_side(objects(), "near")', "3 more objects"),
        ('in_the_way(objects("bed"))', "1 more object"),
    ],
)
def test_objects(hemmed_in, query, more):
    assert hemmed_in.query(query).text.endswith(f". I have left out {more}.")


def test_places_are_all_in_the_value():
    labels = ["sofa", "chair", "desk", "chair", "bed"]
    things = [(label, 2 * at, 2 * at + 0.3, 0.5, 0.8, 1) for at, label in enumerate(labels)]
    path = [(2 * at + 0.2 * max(step - 9, 0), 0) for at in range(5) for step in range(20)][:90]
    answer = agent_with(boxes(("floor", -1, 9, -1, 1, 0), *things), path).query("where(so_far())")
    assert "I have left out 3 more places" in answer.text
    assert set(answer.value) == {*labels, "on the move"}
    assert sum(answer.value.values()) == pytest.approx(18, abs=0.5)


def test_a_walk_is_not_spent_by_the_thing_where_it_began():
    hall = boxes(("floor", -1, 9, -1, 1, 0), ("plant", 0, 0.3, 0.5, 0.8, 1))
    walk = [(0.16 * step, 0) for step in range(50)]
    answer = agent_with(hall, walk).query("where(so_far())")
    assert "on the move for" in answer.text
    assert answer.value.get("plant", 0) < 1
