import random
import re
from functools import cache

import pytest
from homes import AT_THE_FRIDGE_S, SEATED_S, WALKING_S, room, situation_at

from his_gpt_core.answering.asking import Asking, Robot
from his_gpt_core.answering.facts import HANDLERS, SMALL_TALK, measure
from his_gpt_core.answering.parsing.mentions import mentions_in, seconds_in
from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.answering.planning.needs import known_needs
from his_gpt_core.answering.speech import voice_of
from his_gpt_core.corpus.text.wordings.grammar import rules, sample_wording
from his_gpt_core.world.answer import FloorPose
from his_gpt_core.world.kinds import KIND_OF_NAME


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("ten seconds ago", 10),
        ("twenty-five secs back", 25),
        ("half a minute ago", 30),
        ("at 2.5s", 2.5),
        ("an hour ago", 3600),
        ("a few seconds ago", 3),
        ("as he sat", None),
    ],
)
def test_lengths_of_time(text, seconds):
    assert seconds_in(text) == seconds


def test_the_longest_name_wins_and_verbs_are_not_objects():
    assert [kind for *_, kind in mentions_in("Light the lamps by the TV stand")] == [
        "lamp",
        "tv stand",
    ]


def test_needs_name_only_listed_kinds_and_wordings_only_known_needs():
    assert {
        kind for need in known_needs().values() for kinds, _ in need.choices for kind in kinds
    } <= {*KIND_OF_NAME}
    sections = rules()["question"] + rules()["everyday"]
    assert {
        section.slots["need"] for section in sections if "need" in section.slots
    } <= known_needs().keys()
    assert {section.slots["intent"] for section in sections} == {
        *HANDLERS,
        *SMALL_TALK,
        "open",
        "people",
        "follow_up",
    }


def about(*objects, **slots):
    return {"objects": objects, **slots}


def answer_at(time_s, query):
    situation = cached_situation_at(time_s)
    robot = Robot(FloorPose(4.4, 3.4, 0)) if query.intent == "approach" else None
    return measure(Asking(query, room(), situation, voice_of(query.text), robot=robot))


def assert_is_whole_sentences(text):
    assert not text[0].islower()
    assert text[-1] in ".?"
    assert "{" not in text


cached_situation_at = cache(situation_at)
NEAR_THEN_FAR = ("coffee table", "fridge")
FAR_THEN_NEAR = ("fridge", "coffee table")

# For each intent: the moment, the query's slots, a pattern that the answer must contain, and the
# object that it must point at first. The values follow from the tables of corpus/demo.py. Walking,
# the person goes 1.5 m towards the fridge from 0.6 s to 2.4 s. There they stand at (4.7, 3.75),
# facing it, with its door at x = 5.29. They walk again from 5.7 s to 9.6 s, and from about 11 s
# they sit at (2.2, 0.8), facing +y, so that +x is on their right.
RIGHT_ANSWERS = {
    "exists": [
        (SEATED_S, about("sofa"), "^Yes", "sofa"),
        (SEATED_S, about("piano"), "^No", None),
    ],
    "count_objects": [
        (SEATED_S, about("green chair"), r"\b2 chairs", "chair"),
        (SEATED_S, about("table"), "^2: a coffee table and a dining table", "coffee table"),
    ],
    "inventory": [(SEATED_S, {}, "a refrigerator.* 15 objects", "sofa")],
    "colour": [
        (SEATED_S, about("sofa"), "blue", "sofa"),
        (SEATED_S, about("armchair"), r"\bred", "armchair"),
    ],
    "size": [
        (SEATED_S, about("coffee table"), "1.1 m long, 0.6 m deep and 0.4 m high", "coffee table")
    ],
    "around_object": [(SEATED_S, about("tv stand", side="above"), "television on", "television")],
    "position": [
        (SEATED_S, {}, "on the sofa", "sofa"),
        (AT_THE_FRIDGE_S, {}, "next to the refrigerator", "refrigerator"),
    ],
    "side": [
        (SEATED_S, about(side="left"), "^The floor lamp, 1.5 m", "floor lamp"),
        (SEATED_S, about(side="right"), "^The bookshelf, 1.2 m", "bookshelf"),
        (SEATED_S, about(side="front"), "^The coffee table, 1.[01] m", "coffee table"),
    ],
    "locate": [(SEATED_S, about("bookshelf"), "1.2 m to their right", "bookshelf")],
    "side_check": [
        (SEATED_S, about("bookshelf", side="right"), "^Yes", "bookshelf"),
        (SEATED_S, about("bookshelf", side="left"), "^No", "bookshelf"),
    ],
    "distance": [
        (SEATED_S, about("television"), "^About (3.9|4.0) m", "television"),
        (SEATED_S, about("sofa", "coffee table"), "^About 0.9 m", "sofa"),
    ],
    "reachable": [
        (AT_THE_FRIDGE_S, {}, "^The refrigerator", "refrigerator"),
        (SEATED_S, {}, "^Nothing", None),
    ],
    "reach_check": [
        (AT_THE_FRIDGE_S, about("fridge"), "^Yes.* 0.6 m", "refrigerator"),
        (SEATED_S, about("fridge"), "^No.* 4.[01] m", "refrigerator"),
    ],
    "out_of_reach_check": [
        (AT_THE_FRIDGE_S, about("fridge"), "^No", "refrigerator"),
        (SEATED_S, about("fridge"), "^Yes", "refrigerator"),
    ],
    "closer": [(SEATED_S, about(*FAR_THEN_NEAR), "^The coffee table is closer", "coffee table")],
    "closer_check": [
        (SEATED_S, about(*NEAR_THEN_FAR), "^Yes", "coffee table"),
        (SEATED_S, about(*FAR_THEN_NEAR), "^No", "coffee table"),
    ],
    "farther": [(SEATED_S, about(*NEAR_THEN_FAR), "^The refrigerator is farther", "refrigerator")],
    "farther_check": [
        (SEATED_S, about(*FAR_THEN_NEAR), "^Yes", "refrigerator"),
        (SEATED_S, about(*NEAR_THEN_FAR), "^No", "refrigerator"),
    ],
    "blocking": [
        (SEATED_S, about("television"), "^The coffee table.* in the way", "coffee table"),
        (SEATED_S, about("coffee table"), "^Nothing", "coffee table"),
    ],
    "clear_check": [
        (SEATED_S, about("television"), "^No", "coffee table"),
        (SEATED_S, about("coffee table"), "^Yes", "coffee table"),
    ],
    "touched": [
        (SEATED_S, {}, "sitting on the sofa", "sofa"),
        (AT_THE_FRIDGE_S, {}, "reaching for the refrigerator", "refrigerator"),
    ],
    "interaction": [(SEATED_S, about("sofa"), "is sitting on", "sofa")],
    "contact_parts": [(SEATED_S, about("sofa"), "hips", "sofa")],
    "contact_check": [
        (SEATED_S, about("sofa"), "^Yes", "sofa"),
        (SEATED_S, about("door"), "^No", "door"),
    ],
    "focus": [(AT_THE_FRIDGE_S, {}, "the refrigerator", "refrigerator")],
    "focus_check": [
        (AT_THE_FRIDGE_S, about("fridge"), "^Yes", "refrigerator"),
        (AT_THE_FRIDGE_S, about("sofa"), "^No", "sofa"),
    ],
    "sight_check": [
        (SEATED_S, about("television"), "^Yes", "television"),
        (AT_THE_FRIDGE_S, about("armchair"), "^No.* behind", "armchair"),
    ],
    "advice": [(SEATED_S, about(need="drink"), "refrigerator.* cold drink", "refrigerator")],
    "help": [(SEATED_S, about(need="read"), "bookshelf", "bookshelf")],
    "steps": [(SEATED_S, about(need="drink"), "^1. Stand up.* Open the refrig", "refrigerator")],
    "route": [
        (SEATED_S, about("fridge"), r"^Stand up.* right.* 3\.\d m.* on your left", "refrigerator")
    ],
    # The robot is 3.4 m from the person, and stops about 1 m short of them.
    "approach": [(SEATED_S, {}, r"route of 2\.[2-6] m", None)],
    "activity": [
        (WALKING_S, {}, "is walking", None),
        (SEATED_S, {}, "is sitting on the sofa", "sofa"),
    ],
    "activity_check": [
        (SEATED_S, about(activity="sit"), "^Yes", "sofa"),
        (SEATED_S, about(activity="walk"), "^No", "sofa"),
    ],
    "summary": [(SEATED_S, {}, "walked, reached.* walked.* sat down on the sofa", "refrigerator")],
    "order": [
        (SEATED_S, about(activity="walk", anchor="sit"), "walked first", None),
        (SEATED_S, about(activity="sit", anchor="reach"), "reached.* first", None),
    ],
    "count_activity": [
        (SEATED_S, about(activity="walk"), "^Twice", None),
        (SEATED_S, about(activity="sit"), "^Once", "sofa"),
    ],
    "duration": [
        (SEATED_S, about(activity="sit"), "for 3 seconds", "sofa"),
        (SEATED_S, about(activity="walk"), "for 4 seconds, and 6 seconds in all", None),
    ],
    "when": [(SEATED_S, about(activity="reach"), " 11 seconds ago", "refrigerator")],
    "speed": [
        (WALKING_S, {}, "0.8 m/s", None),
        (SEATED_S, {}, "not walking", None),
    ],
    "wellbeing": [(SEATED_S, {}, "sitting on the sofa.* can't judge", None)],
    "intent": [
        (WALKING_S, {}, "use the refrigerator", "refrigerator"),
        (SEATED_S, {}, "stay on the sofa", "sofa"),
    ],
    "destination": [(WALKING_S, {}, "to the refrigerator, 1.3 m", "refrigerator")],
}


@pytest.mark.parametrize("intent", sorted(HANDLERS))
def test_every_intent_gets_the_right_answer(intent):
    for time_s, slots, pattern, label in RIGHT_ANSWERS[intent]:
        answer = answer_at(time_s, Query(intent, **slots))
        assert re.search(pattern, answer.text), (slots, answer.text)
        labels = [room().by_id[object_id].label for object_id in answer.object_ids]
        assert labels[:1] == ([label] if label else []), (slots, answer.text)
        assert_is_whole_sentences(answer.text)


@pytest.mark.parametrize("intent", sorted(HANDLERS))
def test_every_intent_is_answered_in_whole_sentences(intent):
    rng = random.Random(intent)
    for time_s in (WALKING_S, SEATED_S):
        for _ in range(6):
            query = sample_wording(rng, intent, ["sofa", "chair", "door", "floor", "piano"]).query
            assert_is_whole_sentences(answer_at(time_s, query).text)
