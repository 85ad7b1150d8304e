import numpy as np
import pytest
import torch
from motion_fixtures import body

from his_gpt_core.formats.motion.library import read_library
from his_gpt_core.model.motion.features import completed, heading, motion_features, turned
from his_gpt_core.model.motion.vqvae import MotionVqVae, Quantiser
from his_gpt_core.model.runtime.hub import SHIPPED_WEIGHTS
from his_gpt_core.training.stages.motion_vqvae_stage import score
from his_gpt_core.world.motion import Motion

WALK = body()


def shipped_vqvae():
    return MotionVqVae.from_pretrained(SHIPPED_WEIGHTS / "motion_vqvae")


def test_features_are_the_same_anywhere_and_hold_the_speed():
    features = motion_features(WALK, 30)
    np.testing.assert_allclose(
        motion_features(turned(WALK, 2.5) + np.array([90, -7, 3]), 30), features, atol=1e-5
    )
    np.testing.assert_allclose(features[:, -4], 1.1, atol=0.005)


def test_someone_on_their_side_has_a_heading():
    on_the_side = body(speed=0)[0][:, [0, 2, 1]] * [1, 1, -1]
    assert heading(on_the_side) == pytest.approx(0, abs=0.1)


def test_hidden_joints_move_with_the_body():
    gliding = turned(body(speed=0), np.linspace(0, 2, 90)) + WALK[:, :1]
    seen = gliding.copy()
    seen[20:60, [18, 20]] = seen[:, [0, 3, 15]] = np.nan
    assert np.linalg.norm(completed(seen) - gliding, axis=-1).max() < 0.02


def test_the_codebook_finds_the_clusters():
    torch.manual_seed(0)
    quantiser, centres = Quantiser(codes=8, width=3, decay=0.9), 5 * torch.eye(3)
    for _ in range(60):
        quantiser(centres.repeat(20, 1) + 0.05 * torch.randn(60, 3))
    torch.testing.assert_close(
        quantiser.codebook[quantiser.eval()(centres)], centres, atol=0.15, rtol=0
    )


@pytest.mark.parametrize("frames", [1, 12, 13, 90])
def test_tokens_come_in_threes_and_end_with_the_motion(frames):
    motion = Motion.at_rate(WALK[:frames], 30, start_s=100)
    tokens = shipped_vqvae().tokenize(motion)
    assert len(tokens.codes) == len(tokens.times) == 3 * -(-frames // 12)
    assert motion.end_s - 0.06 < tokens.times[-1] <= motion.end_s


@pytest.mark.slow
def test_the_shipped_weights_rebuild_actors_they_never_saw(shared):
    figures = score(shipped_vqvae(), read_library(shared / "data/motion", ["test"]))
    assert figures["joint_error_cm"] < 6
    assert figures["codes_used"] >= 256
