"""In the demo's room, someone walks to the refrigerator, reaches for it, and sits on the sofa."""

import json
import random
from dataclasses import asdict

import numpy as np
import pytest
from his_fixtures import REFRIGERATOR, SOFA, annotation_at, room, tiny_llama, walk, write_corpus
from transformers import AutoTokenizer

from his_gpt_core.cli import annotate
from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.captions import joint_captions, motion_captions, scene_captions
from his_gpt_core.corpus.text.opinions import open_question
from his_gpt_core.corpus.text.pose_narration import narrate_pose
from his_gpt_core.corpus.text.questions import Exchange
from his_gpt_core.corpus.text.scene_graph import Edge, referring_expressions, scene_graph
from his_gpt_core.corpus.text.written_texts import read_written_texts, write_exchanges
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.skeleton import KNEES

REACHING, WALKING, SEATED = 4.0, 9.0, 13.5


def test_the_scene_graph_and_its_referring_expressions():
    stand, television = 6, 7
    edges = scene_graph(room().things)
    assert {Edge(television, "on", stand), Edge(stand, "under", television)} <= set(edges)
    assert not any({edge.subject_id, edge.anchor_id} == {SOFA, REFRIGERATOR} for edge in edges)
    assert (
        referring_expressions(room().things, edges)[television] == "the television on the tv stand"
    )


def test_a_pose_is_narrated_and_hidden_parts_are_left_out():
    seated = walk().joints[-1].copy()
    assert narrate_pose(seated)[:2] == ["the torso is upright", "both knees are bent"]
    assert "the right hand is stretched forward" in narrate_pose(
        walk().between(None, REACHING).joints[-1]
    )
    seated[KNEES] = np.nan
    assert not any("knee" in clause for clause in narrate_pose(seated))


def test_contacts_positions_and_the_future():
    sofa = annotation_at(SEATED).note(SOFA)
    assert (sofa.relation, "pelvis" in sofa.joints) == ("at", True)
    assert annotation_at(REACHING).note(REFRIGERATOR).side == "front"
    assert (annotation_at(WALKING).pointers["heading"], annotation_at(WALKING).next_activity) == (
        SOFA,
        "sit",
    )
    stored = json.loads(json.dumps(asdict(annotation_at(SEATED))))
    assert Annotation.from_json(stored) == annotation_at(SEATED)


def test_captions_tell_only_of_their_own_modality():
    facts, rng = annotation_at(SEATED), random.Random(0)
    story = (
        "The person was walking, then reaching for the refrigerator, then walking, "
        "then sitting on the sofa."
    )
    assert joint_captions(facts, rng)[0][1] == story
    assert not any("sofa" in caption for _, caption in motion_captions(facts, rng))
    assert not any("person" in caption for _, caption in scene_captions(facts, rng))
    assert any("sitting on the sofa" in open_question(facts, rng).answer for _ in range(20))


def test_a_writer_is_briefed_and_its_malformed_replies_are_dropped():
    prompts, replies = (
        [],
        iter(["**Question:** Where is she?\n**Answer:** On the sofa.", "Sure! Here you go."]),
    )

    def writer(prompt):
        prompts.append(prompt)
        return next(replies)

    written = list(write_exchanges(annotation_at(SEATED), ["human position", "navigation"], writer))
    assert written == [Exchange("human position", "Where is she?", "On the sofa.")]
    assert "sitting on the sofa" in prompts[0]


@pytest.mark.slow
def test_the_command_writes_what_training_reads(tmp_path):
    arguments = [
        "--corpus",
        str(write_corpus(tmp_path / "corpus")),
        "--out",
        str(tmp_path / "texts.jsonl"),
    ]
    annotate.main([*arguments, "--questions", "5"])
    (texts,) = read_written_texts(tmp_path / "texts.jsonl")
    assert (texts.episode, texts.end_s, len(texts.exchanges)) == ("train-0", 13.0, 5)
    assert "sitting on the sofa" in texts.captions[0]

    llama = tiny_llama(tmp_path / "llama")
    with pytest.raises(HisError, match="no chat template"):
        annotate.main([*arguments, "--writer", str(llama)])
    tokenizer = AutoTokenizer.from_pretrained(llama)
    tokenizer.chat_template = "{{ messages[0].content[-40:] }}"
    tokenizer.save_pretrained(llama)
    annotate.main([*arguments, "--writer", str(llama), "--questions", "1"])
    assert read_written_texts(tmp_path / "texts.jsonl")[0].captions != texts.captions


def test_an_empty_answer_is_refused_with_its_line(tmp_path):
    (tmp_path / "texts.jsonl").write_text(
        '\n{"episode": "a", "qa": [{"question": "Why?", "answer": ""}]}'
    )
    with pytest.raises(HisError, match="line 2"):
        read_written_texts(tmp_path / "texts.jsonl")
