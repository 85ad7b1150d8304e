"""Rebuild the scene encoder, the motion VQ-VAE and the activity classifier, each as shipped."""

import os
from dataclasses import dataclass, fields
from pathlib import Path

from his_gpt_core.corpus.build import CorpusOptions, build_corpus
from his_gpt_core.training.loop.stage import StageOptions
from his_gpt_core.training.stages import activity_stage, motion_vqvae_stage, scene_encoder_stage
from his_gpt_core.training.stages.activity_examples import MOST_ROOMS
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True)
class EncodersOptions(StageOptions):
    motion: Path | None = None
    """A labelled motion library. With it, as much of the corpus as these stages need is built
    first."""
    score_test: bool = False
    """Also score the two motion networks on the `test` actors."""


def _build_corpus(library: Path, options: EncodersOptions) -> None:
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:
        message = "with several processes, run `his-gpt corpus` first and omit --motion"
        raise HisError(ErrorCode.BAD_REQUEST, message)
    rooms = 1 if options.tiny else MOST_ROOMS
    build_corpus(CorpusOptions(library, out=options.corpus, rooms=rooms, validation_rooms=0))


def run(options: EncodersOptions) -> dict[str, float]:
    """Train the three in turn, and return their figures, each named `NETWORK/FIGURE`."""
    if options.motion is not None:
        _build_corpus(options.motion, options)
    shared = {field.name: getattr(options, field.name) for field in fields(StageOptions)}
    scene_options = scene_encoder_stage.SceneEncoderOptions(**shared)
    vqvae_options = motion_vqvae_stage.MotionVqvaeOptions(**shared, score_test=options.score_test)
    activity_options = activity_stage.ActivityOptions(**shared, score_test=options.score_test)
    by_network = {
        scene_encoder_stage.NAME: scene_encoder_stage.run(scene_options),
        motion_vqvae_stage.NAME: motion_vqvae_stage.run(vqvae_options),
        activity_stage.NAME: activity_stage.run(activity_options),
    }
    return {
        f"{network}/{name}": value
        for network, figures in by_network.items()
        for name, value in figures.items()
    }
