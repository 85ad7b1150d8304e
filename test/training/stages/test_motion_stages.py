import json

import pytest
from motion_fixtures import body

from his_gpt_core.cli import train
from his_gpt_core.model.motion.vqvae import MotionVqVae
from his_gpt_core.situation.recognition import Recogniser
from his_gpt_core.training.stages import activity_stage, motion_vqvae_stage
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.motion import Motion


@pytest.fixture
def run(corpus, tmp_path, capsys, monkeypatch):
    """Runs a stage's tiny command into `tmp_path`, on small batches, and returns its figures."""
    monkeypatch.setattr(motion_vqvae_stage, "_BATCH_SIZE", 12)
    monkeypatch.setattr(activity_stage, "_BATCH_FRAMES", 384)

    def run(stage, *options):
        train.main([stage, "--corpus", str(corpus), "--out", str(tmp_path), "--tiny", *options])
        return json.loads(capsys.readouterr().out.splitlines()[-1])

    return run


@pytest.mark.slow
def test_a_tiny_vqvae_learns_and_saves(run, tmp_path):
    figures = run("motion-vqvae", "--steps", "24", "--score-test")
    assert figures["test_joint_error_cm"] < 25  # 50 for a body of zeros
    network = MotionVqVae.from_pretrained(tmp_path / "weights/motion_vqvae")
    assert len(network.tokenize(Motion.at_rate(body(), 30)).codes) == 24


@pytest.mark.slow
def test_a_tiny_classifier_learns_what_walking_is(run, tmp_path):
    run("activity", "--steps", "40")
    recogniser = Recogniser.from_pretrained(tmp_path / "weights/activity")
    spans = recogniser.spans(None, Motion.at_rate(body(), 30))
    assert max(spans, key=lambda span: span.confidence).activity == "walk"


@pytest.mark.slow
def test_one_command_trains_all_three_encoders(run, tmp_path):
    figures = run("encoders", "--steps", "1")
    saved = {path.parent.name for path in tmp_path.glob("weights/*/model.safetensors")}
    scored = {name.split("/")[0] for name in figures if "/" in name}
    assert saved == scored == {"scene_encoder", "motion_vqvae", "activity"}


def test_an_unknown_stage_lists_the_real_ones():
    with pytest.raises(HisError, match=r"activity.*motion-vqvae"):
        train.main(["vqgan"])
