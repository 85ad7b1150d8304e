import re
from dataclasses import replace

import pytest
from answering.generation.moments import asking_when, sentences_in
from hypothesis import given
from hypothesis import strategies as st

from his_gpt_core.answering.generation.fact_check import FactCheck, sentences_of
from his_gpt_core.corpus.text.small_talk import _PLEASANTRIES
from his_gpt_core.world.answer import Answer

TRUE_OF_THE_SEATED = [
    text for moment, text in sentences_in("sentences.txt", "+") if moment == "seated"
]


def check(text, moment="seated"):
    return FactCheck(asking_when(moment)).check(text).text


@pytest.mark.parametrize(("moment", "text"), list(sentences_in("sentences.txt", "+")))
def test_true_and_unrelated_sentences_pass(moment, text):
    assert check(text, moment) == text


@pytest.mark.parametrize("name", ["sentences.txt", "later_sentences.txt"])
def test_no_false_sentence_is_sent(name):
    false = list(sentences_in(name, "-"))
    assert len(false) > 50
    assert [text for moment, text in false if check(text, moment) == text] == []


@pytest.mark.parametrize(
    "text",
    [
        "He could play the piano.",
        "There is a big bed.",
        "This room has beds and desks.",
        "He has fallen and is bleeding.",
    ],
)
def test_an_absent_object_or_an_unseen_event_is_withheld(text):
    assert check(text) == ""


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("The lamp is on his right.", "The floor lamp is", "left, in the living room."),
        ("On his left is the bookshelf.", "The bookshelf is", "right, in the living room."),
        ("The fridge is 50 cm away.", "The refrigerator is 4.", "right, in the kitchen."),
        ("He is walking to the door.", "He is sitting", "sofa."),
        ("He's sitting on the armchair.", "He is sitting", "sofa."),
        ("He lies on the floor.", "He is sitting", "sofa."),
        ("He has not fallen.", "I haven't seen him falling", "that I have watched."),
    ],
)
def test_a_contradiction_is_replaced_by_the_measurement(text, start, end):
    assert check(text).startswith(start)
    assert check(text).endswith(end)


def test_nothing_reassures_about_someone_on_the_floor():
    assert check("He is lying on the floor, perhaps to rest.", "fallen").endswith("check on him.")


@given(st.sampled_from(TRUE_OF_THE_SEATED), st.integers(0, 30), st.sampled_from(["bleeding", "血"]))
def test_one_unknown_word_anywhere_is_never_sent(text, place, word):
    words = text.split()
    words.insert(place % (len(words) + 1), word)
    assert word not in check(" ".join(words))


@given(st.text(max_size=80))
def test_any_text_can_be_checked_in_an_empty_room(text):
    assert not re.search(r"\bsitting\b", check(f"He is sitting {text}", "empty"))


def test_small_talk_passes():
    for reply in _PLEASANTRIES:
        for text in sentences_of([reply]):
            assert check(text, "general") == text


def test_a_pronoun_means_whoever_was_last_named():
    checker = FactCheck(asking_when("two people"))
    assert checker.check("Bob is in the kitchen.").text == "Bob is in the kitchen."
    assert checker.check("He is sitting.").text == "Bob is reaching for the refrigerator."


def test_a_biography_is_not_about_the_person():
    checker = FactCheck(replace(asking_when("general"), question="Who was Napoleon?"))
    assert checker.check("He ruled France.").text == "He ruled France."
    assert checker.check("He is on the floor.").text == "He is sitting on the sofa."


def test_a_yes_stands_only_as_a_tools_value_and_its_sentences_count_as_confirmed():
    checker = FactCheck(asking_when("seated"))
    measured = "Nothing that I can see is within his reach."
    assert checker.check("Yes, he is sitting.").text == "He is sitting."
    assert checker.check(measured).text == ""
    checker.confirm(Answer("No, nothing that I can see is within their reach.", value=False))
    assert checker.check(measured).text == measured
    assert checker.check("No, he is sitting.").text == "No, he is sitting."
    assert checker.check("Yes, he is sitting.").text == "He is sitting."


def test_sentences_are_whole_and_a_cut_off_one_is_dropped():
    assert list(sentences_of(["It is 1", ".5 m off. Ta", "ke care! And th"])) == [
        "It is 1.5 m off.",
        "Take care!",
    ]
