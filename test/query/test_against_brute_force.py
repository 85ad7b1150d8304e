"""The executor, held to plain loops over random timelines and rooms."""

from itertools import groupby, pairwise

import numpy as np
import pytest
from homes import boxes, held, ids, rigid
from hypothesis import given, settings
from hypothesis import strategies as st
from query.timelines import (
    START_S,
    STEP_S,
    context_of,
    days,
    kleene_and,
    kleene_not,
    kleene_or,
    seen_steps,
    states,
    value_of,
)

from his_gpt_core import Agent, AgentConfig
from his_gpt_core.world.intervals import Intervals

pytestmark = pytest.mark.slow

many = settings(max_examples=120)
pairs = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)), max_size=6)


def seconds_in(intervals):
    return {second for start, end in intervals for second in range(int(start), int(end))}


@many
@given(pairs, pairs)
def test_intervals_behave_as_sets_of_seconds(first, second):
    one, other = Intervals.of(first), Intervals.of(second)
    mine, theirs = seconds_in(first), seconds_in(second)
    assert seconds_in(one | other) == mine | theirs
    assert seconds_in(one & other) == mine & theirs
    assert seconds_in(one - other) == mine - theirs
    assert one.total_s == len(mine)
    assert list(one.meeting(other)) == [each for each in one if seconds_in([each]) & theirs]


def runs_of(truths):
    """The first step and the length of each run of true steps."""
    runs = groupby(enumerate(truths), key=lambda pair: pair[1])
    steps = [[index for index, _ in run] for truth, run in runs if truth]
    return [(run[0], len(run)) for run in steps]


@many
@given(days, states, st.integers(1, 18))
def test_whether_how_long_and_how_often(steps, state, last_steps):
    text, truth_in = state
    context = context_of(steps)
    truths = ([None] * last_steps + [truth_in(step) for step in steps])[-last_steps:]
    period = f"last({last_steps * STEP_S - 0.01})"
    is_all_seen = None not in truths
    assert value_of(context, f"ever({text}, {period})") == kleene_or(*truths)
    assert value_of(context, f"always({text}, {period})") == kleene_and(*truths)
    count, seconds = (
        value_of(context, f"{name}({text}, {period})") for name in ("times", "duration")
    )
    if True in truths or is_all_seen:
        assert count == len(runs_of(truths))
        assert seconds == pytest.approx(truths.count(True) * STEP_S, abs=0.1)
    else:
        assert (count, seconds) == (None, None)


@many
@given(days, states)
def test_when_and_for_how_long_at_a_stretch(steps, state):
    text, truth_in = state
    context = context_of(steps)
    truths = [truth_in(step) for step in steps]
    runs = runs_of(truths)
    starts_s = [START_S + first * STEP_S for first, _ in runs] or [None]
    assert value_of(context, f'when({text}, "first")') == starts_s[0]
    assert value_of(context, f"when({text})") == starts_s[-1]
    if runs:
        assert value_of(context, f"duration({text})") == pytest.approx(
            runs[-1][1] * STEP_S, abs=0.1
        )
    lasted = value_of(context, f"ever(lasting({text}, {2.5 * STEP_S}))")
    assert (lasted is True) == any(length > 2 for _, length in runs)
    seen_to_end = [pair for pair in pairwise(truths) if pair == (True, False)]
    assert (value_of(context, f"times(ends({text}))") or 0) == len(seen_to_end)


@many
@given(days, states, st.integers(0, 14))
def test_a_total_is_compared_only_where_unobserved_time_cannot_change_the_answer(
    steps, state, limit
):
    text, truth_in = state
    truths = [truth_in(step) for step in steps]
    least = truths.count(True)
    most = least + truths.count(None)
    expected = {(True, True): True, (False, False): False}.get((least > limit, most > limit))
    query = f'compare(duration({text}, so_far()), "more", {(limit + 0.5) * STEP_S})'
    answer = value_of(context_of(steps), query)
    assert answer == expected or (answer is None and least == 0)


@many
@given(days, states, states)
def test_truths_follow_kleene(steps, first, second):
    context = context_of(steps)
    one, other = (kleene_or(*map(truth_in, steps)) for _, truth_in in (first, second))
    texts = f"ever({first[0]})", f"ever({second[0]})"
    assert value_of(context, " and ".join(texts)) == kleene_and(one, other)
    assert value_of(context, " or ".join(texts)) == kleene_or(one, other)
    assert value_of(context, f"not {texts[0]}") == kleene_not(one)


@many
@given(days)
def test_the_seat_that_was_used_first_last_and_longest(steps):
    context = context_of(steps)
    seats = [step.seat for step in steps if step and step.posture == "sit"]
    if seats:
        assert value_of(context, 'involved(doing("sit"), "first")') == ids(seats[0])
        assert value_of(context, 'involved(doing("sit"), "last")') == ids(seats[-1])
        assert value_of(context, 'count(involved(doing("sit"), so_far()))') == len(set(seats))
        (longest,) = value_of(context, 'involved(doing("sit"), "longest")')
        assert seats.count(context.scene.by_id[longest].label) == max(map(seats.count, seats))


@many
@given(st.lists(st.lists(seen_steps, min_size=4, max_size=4), min_size=1, max_size=3), states)
def test_anyone_and_everyone_range_over_all_people(people, state):
    text, truth_in = state
    context = context_of(*people)
    each = [kleene_or(*map(truth_in, steps)) for steps in people]
    assert value_of(context, f"anyone(ever({text}))") == kleene_or(*each)
    assert value_of(context, f"everyone(ever({text}))") == kleene_and(*each)
    if True in each:
        wanted = [f"p{key}" for key, truth in enumerate(each) if truth]
        assert value_of(context, f"who(ever({text}))") == wanted


LABELS = ("chair", "table", "plant")
# Apart from each other, and from the person in the middle.
CELLS = [(x, y) for x in range(-3, 4) for y in range(-3, 4) if max(abs(x), abs(y)) > 1]
rooms = st.lists(
    st.tuples(st.sampled_from(LABELS), st.sampled_from(CELLS), st.integers(3, 15)),
    min_size=2,
    max_size=7,
    unique_by=lambda row: row[1],
)


def gap_m(first, second):
    return np.linalg.norm(first[:, None, :2] - second[:, :2], axis=-1).min()


@settings(max_examples=20)
@given(rooms, st.floats(0, 6.28), st.sampled_from(LABELS))
def test_filters_counts_and_superlatives(rows, yaw_rad, label):
    scene = boxes(
        ("floor", -4, 4, -4, 4, 0),
        *((name, x - 0.12, x + 0.12, y - 0.12, y + 0.12, top / 10) for name, (x, y), top in rows),
    )
    standing = held(0, 1)
    centred = standing.transformed(rigid(0, (*-standing.joints[0, 0, :2], 0)))
    agent = Agent(AgentConfig(mode="facts"))
    agent.observe_scene(scene)
    agent.observe_motion(centred.transformed(rigid(yaw_rad, (0, 0, 0))))
    forward = agent.situation().forward
    items = [item for item in scene.things if item.label == label]
    those = f'objects("{label}")'

    def value(text):
        return agent.query(text).value

    assert value(f"count({those})") == len(items)
    distances_m = {item.id: gap_m(item.points, np.zeros((1, 3))) for item in items}
    assert set(value(f"within({those}, 2.5)")) == {key for key, d in distances_m.items() if d < 2.5}
    for side, turn_deg, sector_deg in (("front", 0, 45), ("left", 90, 60), ("behind", 180, 60)):
        found = value(f'on_side({those}, "{side}")')
        for item in items:
            bearing_deg = np.degrees(np.angle(complex(*item.centre[:2]) / complex(*forward)))
            off_deg = abs((bearing_deg - turn_deg + 180) % 360 - 180)
            assert (item.id in found) == (off_deg < sector_deg) or abs(off_deg - sector_deg) < 2
    if items:
        (nearest,) = value(f'pick({those}, "nearest")')
        assert distances_m[nearest] == pytest.approx(min(distances_m.values()), abs=0.05)
        (tallest,) = value(f'pick({those}, "tallest")')
        assert scene.by_id[tallest].bounds[1, 2] == max(item.bounds[1, 2] for item in items)
    tables = [item for item in scene.things if item.label == "table"]
    if tables and label != "table":
        beside = {
            item.id for item in items if min(gap_m(item.points, t.points) for t in tables) < 0.9
        }
        apart = {
            item.id for item in items if min(gap_m(item.points, t.points) for t in tables) > 1.2
        }
        found = set(value(f'placed({those}, "near", objects("table"))'))
        assert beside <= found
        assert not apart & found
