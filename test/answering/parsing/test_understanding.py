import random

import pytest
from homes import SEATED_S, WALKING_S, situation_at

from his_gpt_core.answering.asking import Asking
from his_gpt_core.answering.facts import HANDLERS, SMALL_TALK, measure
from his_gpt_core.answering.parsing.mentions import mentions_in, seconds_in
from his_gpt_core.query.needs import known_needs
from his_gpt_core.answering.speech import voice_of
from his_gpt_core.corpus.text.wordings.grammar import rules, sample_wording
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


@pytest.mark.parametrize("intent", sorted(HANDLERS.keys() - {"approach"}))
def test_every_intent_is_answered_in_whole_sentences(intent):
    rng = random.Random(intent)
    for situation in (situation_at(WALKING_S), situation_at(SEATED_S)):
        for _ in range(6):
            query = sample_wording(rng, intent, ["sofa", "chair", "door", "floor", "piano"]).query
            text = measure(Asking(query, situation.scene, situation, voice_of(query.text))).text
            assert not text[0].islower()
            assert text[-1] in ".?"
            assert "{" not in text
