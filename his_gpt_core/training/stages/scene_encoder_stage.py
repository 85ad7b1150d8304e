"""`his-gpt train scene-encoder`: match each object of the generated rooms to the text embedding of its name."""

from dataclasses import asdict, dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from his_gpt_core.corpus.rooms.scan_examples import load_examples
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.scene.encoder import SceneEncoder, SceneEncoderConfig
from his_gpt_core.model.text.encoder import shared_text_encoder
from his_gpt_core.training.loop.stage import Losses, Schedule, Stage
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.training.stages.scan_options import ScanOptions, label_indices
from his_gpt_core.world.kinds import same_family

_BATCH = 64


@dataclass(frozen=True)
class SceneEncoderOptions(ScanOptions):
    """Train the scene encoder."""


class SceneEncoderStage(Stage[tuple[Tensor, Tensor]]):
    network: SceneEncoder

    def __init__(
        self, examples: list[dict[str, np.ndarray]], held_out: int, label_names: tuple[str, ...]
    ) -> None:
        self.classes = {"labels": label_names}
        self.network = SceneEncoder(SceneEncoderConfig(label_names))
        self.network.label_vectors.copy_(torch.from_numpy(shared_text_encoder().embed(label_names)))
        self.points = torch.from_numpy(
            np.concatenate([example["object_points"] for example in examples])
        )
        self.labels = torch.tensor(
            label_indices(
                (name for example in examples for name in example["object_labels"]), label_names
            )
        )
        self.held_out = sum(len(example["object_labels"]) for example in examples[:held_out])
        self.related = torch.from_numpy(same_family(label_names)).float()
        # Rare kinds and large things are drawn more often than they occur; floors and walls are easy.
        labels, places = (
            self.labels[self.held_out :].numpy(),
            self.points[self.held_out :, :, :3].float(),
        )
        extent = (places.amax(dim=1) - places.amin(dim=1)).amax(dim=1).numpy().astype(float)
        chances = (
            np.bincount(labels)[labels] ** -0.35
            * extent.clip(0.15, 0.7)
            * np.where(labels < 2, 0.3, 1)
        )
        self.chances = chances / chances.sum()

    def batch(self, rng: np.random.Generator, step: int) -> tuple[Tensor, Tensor]:
        chosen = torch.from_numpy(
            self.held_out + rng.choice(len(self.chances), _BATCH, p=self.chances)
        )
        return _varied(self.points[chosen].float(), self.network.config.points), self.labels[chosen]

    def losses(self, batch: tuple[Tensor, Tensor]) -> Losses:
        points, labels = batch
        embeddings = self.network(points)
        logits = self.network.label_logits(embeddings)
        label = functional.cross_entropy(logits, labels, label_smoothing=0.03)
        family = (
            -(logits.softmax(dim=1) * self.related.to(logits.device)[labels])
            .sum(dim=1)
            .add(1e-6)
            .log()
            .mean()
        )
        # Contrast alone would let the vectors drift away from the words that were never trained on.
        distance = 1 - (embeddings * self.network.label_vectors[labels]).sum(dim=1).mean()
        return {
            "loss": label + 0.5 * family + 1.5 * distance,
            "label": label,
            "text distance": distance,
        }

    def validate(self) -> dict[str, float]:
        points, labels = (
            self.points[: self.held_out, : self.network.config.points],
            self.labels[: self.held_out],
        )
        embeddings = torch.cat(
            [self.network(part.float().to(self.device)) for part in points.split(_BATCH)]
        )
        guesses = self.network.label_logits(embeddings).argmax(dim=1).cpu()
        return {
            "label": float((guesses == labels).float().mean()),
            "family": float(self.related[guesses, labels].mean()),
        }


def _varied(points: Tensor, count: int) -> Tensor:
    """The same objects partly hidden, stretched, mirrored, a little turned, and often without colour."""
    batch = len(points)

    def sometimes(probability: float) -> Tensor:
        return torch.rand(batch, 1, 1) < probability

    along = points[..., :3] @ functional.normalize(torch.randn(batch, 3, 1), dim=1)
    hidden = sometimes(0.35) & (
        along > along.mean(1, True) + along.std(1, keepdim=True) * (0.2 + torch.rand(batch, 1, 1))
    )
    kept = (
        (torch.rand(points.shape[:2]) + hidden[..., 0])
        .topk(count, largest=False, sorted=False)
        .indices
    )
    points = points.gather(1, kept[..., None].expand(-1, -1, points.shape[2]))
    points = torch.where(sometimes(0.12), points[..., [1, 0, 2, 4, 3, 5, 6, 7, 8]], points)
    places, normals, colours = points.split(3, dim=2)
    signs = torch.cat(
        [1 - 2.0 * sometimes(0.5), 1 - 2.0 * sometimes(0.1), torch.ones(batch, 1, 1)], dim=2
    )
    places = (
        places
        * signs
        * torch.exp(0.05 * torch.randn(batch, 1, 3) + 0.04 * torch.randn(batch, 1, 1))
    )
    plan = torch.view_as_complex(places[..., :2].contiguous()) * torch.exp(
        0.05j * torch.randn(batch, 1)
    )
    places = torch.cat([torch.view_as_real(plan), places[..., 2:]], dim=2)
    places = places + 0.012 * torch.rand(batch, 1, 1) ** 2 * torch.randn_like(places)
    tinted = colours * torch.exp(0.15 * torch.randn(batch, 1, 3) + 0.2 * torch.randn(batch, 1, 1))
    return torch.cat(
        [places, normals, torch.where(sometimes(0.4) | (colours < 0), -1.0, tinted)], dim=2
    )


def run(options: SceneEncoderOptions) -> dict[str, float]:
    torch.manual_seed(options.seed)
    examples = load_examples(
        options.scan_folder, range(options.scan_count), not options.tiny, options.workers
    )
    stage = SceneEncoderStage(examples, options.held_out, options.labels("scene_encoder"))
    schedule = Schedule(options.step_count(full=5000), learning_rate=2.5e-3, weight_decay=0.05)
    figures = train("scene_encoder", stage, schedule, options)
    if is_main_process():
        save_weights(
            options.weights_folder("scene_encoder"),
            asdict(stage.network.config),
            stage.trained_state(),
        )
    return figures
