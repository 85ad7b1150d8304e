"""A run goes on with the class list in its checkpoint, whatever the tables hold by then."""

import pytest
import torch

from his_gpt_core.formats.stored.weights_file import load_weights
from his_gpt_core.training.loop.run_folder import stored_classes
from his_gpt_core.training.stages import activity_stage, scan_options, scene_encoder_stage
from his_gpt_core.world.activities import ACTIVITIES

TWO_STEPS = {"steps": 2, "tiny": True, "checkpoint_every_s": 0}


def resumed_config(stage, options, capsys):
    """Takes the last step of a finished run again, and checks that it ends in the same weights."""
    folder = options.weights_folder(stage.NAME)
    _, uninterrupted = load_weights(folder)
    (folder / "model.safetensors").unlink()
    (options.out / stage.NAME / "step-00000002.safetensors").unlink()
    stage.run(options)
    assert "resuming after step 1" in capsys.readouterr().err
    config, resumed = load_weights(folder)
    torch.testing.assert_close(resumed, uninterrupted, rtol=0, atol=0)
    return config


@pytest.mark.slow
def test_an_activity_run_keeps_its_activities(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(activity_stage, "_TINY_EXCERPTS", 4)
    monkeypatch.setattr(activity_stage, "_BATCH_FRAMES", 128)
    options = activity_stage.ActivityOptions(corpus, tmp_path, **TWO_STEPS)
    earlier = [name for name in ACTIVITIES if name != "run"]
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(activity_stage, "_activities", lambda _: tuple(earlier))
        activity_stage.run(options)
    assert stored_classes(tmp_path / "activity") == {"activities": earlier}
    assert resumed_config(activity_stage, options, capsys)["activities"] == earlier


@pytest.mark.slow
def test_a_scene_encoder_run_keeps_its_labels(corpus, tmp_path, monkeypatch, capsys):
    pytest.importorskip("open3d")
    monkeypatch.setattr(scene_encoder_stage, "_BATCH_SIZE", 8)
    options = scene_encoder_stage.SceneEncoderOptions(corpus, tmp_path, **TWO_STEPS)
    earlier = [*scan_options.LABELS, "harp"]
    monkeypatch.setattr(scan_options, "LABELS", tuple(earlier))
    scene_encoder_stage.run(options)
    assert stored_classes(tmp_path / "scene_encoder") == {"labels": earlier}
    monkeypatch.setattr(scan_options, "LABELS", (*earlier, "lute"))
    assert resumed_config(scene_encoder_stage, options, capsys)["labels"] == earlier
