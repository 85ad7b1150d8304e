"""What release 0.1.0 wrote still opens whole, and what was written for it still runs."""

import csv
import json
import os
import runpy
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from textwrap import dedent

import numpy as np
import pytest
import torch
from compatibility.snapshots import RELEASES, ROOT
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file

from his_gpt_core import open_scene, read_motion, training
from his_gpt_core.answering.his_encoders import Encoders
from his_gpt_core.answering.his_gpt import HisGptBackend
from his_gpt_core.cli.main import main
from his_gpt_core.corpus.store import Corpus
from his_gpt_core.model.his_gpt import HisGpt
from his_gpt_core.model.his_inputs import HisInputs

RELEASE = RELEASES / "0.1.0"
EXAMPLE = RELEASE / "programs/own_encoder_and_loss.py"
OBJECTS = [
    (0, "floor", ""),
    (1, "wall", ""),
    (2, "sofa", "Grandma's sofa"),
    (3, "coffee table", ""),
    (7, "television", ""),
    (10, "chair", ""),
    (12, "refrigerator", "Kühlschrank"),
]
FORECAST = "train forecast --steps 10 --tiny --precision fp32"


@pytest.fixture(scope="module")
def expected():
    with np.load(RELEASE / "expected.npz") as arrays:
        return dict(arrays)


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    """A copy of the release's files, as the working directory."""
    folder = shutil.copytree(RELEASE / "stored", tmp_path.resolve() / "stored")
    shutil.unpack_archive(folder / "weights.zip", folder)
    for name in ("corpus/corpus.json", "evaluation/facts.answers.settings.json"):
        fill_in(folder / name, "{folder}", str(folder))
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def judge():
    """A chat server on loopback that gives every answer the grade 2, and notes who asked."""

    class GenerousJudge(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            server.authorisations.append(self.headers["Authorization"])
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'data: {"choices": [{"delta": {"content": "2"}}]}\n\n')
            self.wfile.write(b"data: [DONE]\n\n")

    with HTTPServer(("127.0.0.1", 0), GenerousJudge) as server:
        server.url, server.authorisations = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def fill_in(path, placeholder, value):
    path.write_text(path.read_text().replace(placeholder, value))


def run_python(*arguments, **environment):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])} | environment
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


def names_in(scene):
    return [(item.id, item.label, item.name) for item in scene.objects]


def arrays_under(prefix, expected):
    return {
        name.removeprefix(prefix): array
        for name, array in expected.items()
        if name.startswith(prefix)
    }


def curves(run):
    """Without the columns that a later release may add."""
    with (run / "curves.csv").open() as file:
        return [(int(row["step"]), float(row["loss"])) for row in csv.DictReader(file)]


def assert_weights_are_as_stored(folder):
    written = load_file(f"{folder}/model.safetensors")
    for name, tensor in load_file(RELEASE / "stored" / folder / "model.safetensors").items():
        assert_array_equal(written[name], tensor, err_msg=name)


def test_a_saved_map_opens_whole(expected):
    scene = open_scene("home.hismap")
    assert names_in(scene) == OBJECTS
    assert [item.confidence for item in scene.objects] == [1, 1, 1, 0.625, 1, 0.5, 1]
    assert (scene.revision, scene.next_id, scene.floor_z) == (7, 21, 0.015625)
    for item in scene.objects:
        for field in ("points", "colours", "embedding"):
            assert_array_equal(getattr(item, field), expected.get(f"{item.id}/{field}"))
    assert_array_equal(scene.clutter.points, expected["clutter/points"])
    assert_array_equal(scene.clutter.colours, expected["clutter/colours"])
    assert_array_equal(scene.grid.cells, expected["grid"])
    assert (scene.grid.origin.tolist(), scene.grid.cell_m) == ([-0.25, 0.125], 0.5)


@pytest.mark.parametrize("path", ["room/scene.ply", "room"])
def test_a_scene_file_opens_with_its_labels_and_names(expected, path):
    scene = open_scene(path)
    assert names_in(scene) == OBJECTS
    for item in scene.objects:
        assert_array_equal(item.points, expected[f"{item.id}/points"])
        assert_array_equal(item.colours, expected.get(f"{item.id}/colours", 128))
    assert_array_equal(scene.clutter.points, expected["clutter/points"])


def test_a_motion_file_opens_whole(expected):
    motion = read_motion("room/motion.npz")
    assert_allclose(motion.joints, expected["joints"], atol=1e-6)
    assert_allclose(np.diff(motion.times), 0.2, atol=1e-6)


@pytest.mark.parametrize("split", ["train", "validation"])
def test_a_corpus_gives_its_episodes(expected, split):
    (episode,) = Corpus("corpus").episodes(split)
    assert (episode.name, episode.room) == (f"{split}00000-0", f"{split}00000")
    assert episode.description == "To the fridge, then the sofa."
    assert [
        (span.activity, span.start_s, span.end_s, span.object_id) for span in episode.spans
    ] == [
        ("stand", 0, 0.6, -1),
        ("walk", 0.6, 2.4, 12),
        ("stand", 2.4, 5.7, -1),
        ("reach", 2.6, 4.8, 12),
        ("walk", 5.7, 8.0, 2),
    ]
    assert [span.activity for span in episode.future_spans] == ["walk", "sit down", "sit"]
    assert (episode.goal_id, episode.at(1.0).goal_id) == (2, 12)
    joints = np.concatenate([episode.motion.joints, episode.future.joints])
    assert_allclose(joints[::30], expected["episode_joints"], atol=0.001)
    assert_array_equal(episode.scene.by_id[2].points, expected["2/points"])


def test_a_corpus_gives_its_library(expected):
    (clip,) = Corpus("corpus").clips("train")
    assert (clip.name, clip.actor, clip.licence) == ("stroll", "ann", "MIT")
    assert [(span.activity, span.end_s) for span in clip.spans] == [("stand", 0.6), ("walk", 2.0)]
    assert_allclose(clip.joints[::30], expected["episode_joints"][:2], atol=0.001)


def test_a_corpus_resumes_and_keeps_its_rooms(stored):
    shutil.copytree("corpus/library", "library")
    rooms = {path: path.read_bytes() for path in stored.glob("corpus/rooms/*/*")}
    command = "corpus --motion library --out corpus --rooms 1 --validation-rooms 1 --no-catalogue"
    assert main(command.split()) == 0
    assert len(rooms) == 4
    assert {path: path.read_bytes() for path in rooms} == rooms


def test_an_interrupted_run_goes_on_from_its_checkpoint(stored):
    run = stored / "runs/forecast"
    (run / "step-00000010.safetensors").unlink()
    (run / "curves.csv").unlink()
    assert main(FORECAST.split()) == 0
    assert curves(run)[:8] == curves(RELEASE / "stored/runs/forecast")[:8]
    assert [step for step, _ in curves(run)[8:]] == [9, 10]


def test_a_finished_run_gives_its_weights_again():
    shutil.rmtree("runs/weights")
    assert main(FORECAST.split()) == 0
    assert_weights_are_as_stored("runs/weights/forecast")


@pytest.mark.slow
def test_an_added_stage_is_found_and_resumes_to_the_same_end(stored, monkeypatch, capsys):
    """The end depends on the stored weights, the optimiser's moments, and each step's seed."""
    monkeypatch.setattr(training, "__path__", [*training.__path__, str(RELEASE / "programs")])
    (stored / "runs/line/step-00000010.safetensors").unlink()
    assert main(["train", "line", "--slope", "3", "--precision", "fp32"]) == 0
    output = capsys.readouterr()
    figures = json.loads(output.out.splitlines()[-1])
    assert "after step 5" in output.err
    assert [figures["slope"], figures["offset"]] == pytest.approx([1.084393, -0.169441], abs=1e-4)


@pytest.mark.slow
def test_the_example_resumes_its_his_gpt_run_and_answers(capsys):
    shutil.rmtree("boxes/weights")
    arguments = """
        --out boxes --tiny --steps 1 --precision fp32 --model.backbone backbone --model.no-cues
        --model.projector-width 8 --model.aint-width 8 --model.lora-rank 2 --fit.steps 0
        --cuts-per-episode 1 --stage1.texts-per-scene 2 --stage2.texts-per-scene 2"""
    runpy.run_path(str(EXAMPLE))["main"](arguments.split())
    assert capsys.readouterr().err.count("after step 1") == 2
    assert_weights_are_as_stored("boxes/weights/his_gpt")


@pytest.mark.slow
def test_the_example_trains_with_its_own_loss(stored):
    arguments = """
        --out fresh --tiny --steps 1 --precision fp32 --model.backbone backbone
        --fit.scenes-per-step 1 --stage1.steps 0 --stage2.steps 0 --cuts-per-episode 1"""
    runpy.run_path(str(EXAMPLE))["main"](arguments.split())
    assert "smoothness" in (stored / "fresh/his_gpt_fit/curves.csv").read_text()


def test_his_gpt_weights_give_the_same_tokens_and_cues(stored, expected):
    model = HisGpt.from_pretrained(stored / "weights/his_gpt", dtype=torch.float32)
    inputs = {name: torch.tensor(row) for name, row in arrays_under("inputs/", expected).items()}
    with torch.no_grad():
        tokens = model.encode(HisInputs(**inputs))
    for prefix, holder in (("tokens/", tokens), ("cues/", tokens.cues)):
        for name, array in arrays_under(prefix, expected).items():
            assert_allclose(getattr(holder, name), array, rtol=1e-3, atol=1e-3, err_msg=name)


def test_the_vq_vae_beside_his_gpt_gives_the_same_codes(stored, expected):
    encoder = Encoders.beside(stored / "weights/his_gpt").motion
    assert_allclose(encoder.encode(read_motion("room/motion.npz")), expected["motion_codes"])


@pytest.mark.slow
def test_his_gpt_weights_write_the_same_words(stored):
    """The weights are random. Each token here wins widely, so rounding to 8 bits cannot turn it."""
    checkpoint = stored / "weights/his_gpt"
    objects = runpy.run_path(str(EXAMPLE))["HeightHistogram"]()
    backend = HisGptBackend(checkpoint, Encoders(objects, Encoders.beside(checkpoint).motion))
    scene, motion = open_scene("home.hismap"), read_motion("room/motion.npz")

    def words(*seen_and_asked):
        return "".join(backend.generate(*seen_and_asked, max_tokens=3))

    assert words(scene, motion, "Is he sitting?") == "information\ufffdZ"
    assert words(scene, None, "What next?") == "videdndy"
    assert words(None, motion, "Where is he?") == "nd\u06fe"


@pytest.mark.slow
def test_perception_uses_the_weights_that_the_environment_names():
    """Unlike the shipped segmenter, this one has random weights, and finds no furniture."""
    program = """
        import json
        from his_gpt_core import open_scene
        from his_gpt_core.answering.his_encoders import Encoders

        found = open_scene("room", ignore_labels=True)
        sofa = Encoders().objects.encode(open_scene("room"))[2]
        print(json.dumps([[item.label for item in found.things], sofa[:4].tolist()]))"""
    result = run_python("-c", dedent(program), HIS_GPT_PERCEPTION_WEIGHTS="weights")
    assert result.returncode == 0, result.stderr
    labels, embedding = json.loads(result.stdout)
    assert set(labels) == {"object"}
    assert embedding == pytest.approx([-0.0188, 0.0653, 0.0226, -0.0403], abs=1e-3)


@pytest.mark.parametrize(("package", "command"), [("his_gpt_core", "train"), ("his_gpt_ros", "up")])
def test_a_package_runs_as_its_command(package, command):
    result = run_python("-m", package, "--help")
    assert result.returncode == 0, result.stderr
    assert command in result.stdout.split()


@pytest.mark.slow
def test_furniture_is_looked_for_where_the_environment_says():
    program = "from his_gpt_core.corpus.rooms import generate_home; generate_home(0)"
    result = run_python("-c", program, HIS_GPT_FURNITURE="no_meshes", XDG_CACHE_HOME="no_cache")
    assert "HisError" in result.stderr
    assert "no_meshes" in result.stderr


@pytest.mark.slow
def test_the_path_error_module_runs_as_a_program():
    result = run_python("-m", "his_gpt_core.evaluation.path_error", "room")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("room: ")


@pytest.mark.slow
def test_a_file_of_questions_is_answered_with_the_same_keys(stored):
    assert main(["answer", "questions.jsonl", "--out", "answers.jsonl", "--mode", "facts"]) == 0
    sofa = json.loads((stored / "answers.jsonl").read_text().splitlines()[0])
    assert isinstance(sofa["answer"], str)
    assert (sofa["id"], sofa["source"], sofa["object_ids"]) == ("q1", "facts", [2])
    assert (sofa["plan"], sofa["route"], sofa["needs_clarification"]) == ([], [], False)


def test_an_evaluation_resumes_with_its_answers_and_grades(stored, judge, monkeypatch):
    """Of three answers, the first two were graded 2 and 1. Only the third is left to do."""
    monkeypatch.setenv("HIS_GPT_API_KEY", "made-up")
    fill_in(stored / "evaluation/facts.grades.settings.json", "{judge}", judge.url)
    answers = (stored / "evaluation/facts.answers.jsonl").read_text()
    command = f"eval questions.jsonl --out evaluation --systems facts --runs 1 --judge {judge.url}"
    assert main(command.split()) == 0
    assert judge.authorisations == ["Bearer made-up"]
    assert (stored / "evaluation/facts.answers.jsonl").read_text() == answers
    table = (stored / "evaluation/table.md").read_text()
    assert "| dialogue | 75.0 |" in table
    assert "| interacting_object | 100.0 |" in table
