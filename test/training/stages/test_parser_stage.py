"""The parser, on so few kinds of question that seconds of training tell them apart."""

import random
from functools import partial

import pytest

from his_gpt_core.answering.parsing.question_reader import QuestionReader
from his_gpt_core.answering.parsing.reading import RoomNames
from his_gpt_core.corpus.text.examples.example import written_examples
from his_gpt_core.corpus.text.wordings.grammar import sample_wording
from his_gpt_core.corpus.text.wordings.mixture import training_examples
from his_gpt_core.formats.stored.checkpoint_file import Checkpoint, save_checkpoint
from his_gpt_core.training.loop.stage import Schedule
from his_gpt_core.training.stages import parser_stage
from his_gpt_core.world.errors import HisError

TOPICS = ("colour", "interaction", "speed")


def few_kinds(held_back=False):
    rng = random.Random(held_back)
    return [sample_wording(rng, topic, ["sofa", "lamp", "bed"]) for topic in TOPICS * 16]


@pytest.mark.slow
def test_it_learns_drafts_that_the_product_then_reads(tmp_path, monkeypatch):
    monkeypatch.setattr(parser_stage, "written_examples", few_kinds)
    monkeypatch.setattr(parser_stage, "training_examples", lambda written, rng: written)
    monkeypatch.setattr(parser_stage, "Schedule", partial(Schedule, validations=1))
    monkeypatch.setattr(parser_stage, "_BATCHES_A_ROUND", 6)
    figures = parser_stage.run(parser_stage.ParserOptions(out=tmp_path, steps=40, tiny=True))
    assert figures["exact_drafts"] > 2 / len(TOPICS)
    parsed = QuestionReader(tmp_path / "weights").read("What colour is the bed?", RoomNames())
    assert str(parsed.draft) == 'colour(objects("bed"))'


def test_a_run_of_the_first_release_is_refused(tmp_path):
    checkpoint = Checkpoint({}, {"step": 4, "settings": {}, "curves": []})
    save_checkpoint(checkpoint, tmp_path / "question_parser/step-00000004.safetensors")
    with pytest.raises(HisError, match="retrain"):
        parser_stage.run(parser_stage.ParserOptions(out=tmp_path))


@pytest.mark.slow
def test_no_written_line_is_both_trained_on_and_held_back():
    trained, held_back = written_examples(), written_examples(held_back=True)
    assert {each.text.lower() for each in trained}.isdisjoint(
        each.text.lower() for each in held_back
    )
    assert 0.08 < len(held_back) / (len(trained) + len(held_back)) < 0.12


def test_variations_keep_their_spans_and_differ_from_the_written_lines():
    written = written_examples(held_back=True)[::2]
    examples = training_examples(written, random.Random(0))
    assert len(examples) > 1.3 * len(written)
    assert all(example.has_its_spans for example in examples)
    assert len(set(examples) & set(written)) < len(written) / 2
