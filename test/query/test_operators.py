"""Every operator gives the right answer about the demo.

The values follow from the tables of corpus/demo.py. The person goes 1.5 m towards the fridge from
0.6 s to 2.4 s. There they stand at (4.7, 3.75), facing it, with its door at x = 5.29. They walk
again from 5.7 s to 9.6 s, and from about 11 s they sit at (2.2, 0.8), facing +y, so that +x is on
their right. The robot is 3.4 m from the seat, and stops about 1 m short of it.
"""

import re
from functools import cache

import pytest
from homes import AT_THE_FRIDGE_S, SEATED_S, WALKING_S, agent_at, room

from his_gpt_core import FloorPose
from his_gpt_core.query.needs import known_needs
from his_gpt_core.query.notation import read_query
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.world.kinds import KIND_OF_NAME

ROBOT = FloorPose(4.4, 3.4, 0)
SOFA, FRIDGE, TV = 'objects("sofa")', 'objects("fridge")', 'objects("television")'
TABLE, SHELF = 'objects("coffee table")', 'objects("bookshelf")'
SIT, WALK, REACH = 'doing("sit")', 'doing("walk")', 'doing("reach")'

# A query, a pattern that its answer must contain, and the object that it must point at first.
WALKING = [
    ("activity()", "is walking", None),
    ("speed()", "0.8 m/s", None),
    ('forecast("intent")', "use the refrigerator", "refrigerator"),
    ('forecast("destination")', "to the refrigerator, 1.3 m", "refrigerator"),
    ("now(moving())", "^Yes", None),
]
AT_THE_FRIDGE = [
    ("where()", "next to the refrigerator.* in the kitchen", "refrigerator"),
    ("involved(can_reach())", "^The refrigerator", "refrigerator"),
    (f"now(can_reach({FRIDGE}))", "^Yes.* 0.6 m", "refrigerator"),
    (f"now(not can_reach({FRIDGE}))", "^No", "refrigerator"),
    ("involved(touching())", "reaching for the refrigerator", "refrigerator"),
    ("involved(looking_at())", "the refrigerator", "refrigerator"),
    (f"now(looking_at({FRIDGE}))", "^Yes", "refrigerator"),
    (f"now(looking_at({SOFA}))", "^No", "sofa"),
    ('now(can_see(objects("armchair")))', "^No.* behind", "armchair"),
    ('now(inside(area("kitchen")))', "^Yes", None),
]
SEATED = [
    (f"exists({SOFA})", "^Yes", "sofa"),
    ('exists(objects("piano"))', "^No", None),
    ('count(coloured(objects("chair"), "green"))', "^2 green chairs", "chair"),
    ('count(objects("table"))', "^2: a coffee table and a dining table", "coffee table"),
    ("objects()", "a refrigerator.* 15 objects", "sofa"),
    ('other(objects("table"))', "dining table", "dining table"),
    ("colour(it())", "sofa is mostly blue", "sofa"),
    ('colour(objects("armchair"))', r"\bred", "armchair"),
    (f"size({TABLE})", "1.1 m long, 0.6 m deep and 0.4 m high", "coffee table"),
    ('placed(objects(), "on", objects("tv stand"))', "television on", "television"),
    ('in_area(objects("fridge"), area("kitchen"))', "refrigerator", "refrigerator"),
    ("within(objects(), 1.3)", "a sofa, a coffee table and a bookshelf within", "sofa"),
    ("where()", "on the sofa", "sofa"),
    ('on_side(objects(), "left")', "^The floor lamp, 1.5 m", "floor lamp"),
    ('on_side(objects(), "right")', "^The bookshelf, 1.2 m", "bookshelf"),
    ('on_side(objects(), "front")', "^The coffee table, 1.[01] m", "coffee table"),
    (f"locate({SHELF})", "1.2 m to their right, in the living room", "bookshelf"),
    (f'exists(on_side({SHELF}, "right"))', "^Yes", "bookshelf"),
    (f'exists(on_side({SHELF}, "left"))', "^No", "bookshelf"),
    (f"distance({TV})", "about (3.9|4.0) m", "television"),
    (f"distance({SOFA}, {TABLE})", "about 0.9 m apart", "sofa"),
    (f"now(near({TABLE}))", "^Yes", "coffee table"),
    ("involved(can_reach())", "^Nothing", None),
    (f"now(can_reach({FRIDGE}))", "^No.* 4.[01] m", "refrigerator"),
    (f"now(not can_reach({FRIDGE}))", "^Yes", "refrigerator"),
    (f'pick({FRIDGE} or {TABLE}, "nearest")', "^The coffee table is closer", "coffee table"),
    (f'pick({TABLE} or {FRIDGE}, "farthest")', "^The refrigerator is farther", "refrigerator"),
    (f'compare(distance({TABLE}), "less", distance({FRIDGE}))', "^Yes", "coffee table"),
    (f'compare(distance({TABLE}), "more", distance({FRIDGE}))', "^No", "coffee table"),
    (f"in_the_way({TV})", "^The coffee table.* in the way", "coffee table"),
    (f"in_the_way({TABLE})", "^Nothing", "coffee table"),
    (f"not exists(in_the_way({TV}))", "^No", "coffee table"),
    (f"not exists(in_the_way({TABLE}))", "^Yes", "coffee table"),
    ("involved(touching())", "sitting on the sofa", "sofa"),
    (f"activity({SOFA})", "is sitting on", "sofa"),
    (f"parts(touching({SOFA}))", "hips", "sofa"),
    (f"now(touching({SOFA}))", "^Yes", "sofa"),
    ('now(touching(objects("door")))', "^No", "door"),
    (f"now(can_see({TV}))", "^Yes", "television"),
    (f"duration(looking_at({TV}))", "^I can't tell that over a stretch", None),
    ('count(objects("tablets"))', "often miss small things", None),
    ("now(raised())", "^No, neither", None),
    ('plan("advice", "drink")', "refrigerator.* cold drink", "refrigerator"),
    ('plan("help", "read")', "bookshelf", "bookshelf"),
    ('plan("steps", "drink")', "^1. Stand up.* Open the refrig", "refrigerator"),
    (f"route({FRIDGE})", r"^Stand up.* right.* 3\.\d m.* on your left", "refrigerator"),
    ("order(approach())", r"route of 2\.[2-6] m", None),
    ("activity()", "is sitting on the sofa", "sofa"),
    (f"now({SIT} and on({SOFA}))", "^Yes", "sofa"),
    (f"now({WALK})", "^No", "sofa"),
    ("now(in_view())", "^Yes", "sofa"),
    (f'choose(now({SIT}), now(doing("lie")))', "is sitting", "sofa"),
    ("summary()", "walked, reached.* walked.* sat down on the sofa", "refrigerator"),
    (f'rank({WALK}, {SIT}, "first")', "walked first", None),
    (f'rank({SIT}, {REACH}, "first")', "reached.* first", None),
    (f"times({WALK})", "^Twice", None),
    (f"times({SIT})", "^Once", "sofa"),
    (f"duration({SIT})", "for 3 seconds", "sofa"),
    (f"duration({WALK})", "for 4 seconds, and 6 seconds in all", None),
    (f"duration({WALK}, so_far())", "6 seconds in all", None),
    (f"when({REACH})", " 11 seconds ago", "refrigerator"),
    (f"when(starts({SIT}))", " 3 seconds ago", "sofa"),
    (f"when(ends({WALK}))", "stopped walking 4 seconds ago", None),
    (f"ever(lasting({WALK}, 3))", "^Yes", None),
    (f"ever(lasting({WALK}, 6))", "^No", None),
    (f"ever({WALK}, last(2))", "^No", None),
    (f'ever({SIT}, day("today"))', "^Yes", "sofa"),
    (f'ever({SIT}, hours("15:00", "16:00", "yesterday"))', "^I don't know", None),
    (f"always({SIT}, last(2))", "^Yes", None),
    ("activity(ago(10))", "was reaching", "refrigerator"),
    ("activity(into(1.5))", "was walking", None),
    (f"activity(before({SIT}))", "was walking", None),
    (f"activity(after({REACH}))", "walked", None),
    (f"where(during({REACH}))", "next to the refrigerator", "refrigerator"),
    ('at(ago(10), on_side(objects(), "front"))', "^The refrigerator", "refrigerator"),
    ("speed()", "^Not at all", "sofa"),
    ("wellbeing()", "sitting on the sofa.* can't judge", "sofa"),
    ('forecast("intent")', "stay on the sofa", "sofa"),
    ('given(ever(doing("fall")), where())', "^That is not so", None),
    (f"about(who(now(on({SOFA}))), activity())", "is sitting", "sofa"),
    ('about(person("Anna"), activity())', "don't know anyone called Anna", None),
    (f"anyone(now({SIT}))", "^Yes", "sofa"),
    ('everyone(now(doing("stand")))', "^No", "sofa"),
    (f"ever({SIT} and not on(but(objects(), {SOFA})))", "^Yes", "sofa"),
    (f"parts(touching({SOFA}), so_far())", "hips.* on the sofa, [23] seconds ago", "sofa"),
    ("now(together())", "^No, I see nobody else", "sofa"),
    (f"where(by(who(), during({REACH})))", "next to the refrigerator", "refrigerator"),
    ("alarm()", "sitting on the sofa.* not able to call anyone", "sofa"),
    ('watch(doing("fall"))', "raise an event when I see anyone falling", None),
]
CASES = [
    (time_s, *row)
    for time_s, rows in ((WALKING_S, WALKING), (AT_THE_FRIDGE_S, AT_THE_FRIDGE), (SEATED_S, SEATED))
    for row in rows
]
agent_as_of = cache(agent_at)


@pytest.mark.parametrize(("time_s", "query", "pattern", "label"), CASES)
def test_the_right_answer(time_s, query, pattern, label):
    answer = agent_as_of(time_s).query(query, robot_pose=ROBOT)
    labels = [room().by_id[object_id].label for object_id in answer.object_ids]
    assert re.search(pattern, answer.text), answer.text
    assert labels[:1] == ([label] if label else [])


def test_every_operator_has_a_case():
    used = {part.name for _, query, *_ in CASES for part in read_query(LANGUAGE, query).walk()}
    assert used == {operator.name for operator in LANGUAGE.operators}


@pytest.mark.parametrize(
    ("query", "value", "unit"),
    [
        (f"now({SIT})", True, ""),
        (f"times({WALK})", 2, ""),
        (f"distance({SHELF})", pytest.approx(1.2, abs=0.05), "m"),
        (f"duration({SIT})", pytest.approx(3, abs=0.3), "s"),
        (f"when({SIT})", pytest.approx(11.2, abs=0.3), "s"),
        ("where()", pytest.approx([2.2, 0.8], abs=0.05), "m"),
        (f"involved({SIT})", [2], ""),
    ],
)
def test_an_answer_carries_its_query_and_its_value(query, value, unit):
    answer = agent_as_of(SEATED_S).query(query)
    assert (answer.query, answer.value, answer.unit, answer.observed) == (query, value, unit, 1)


def test_needs_name_only_listed_kinds():
    named = {kind for need in known_needs().values() for kinds, _ in need.choices for kind in kinds}
    assert named <= {*KIND_OF_NAME}
