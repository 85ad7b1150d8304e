"""`his-gpt train segmenter`: name the patches of generated rooms, and tell which belong together."""

from dataclasses import asdict, dataclass, fields, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from his_gpt_core.corpus.rooms.scan_examples import FIRST_ROUGH, LABELS, load_examples
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.scene.segmenter import (
    SYMMETRIES,
    PatchGraph,
    Segmenter,
    SegmenterConfig,
    mirror,
)
from his_gpt_core.training.loop.stage import Losses, Schedule, Stage
from his_gpt_core.training.loop.trainer import is_main_process, to_device, train
from his_gpt_core.training.stages.scan_options import ScanOptions, label_indices
from his_gpt_core.world.kinds import same_family

_PATCHES_PER_BATCH = 1024
_PAIRS_PER_PATCH = 3
_WALL = LABELS.index("wall")


@dataclass(frozen=True)
class SegmenterOptions(ScanOptions):
    """Train the segmenter."""


@dataclass(frozen=True)
class Rooms:
    """One row a patch. `owners` is its object."""

    graph: PatchGraph
    labels: Tensor
    owners: Tensor
    to_centre: Tensor
    weights: Tensor


class SegmenterStage(Stage[Rooms]):
    network: Segmenter

    def __init__(
        self, examples: list[dict[str, np.ndarray]], held_out: int, label_names: tuple[str, ...]
    ) -> None:
        self.classes = {"labels": label_names}
        self.network = Segmenter(SegmenterConfig(label_names))
        self.related = torch.from_numpy(same_family(label_names)).float()
        self.validation: list[Rooms] = []
        self.rooms: list[Rooms] = []
        self.add(examples, held_out)

    def add(self, examples: list[dict[str, np.ndarray]], held_out: int, repeats: int = 1) -> None:
        rooms = [
            _room(example, self.classes["labels"]) for example in examples if "owners" in example
        ]
        self.validation = rooms[:held_out]
        self.rooms += rooms[held_out:] * repeats

    def batch(self, rng: np.random.Generator, step: int) -> Rooms:
        rooms: list[Rooms] = []
        while sum(len(room.graph) for room in rooms) < _PATCHES_PER_BATCH:
            rooms.append(_varied(self.rooms[rng.integers(len(self.rooms))], rng))
        # A CPU plans its matrix products afresh for each new shape, so every batch is cut to the same one.
        # Patches are numbered along x: the cut takes one end off the last room.
        rows = [
            torch.cat([getattr(room, field.name) for room in rooms]) for field in fields(Rooms)[1:]
        ]
        graph = _cut(PatchGraph.joined([room.graph for room in rooms]), _PATCHES_PER_BATCH)
        return Rooms(graph, *(row[:_PATCHES_PER_BATCH] for row in rows))

    def losses(self, batch: Rooms) -> Losses:
        found, weights = self.network(batch.graph), batch.weights / batch.weights.sum()
        label = (
            weights * functional.cross_entropy(found.label_logits, batch.labels, reduction="none")
        ).sum()
        in_family = (
            found.label_logits.softmax(dim=1) * self.related.to(weights.device)[batch.labels]
        ).sum(dim=1)
        family = -(weights * in_family.add(1e-6).log()).sum()
        centre = (
            weights * (batch.labels > _WALL) * (found.to_centre - batch.to_centre).abs().sum(dim=1)
        ).sum()
        first, second = batch.graph.pairs.T
        together = (batch.owners[first] == batch.owners[second]).float()
        pair_weights = (weights[first] * weights[second]).sqrt()
        errors = functional.binary_cross_entropy_with_logits(
            found.together_logits, together, reduction="none"
        )
        pairs = (pair_weights * errors).sum() / pair_weights.sum()
        return {
            "loss": 0.5 * label + 0.6 * family + 1.5 * centre + 3 * pairs,
            "label": label,
            "centre": centre,
            "pairs": pairs,
        }

    def validate(self) -> dict[str, float]:
        named, paired = [], []
        for room in self.validation:
            found = self.network(to_device(room.graph, self.device))
            is_thing, (first, second) = room.labels > _WALL, room.graph.pairs.T
            named.append(
                self.related[found.label_logits.argmax(dim=1).cpu(), room.labels][is_thing]
            )
            right = (found.together_logits.cpu() > 0) == (room.owners[first] == room.owners[second])
            paired.append(right[is_thing[first] | is_thing[second]].float())
        return {"family": float(torch.cat(named).mean()), "pairs": float(torch.cat(paired).mean())}


def _room(example: dict[str, np.ndarray], label_names: tuple[str, ...]) -> Rooms:
    graph = PatchGraph(*(torch.from_numpy(example[field.name]) for field in fields(PatchGraph)))
    graph = replace(graph, neighbours=graph.neighbours.long(), pairs=graph.pairs.long())
    owners, sizes = example["owners"], example["sizes"]
    labels = np.array(label_indices(example["owner_labels"], label_names))[owners]
    # Objects are scored one by one, so a wall must not outweigh a chair. Mixed patches have no true answer.
    weights = (
        example["purity"] ** 3
        * np.sqrt(sizes)
        / np.bincount(owners, sizes)[owners].clip(150, 5000) ** 0.35
    )
    to_centre = torch.from_numpy(example["owner_centres"][owners]) - graph.centres
    return Rooms(
        graph,
        torch.from_numpy(labels),
        torch.from_numpy(owners),
        to_centre,
        torch.from_numpy(weights).float(),
    )


def _varied(room: Rooms, rng: np.random.Generator) -> Rooms:
    symmetry = int(rng.integers(SYMMETRIES))
    graph = room.graph.mirrored(symmetry)
    has_colour = graph.colours[:, 4:] * (rng.random() < 0.7)
    colours = graph.colours + torch.tensor([1.0, 1, 1, 0.5, 0]) * (
        0.12 * torch.randn(5) + 0.1 * torch.randn(len(graph), 1)
    )
    graph = replace(
        graph,
        scalars=graph.scalars + 0.08 * torch.randn_like(graph.scalars),
        sideways=graph.sideways + 0.12 * torch.randn_like(graph.sideways),
        colours=colours * has_colour,
    )
    return replace(room, graph=graph, to_centre=mirror(room.to_centre, symmetry))


def _cut(graph: PatchGraph, count: int) -> PatchGraph:
    neighbours = graph.neighbours[:, :count]
    inside = torch.nonzero(graph.pairs[:, 1] < count)[:, 0]
    kept = inside[torch.randint(len(inside), (_PAIRS_PER_PATCH * count,))]
    return replace(
        graph,
        **{field.name: getattr(graph, field.name)[:count] for field in fields(PatchGraph)[:-3]},
        neighbours=torch.where(neighbours < count, neighbours, torch.arange(count)[:, None]),
        pairs=graph.pairs[kept],
        touches=graph.touches[kept],
    )


def run(options: SegmenterOptions) -> dict[str, float]:
    torch.manual_seed(options.seed)
    examples = load_examples(
        options.scan_folder, range(options.scan_count), not options.tiny, options.workers
    )
    stage = SegmenterStage(examples, options.held_out, options.labels("segmenter"))
    schedule = Schedule(
        options.step_count(full=9000), learning_rate=2.5e-3, warmup_steps=200, weight_decay=0.08
    )
    first_cpu_s = train("segmenter", stage, schedule, options)["cpu_s"]
    # A shorter second pass, mostly on roughened rooms, unlearns what holds only in tidy ones.
    rough = range(FIRST_ROUGH, FIRST_ROUGH + max(2, options.scan_count * 3 // 10))
    stage.add(
        load_examples(options.scan_folder, rough, not options.tiny, options.workers),
        max(1, len(rough) // 25),
        repeats=6,
    )
    schedule = replace(
        schedule, steps=max(1, schedule.steps // 4), learning_rate=1.2e-3, warmup_steps=50
    )
    figures = train("segmenter_rough", stage, schedule, options)
    figures["cpu_s"] += first_cpu_s
    if is_main_process():
        save_weights(
            options.weights_folder("segmenter"), asdict(stage.network.config), stage.trained_state()
        )
    return figures
