import json

import pytest
from motion_fixtures import body, write_small_library

from his_gpt_core.cli import corpus, train
from his_gpt_core.model.motion.vqvae import MotionVqVae
from his_gpt_core.situation.recognition import Recogniser
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.motion import Motion


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    sizes = [
        "--rooms",
        "1",
        "--validation-rooms",
        "0",
        "--episodes-per-room",
        "2",
        "--no-catalogue",
    ]
    corpus.main(
        [
            "--motion",
            str(write_small_library(folder / "motion")),
            "--out",
            str(folder / "corpus"),
            *sizes,
        ]
    )
    return folder


def run(folder, capsys, stage, *options):
    train.main(
        [
            stage,
            "--corpus",
            str(folder / "corpus"),
            "--out",
            str(folder / "runs"),
            "--tiny",
            *options,
        ]
    )
    return json.loads(capsys.readouterr().out.splitlines()[-1])


def test_a_tiny_vqvae_learns_and_saves(folder, capsys):
    figures = run(folder, capsys, "motion-vqvae", "--steps", "24", "--score-test")
    assert figures["test_joint_error_cm"] < 25  # 50 for a body of zeros
    network = MotionVqVae.from_pretrained(folder / "runs/weights/motion_vqvae")
    assert len(network.tokenize(Motion.at_rate(body(), 30)).codes) == 24


def test_a_tiny_classifier_learns_what_walking_is(folder, capsys):
    run(folder, capsys, "activity", "--steps", "40")
    spans = Recogniser.from_pretrained(folder / "runs/weights/activity").spans(
        None, Motion.at_rate(body(), 30)
    )
    assert max(spans, key=lambda span: span.confidence).activity == "walk"


def test_one_command_trains_all_three_encoders(folder, capsys):
    figures = run(folder, capsys, "encoders", "--out", str(folder / "all"))
    networks = {path.parent.name for path in folder.glob("all/weights/*/model.safetensors")}
    assert (
        networks
        == {name.split("/")[0] for name in figures if "/" in name}
        == {"scene_encoder", "motion_vqvae", "activity"}
    )


def test_an_unknown_stage_lists_the_real_ones():
    with pytest.raises(HisError, match=r"activity.*motion-vqvae"):
        train.main(["vqgan"])
