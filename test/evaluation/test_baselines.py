import json
import random

import numpy as np
import pytest
from chat_server import serving
from his_fixtures import annotation_at
from homes import SEATED_S, WALKING_S, person, room

from his_gpt_core import Agent, AgentConfig, Motion
from his_gpt_core.answering.generation.his_gpt import HisGptBackend
from his_gpt_core.cli.main import main
from his_gpt_core.corpus.text.captions import motion_captions, scene_captions
from his_gpt_core.evaluation.systems.opening import MOTION_REQUEST, SCENE_REQUEST, one_frame_held
from his_gpt_core.formats.json_lines import write_records
from his_gpt_core.formats.motion.motion_file import write_motion
from his_gpt_core.formats.scenes.scene_file import write_scene


@pytest.fixture
def command(tmp_path):
    """Two questions about each of two clips of one room."""
    write_scene(room(), tmp_path / "scene.ply")
    write_motion(person(), tmp_path / "motion.npz")
    asked = {"scene": "scene.ply", "motion": "motion.npz", "question": "Why?", "reference": "So."}
    ends_s = [WALKING_S, WALKING_S, SEATED_S, SEATED_S]
    rows = [asked | {"id": index, "end": end_s} for index, end_s in enumerate(ends_s)]
    write_records(tmp_path / "questions.jsonl", rows)
    return f"eval {tmp_path}/questions.jsonl --out {tmp_path}/run".split()


@pytest.fixture
def shown(monkeypatch):
    """What HIS-GPT is given, call by call. No weights are loaded, and it says what it was asked."""
    calls = []

    def load(self, checkpoint):
        self.folder = checkpoint

    def generate(self, scene, motion, question, *_):
        calls.append((self.folder.name, scene, motion))
        yield f"<{question}>"

    monkeypatch.setattr(HisGptBackend, "__init__", load)
    monkeypatch.setattr(HisGptBackend, "generate", generate)
    return calls


def test_each_system_has_its_checkpoint_and_sees_only_its_share(command, shown):
    systems = ["our-scene-llm", "our-scene-llm-frame", "his-gpt-direct", "his-gpt-cues"]
    assert main([*command, "--systems", *systems]) == 0
    folders, scenes, motions = zip(*shown[3::4], strict=True)
    assert folders == ("his_gpt_direct", "his_gpt_direct", "his_gpt_direct", "his_gpt")
    assert all(scene.objects for scene in scenes)
    nobody, *people = motions
    assert nobody is None
    assert [np.ptp(each.joints, axis=0).max() > 0.01 for each in people] == [False, True, True]


def test_the_captioners_see_a_room_or_a_clip_once_and_never_both(command, shown):
    requests = []
    with serving(lambda _: ["Because."], requests) as url:
        options = ["--systems", "our-captioners", "--chat-model", url, "--server-model", "any"]
        assert main([*command, *options]) == 0
    seen = [(scene is not None, motion is not None) for _, scene, motion in shown]
    assert seen == [(True, False), (False, True), (False, True)]
    prompt = requests[-1]["messages"][0]["content"]
    assert f"The room: <{SCENE_REQUEST}>\nThe person: <{MOTION_REQUEST}>\n\nWhy?" in prompt


def test_a_chat_model_is_no_checkpoint_for_a_baseline(command, capsys):
    assert main([*command, "--systems", "our-scene-llm", "--backend", "some/chat-model"]) == 2
    assert "need a HIS-GPT checkpoint" in capsys.readouterr().err


def test_the_captioners_are_asked_what_they_learn():
    annotation = annotation_at(SEATED_S)
    for request, captions in ((SCENE_REQUEST, scene_captions), (MOTION_REQUEST, motion_captions)):
        taught = [dict(captions(annotation, random.Random(seed))) for seed in range(20)]
        assert any(request in pairs for pairs in taught)


def test_the_frame_that_is_held_is_one_that_shows_the_body():
    joints = np.full_like(person().joints, np.nan)
    joints[7] = person().joints[7]
    assert (one_frame_held(Motion(joints, person().times)).joints == joints[7]).all()


@pytest.mark.parametrize(
    ("question", "is_about_someone"),
    [
        ("What is he doing?", True),
        ("Is anyone here?", True),
        ("What is on the left?", True),
        ("Why does she look so tired?", True),
        ("Describe the motion.", True),
        ("How many chairs are there?", False),
        ("How can I get better at drawing?", False),
    ],
)
def test_the_agent_unlike_a_baseline_makes_nobody_up(shown, question, is_about_someone):
    agent = Agent(AgentConfig("model", "his-gpt-direct"))
    agent.observe_scene(room())
    answer = agent.ask(question)
    assert answer.text == ("I can't see anybody now." if is_about_someone else f"<{question}>")
    assert answer.reason == ("not_observed" if is_about_someone else "")


def test_a_run_resumes_only_with_its_own_weights(command, shown, tmp_path, capsys, caplog):
    checkpoint = tmp_path / "checkpoint"
    checkpoint.mkdir()
    (checkpoint / "config.json").write_text('{"format_version": 1}')
    (checkpoint / "model.safetensors").write_text("first")
    command += ["--systems", "our-scene-llm", "--backend", str(checkpoint)]
    assert main(command) == main(command) == 0
    assert len(shown) == 4
    (checkpoint / "model.safetensors").write_text("later")
    assert main(command) == 2
    assert "made with another set of weights" in capsys.readouterr().err

    settings_path = tmp_path / "run/our-scene-llm.answers.settings.json"
    settings = json.loads(settings_path.read_text())
    del settings["set of weights"]  # As the first release wrote it.
    settings_path.write_text(json.dumps(settings))
    assert main(command) == 0
    assert "does not say which weights" in caplog.text
    assert len(shown) == 4
