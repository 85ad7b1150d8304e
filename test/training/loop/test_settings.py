"""Runs that an earlier release began, whose checkpoints lack the options added since."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
import torch
from training.loop.toy_stage import SCHEDULE, Toy

from his_gpt_core.training.loop.settings import RunSettings
from his_gpt_core.training.loop.stage import StageOptions
from his_gpt_core.training.loop.trainer import train
from his_gpt_core.world.errors import HisError

SHORT = replace(SCHEDULE, steps=4)


@dataclass(frozen=True)
class Noise:
    spread: float = 0.1
    axes: tuple[int, ...] = (0, 1)


@dataclass(frozen=True)
class Augmentation:
    mirror: bool = True
    noise: Noise = field(default_factory=lambda: Noise(spread=0.3))


@dataclass(frozen=True)
class LaterOptions(StageOptions):
    cache: Path | None = Path("cache")
    augmentation: Augmentation = field(default_factory=Augmentation)
    extra_noise: Noise | None = None
    layers: tuple[Noise, ...] = ()
    weights: dict[str, float] = field(default_factory=lambda: {"pose": 1.0, "travel": 0.5})


def changes(options, lacking, schedule=SHORT):
    """What differs from the same settings, stored without the key at a path such as `a.0.b`."""
    settings = RunSettings(options, schedule, processes=1, precision="fp32")
    stored = group = settings.as_json()
    *parents, key = lacking.split(".")
    for parent in parents:
        group = group[int(parent) if parent.isdigit() else parent]
    del group[key]
    return settings.changes_since(stored)


def test_a_run_resumes_under_new_options_only_at_their_defaults(tmp_path, capsys):
    whole, resumed = Toy(), Toy()
    train("toy", whole, SHORT, StageOptions(out=tmp_path, tiny=True))
    (tmp_path / "toy/step-00000004.safetensors").unlink()
    options = LaterOptions(out=tmp_path, tiny=True)

    with pytest.raises(HisError, match="cache was cache, now None"):
        train("toy", Toy(), SHORT, replace(options, cache=None))
    train("toy", resumed, SHORT, options)
    assert "resuming after step 2" in capsys.readouterr().err
    torch.testing.assert_close(resumed.trained_state(), whole.trained_state(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("lacking", "name", "at_default", "changed"),
    [
        ("augmentation", "augmentation", Augmentation(), Augmentation(mirror=False)),
        ("augmentation.mirror", "augmentation", Augmentation(), Augmentation(mirror=False)),
        # The default that the group gives its part counts, and not that of the part's class.
        ("augmentation.noise.spread", "augmentation", Augmentation(), Augmentation(noise=Noise())),
        ("extra_noise.axes", "extra_noise", Noise(0.7), Noise(0.7, axes=(2,))),
        ("layers.0.axes", "layers", (Noise(0.7),), (Noise(0.7, axes=(2,)),)),
        ("weights.travel", "weights", {"travel": 0.5}, {"travel": 2.0}),
    ],
)
def test_a_key_lacking_at_any_depth_was_its_default(lacking, name, at_default, changed):
    assert changes(LaterOptions(**{name: at_default}), lacking) == []
    (change,) = changes(LaterOptions(**{name: changed}), lacking)
    assert change.startswith(f"{name} was ")


def test_a_key_lacking_from_the_schedule_was_its_default():
    assert changes(StageOptions(), "betas") == []
    clipped = replace(SHORT, clip_norm=5.0)
    assert changes(StageOptions(), "clip_norm", clipped) == ["clip_norm was 1.0, now 5.0"]
