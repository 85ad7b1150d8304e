"""In the demo's room, someone walks to the refrigerator, reaches for it, and sits on the sofa."""

import json
import random
from dataclasses import asdict

import numpy as np
import pytest
from his_fixtures import REFRIGERATOR, SOFA, annotation_at, room, tiny_llama, walk, write_corpus
from transformers import AutoTokenizer

from his_gpt_core.answering.parsing.query import Query
from his_gpt_core.cli import annotate
from his_gpt_core.corpus.text.annotations import Annotation
from his_gpt_core.corpus.text.captions import joint_captions, motion_captions, scene_captions
from his_gpt_core.corpus.text.opinions import open_question
from his_gpt_core.corpus.text.pose_narration import narrate_pose
from his_gpt_core.corpus.text.questions import TASKS, Exchange, write_questions
from his_gpt_core.corpus.text.reference_answers import reference_answer
from his_gpt_core.corpus.text.scene_graph import Edge, referring_expressions, scene_graph
from his_gpt_core.corpus.text.written_texts import TASK_BRIEFS, read_written_texts, write_exchanges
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


@pytest.mark.parametrize(
    ("now_s", "query", "answer"),
    [
        (SEATED, Query("activity", "what is she doing"), "She is sitting on the sofa."),
        (SEATED, Query("activity", "he", when="after", anchor="reach"), "He was walking."),
        (SEATED, Query("activity", "he", when="before", anchor="drink"), None),
        (
            SEATED,
            Query("side", "in front of me", side="front"),
            "The coffee table is in front of you.",
        ),
        (SEATED, Query("locate", "he", ("floor lamp",)), "The lamp is on his left."),
        (SEATED, Query("closer", "", ("fridge", "coffee table")), "The coffee table is closer."),
        (SEATED, Query("reach_check", "he", ("fridge",)), "No, it is too far."),
        (SEATED, Query("interaction", "he", ("fridge",)), "He was reaching for it."),
        (SEATED, Query("contact_parts", "he", ("couch",)), "His hips and thighs rest on it."),
        (SEATED, Query("distance", "he", ("piano",)), "I can't see a piano here."),
        (
            SEATED,
            Query("advice", "I am thirsty", need="drink"),
            "Try the refrigerator, on your right.",
        ),
        (SEATED, Query("advice", "I want a bath", need="bathe"), "I can't see a bathtub here."),
        (REACHING, Query("contact_parts", "she", ("fridge",)), "Her right hand touches it."),
        (WALKING, Query("intent", "they"), "They will probably sit on the sofa."),
        (WALKING, Query("destination", "the person"), "The person is heading for the sofa."),
    ],
)
def test_reference_answers(now_s, query, answer):
    assert reference_answer(annotation_at(now_s), query) == answer


def test_questions_cover_all_16_tasks_vary_and_are_sometimes_unanswerable():
    def write():
        rng = random.Random(0)
        return [
            e
            for now_s in (REACHING, WALKING, SEATED) * 6
            for e in write_questions(annotation_at(now_s), 25, rng)
        ]

    exchanges = write()
    assert exchanges == write()
    assert {exchange.task for exchange in exchanges} == set(TASKS) == set(TASK_BRIEFS)
    assert len(TASKS) == 16
    assert len({exchange.question for exchange in exchanges}) > 0.95 * len(exchanges)
    assert 0.01 < np.mean(["can't see" in exchange.answer for exchange in exchanges]) < 0.15
    assert all(
        e.answer[0].isupper() and e.answer.endswith(".") and len(e.answer.split()) < 30
        for e in exchanges
    )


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
