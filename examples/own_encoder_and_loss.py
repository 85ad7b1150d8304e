"""Train HIS-GPT with another object encoder and one more loss, then ask it a question.

python examples/own_encoder_and_loss.py --corpus corpus --out runs/boxes --tiny
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import tyro
from torch import Tensor
from torch.nn import functional

from his_gpt_core.answering.his_encoders import Encoders
from his_gpt_core.answering.his_gpt import HisGptBackend
from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.model.his_config import EncoderSignature
from his_gpt_core.model.his_gpt import HisGpt, Tokens
from his_gpt_core.model.his_inputs import HisInputs
from his_gpt_core.training.his_gpt_stage import Options, run
from his_gpt_core.world.scene import Scene

HIGHEST_M = 2.4
HEIGHT_BINS = 16
SMOOTHNESS_WEIGHT = 0.1


class HeightProfile:
    """An object as the share of its points in each 15 cm of height."""

    # Saved with the weights, which refuse any other encoder.
    signature = EncoderSignature("height profile", HEIGHT_BINS)

    def encode(self, scene: Scene) -> np.ndarray:
        """A row for each of the scene's objects."""
        profiles = []
        for item in scene.objects:
            heights_m = (item.points[:, 2] - scene.floor_z).clip(0, HIGHEST_M)
            counts, _ = np.histogram(heights_m, HEIGHT_BINS, range=(0, HIGHEST_M))
            profiles.append(counts / len(heights_m))
        return np.array(profiles)


def smoothness(model: HisGpt, tokens: Tokens, inputs: HisInputs) -> dict[str, Tensor]:
    """Neighbouring motion tokens should be alike. This joins AInt's losses, and gets a curve."""
    pairs = inputs.step_mask[:, 1:] & inputs.step_mask[:, :-1]
    distances = 1 - functional.cosine_similarity(tokens.steps[:, 1:], tokens.steps[:, :-1], dim=-1)
    return {"smoothness": SMOOTHNESS_WEIGHT * (distances * pairs).sum() / pairs.sum().clamp(min=1)}


def main(arguments: Sequence[str] | None = None) -> None:
    """Takes the flags of `his-gpt train his-gpt`."""
    options = tyro.cli(Options, args=arguments)
    # These features are not in a text space, so a label's embedding cannot be mixed into them.
    options = replace(options, model=replace(options.model, name_weight=0))
    encoders = Encoders(objects=HeightProfile())
    run(options, encoders, smoothness)

    backend = HisGptBackend(options.weights_folder("his_gpt"), encoders)
    pieces = backend.generate(demo_scene(), demo_motion(), "What is he doing?", max_tokens=16)
    print("".join(pieces))


if __name__ == "__main__":
    main()
