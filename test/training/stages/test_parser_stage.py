"""The parser and its linear probe, on so few intents that seconds of training tell them apart."""

from functools import partial
from itertools import cycle

import pytest

from his_gpt_core.answering.parsing.understanding import Understanding
from his_gpt_core.corpus.text.wordings import grammar
from his_gpt_core.training.loop.stage import Schedule
from his_gpt_core.training.stages import linear_probe_stage, parser_stage

INTENTS = ("closer", "interaction", "position")
EVERYDAY_PER_INTENT = 4
# Always guessing one intent gets this share right, as does tagging no object: `position` has none.
BEST_CONSTANT_GUESS = 1 / len(INTENTS)


def few_everyday_wordings(rng, kept_back=False):
    wordings = grammar.everyday_wordings(rng, kept_back)
    chosen = []
    for intent in INTENTS:
        fitting = [each for each in wordings if each.slots["intent"] == intent]
        chosen += fitting[:EVERYDAY_PER_INTENT]
    assert len(chosen) == EVERYDAY_PER_INTENT * len(INTENTS)
    return chosen


def trained(stage, options, **constants):
    intents = cycle(INTENTS)
    replacements = {
        "sample_wording": lambda rng: grammar.sample_wording(rng, next(intents)),
        "everyday_wordings": few_everyday_wordings,
        "Schedule": partial(Schedule, validations=1),
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (replacements | constants).items():
            patch.setattr(stage, name, value)
        return stage.run(options)


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("runs")


@pytest.fixture(scope="module")
def parser_figures(out):
    options = parser_stage.ParserOptions(out=out, steps=20, tiny=True, precision="fp32")
    return trained(parser_stage, options, _BATCH_SIZE=8, _LEARNING_RATE=4e-3)


@pytest.fixture(scope="module")
def probe_figures(out):
    options = linear_probe_stage.LinearProbeOptions(out=out, steps=20, tiny=True, precision="fp32")
    sizes = {"_SAMPLED_WORDINGS": 12, "_TINY_KEEPS_ONE_IN": 1, "_BATCH_SIZE": 32}
    return trained(linear_probe_stage, options, known_needs=dict, **sizes)


@pytest.mark.slow
def test_the_parser_learns_the_slots_and_spans_of_unseen_sentences(parser_figures):
    assert parser_figures["slots_accuracy"] > 2 * BEST_CONSTANT_GUESS
    assert parser_figures["spans_accuracy"] > 1.5 * BEST_CONSTANT_GUESS


@pytest.mark.slow
def test_the_probe_learns_the_slots_of_unseen_sentences(probe_figures):
    assert probe_figures["slots_accuracy"] > 2 * BEST_CONSTANT_GUESS


@pytest.mark.usefixtures("parser_figures", "probe_figures")
@pytest.mark.slow
def test_the_product_understands_questions_with_their_weights(out):
    understanding = Understanding(out / "weights")
    for question, intent, objects in [
        ("Which is closer to her, the sofa or the bed?", "closer", ("sofa", "bed")),
        ("What is he doing with the lamp?", "interaction", ("lamp",)),
    ]:
        query = understanding.parse(question)
        assert (query.text, query.intent, query.objects) == (question, intent, objects)
    assert (out / "weights/second_opinion/model.safetensors").is_file()
