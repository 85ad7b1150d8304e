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


class HeightHistogram:
    """An object as the share of its points in each 15 cm of height."""

    signature = EncoderSignature(
        "height profile", 16
    )  # saved with the weights, which refuse any other encoder

    def encode(self, scene: Scene) -> np.ndarray:
        heights = (item.points[:, 2] - scene.floor_z for item in scene.objects)
        return np.array([np.histogram(z.clip(0, 2.4), 16, (0, 2.4))[0] / len(z) for z in heights])


def smoothness(model: HisGpt, tokens: Tokens, inputs: HisInputs) -> dict[str, Tensor]:
    """Neighbouring motion tokens should be alike."""
    pairs = inputs.step_mask[:, 1:] & inputs.step_mask[:, :-1]
    unlikeness = 1 - functional.cosine_similarity(tokens.steps[:, 1:], tokens.steps[:, :-1], dim=-1)
    return {"smoothness": 0.1 * (unlikeness * pairs).sum() / pairs.sum().clamp(min=1)}


def main(arguments: Sequence[str] | None = None) -> None:
    options = tyro.cli(Options, args=arguments)
    options = replace(
        options, model=replace(options.model, name_weight=0)
    )  # these features are not in a text space
    encoders = Encoders(objects=HeightHistogram())
    run(options, encoders, smoothness)
    backend = HisGptBackend(options.weights_folder("his_gpt"), encoders)
    print(
        "".join(backend.generate(demo_scene(), demo_motion(), "What is he doing?", max_tokens=16))
    )


if __name__ == "__main__":
    main()
