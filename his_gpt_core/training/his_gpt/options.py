"""The settings of HIS-GPT's training. Every ablation in tables 3, 4 and 9 of the paper is one of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from his_gpt_core.model.his_gpt.config import HisGptConfig
from his_gpt_core.training.loop.stage import StageOptions

CaptionKind = Literal["joint", "scene", "motion"]


@dataclass(frozen=True)
class AintWeights:
    """The weights of AInt's losses in the fit and in stage 1; 0 leaves one out."""

    activity: float = 0.5
    relation: float = 0.5
    contact: float = 0.1


@dataclass(frozen=True)
class FitOptions:
    """Before stage 1: fit the projectors and the cue reader to words, without running the language model."""

    steps: int = 2000
    """0 leaves it out."""
    learning_rate: float = 3e-3
    scenes_per_step: int = 16


@dataclass(frozen=True)
class LanguageOptions:
    steps: int
    """0 leaves the stage out."""
    learning_rate: float
    """Of LoRA, or of everything where there is no cue reader."""
    warmup_steps: int
    scenes_per_step: int
    """In each process."""
    texts_per_scene: int
    """How many captions or questions are packed behind one scene and motion."""
    lora: bool = True
    tune_tokens: bool = True
    """Train the projectors, LTP and the cue reader."""


@dataclass(frozen=True)
class HisOptions(StageOptions):
    model: HisGptConfig = HisGptConfig()  # noqa: RUF009
    aint: AintWeights = AintWeights()
    fit: FitOptions = FitOptions()
    stage1: LanguageOptions = LanguageOptions(30, 2e-3, 8, 1, 12)
    stage2: LanguageOptions = LanguageOptions(1000, 2e-3, 15, 1, 22, tune_tokens=False)
    captions: tuple[CaptionKind, ...] = ("joint", "scene", "motion")
    """The data of stage 1."""
    rooms: int = 110
    """The most rooms of the corpus to train on."""
    cuts_per_episode: int = 3
    """How many moments of each episode are annotated."""
    checks: int = 48
    """How many held-out scenes a validation asks about."""
    texts: Path | None = None
    """More captions and questions about the corpus's episodes, as JSON Lines like those of `his-gpt annotate`."""
    release: Path | None = None
    """Train on the authors' `annotations` folder, and not on a corpus."""
    lora_from: Path | None = None
    """A folder of HIS-GPT weights whose LoRA to start from."""
    cache: Path | None = None
    """Where encoded examples are kept; by default OUT/his_gpt_examples. Runs may share it."""
