import pytest
from homes import SEATED_S, room, situation_at

from his_gpt_core.answering.generation.fact_check import checked, sentences_of
from his_gpt_core.answering.speech import voice_of


@pytest.fixture(scope="module")
def check():
    situation = situation_at(SEATED_S)
    return lambda text: checked(text, room(), situation, voice_of("he"))


@pytest.mark.parametrize(
    "text",
    [
        "He is sitting on the couch.",
        "The lamp is on his left, and the bookshelf is on his right.",
        "The fridge is about 4 metres away.",
        "I can't see a piano in the room.",
        "A piano has 88 keys.",
        "Paris is the capital of France.",
    ],
)
def test_true_and_unrelated_sentences_pass(check, text):
    assert check(text) == text


@pytest.mark.parametrize(
    "text", ["He could play the piano.", "There is a big bed.", "This room has beds and desks."]
)
def test_an_absent_object_is_withheld(check, text):
    assert check(text) == ""


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("The lamp is on his right.", "The floor lamp is", "left."),
        ("On his left is the bookshelf.", "The bookshelf is", "right."),
        ("The fridge is 50 cm away.", "The refrigerator is 4.", "right."),
        ("He is walking to the door.", "He is sitting", "sofa."),
        ("He's sitting on the armchair.", "He is sitting", "sofa."),
    ],
)
def test_a_contradiction_is_replaced_by_the_measurement(check, text, start, end):
    assert check(text).startswith(start)
    assert check(text).endswith(end)


def test_sentences_are_whole_and_a_cut_off_one_is_dropped():
    assert list(sentences_of(["It is 1", ".5 m off. Ta", "ke care! And th"])) == [
        "It is 1.5 m off.",
        "Take care!",
    ]
