"""Rebuild the scene encoder, the motion VQ-VAE and the activity classifier, each as it is shipped."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path

from his_gpt_core.corpus.build import CorpusOptions, build_corpus
from his_gpt_core.training.loop.stage import StageOptions
from his_gpt_core.training.stages import activity_stage, motion_vqvae_stage, scene_encoder_stage
from his_gpt_core.training.stages.activity_examples import MOST_ROOMS
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True)
class EncodersOptions(StageOptions):
    motion: Path | None = None
    """A labelled motion library. With it, as much of the corpus as these stages need is built first."""
    score_test: bool = False
    """Also score the two motion networks on the `test` actors."""


def run(options: EncodersOptions) -> dict[str, float]:
    shared = asdict(options)
    motion, score_test = shared.pop("motion"), shared.pop("score_test")
    if motion is not None:
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                "with several processes, run `his-gpt corpus` first and omit --motion",
            )
        rooms = 1 if options.tiny else MOST_ROOMS
        build_corpus(CorpusOptions(motion, out=options.corpus, rooms=rooms, validation_rooms=0))
    figures = {
        "scene_encoder": scene_encoder_stage.run(scene_encoder_stage.SceneEncoderOptions(**shared)),
        "motion_vqvae": motion_vqvae_stage.run(
            motion_vqvae_stage.MotionVqvaeOptions(**shared, score_test=score_test)
        ),
        "activity": activity_stage.run(
            activity_stage.ActivityOptions(**shared, score_test=score_test)
        ),
    }
    return {
        f"{network}/{name}": value
        for network, part in figures.items()
        for name, value in part.items()
    }
