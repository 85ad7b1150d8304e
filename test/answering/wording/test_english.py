import numpy as np
import pytest

from his_gpt_core import SceneObject
from his_gpt_core.answering.wording.english import be, counted, indefinite, lasting, the


@pytest.mark.parametrize(
    ("count", "noun", "words"),
    [
        (1, "armchair", "an armchair"),
        (1, "flowers", "some flowers"),
        (1, "gym equipment", "some gym equipment"),
        (2, "shelf", "2 shelves"),
        (2, "couch", "2 couches"),
        (3, "glass", "3 glasses"),
        (2, "vanity", "2 vanities"),
        (2, "toy", "2 toys"),
    ],
)
def test_counting(count, noun, words):
    assert counted(count, noun) == words


def test_agreement_and_articles():
    assert (be("the flowers"), be("the glass"), be("the stairs", is_past=True)) == (
        "are",
        "is",
        "were",
    )
    assert indefinite("unicorn") == "a unicorn"
    names = ["", "charging station", "Dad's chair", "Bertha"]
    items = [SceneObject(0, "chair", np.zeros((1, 3)), name=name) for name in names]
    assert list(map(the, items)) == ["the chair", "the charging station", "Dad's chair", "Bertha"]


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0.2, "1 second"),
        (1260, "21 minutes"),
        (7200, "2 hours"),
        (12_000, "3 hours 20 minutes"),
        (262_800, "3 days 1 hour"),
    ],
)
def test_lengths_of_time(seconds, words):
    assert lasting(seconds) == words
