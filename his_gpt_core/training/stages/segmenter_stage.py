"""Train the segmenter to name the patches of generated rooms, and tell which belong together."""

from dataclasses import asdict, dataclass, fields, replace

import numpy as np
import torch
from jaxtyping import Float, Int
from torch import Tensor
from torch.nn import functional

from his_gpt_core.corpus.rooms.scan_examples import FIRST_ROUGH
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
from his_gpt_core.training.stages.scan_options import (
    FEWEST_SCANS,
    FIRST_THING,
    ScanOptions,
    held_out_count,
    label_indices,
)
from his_gpt_core.world.kinds import same_family

NAME = "segmenter"
_SCHEDULE = Schedule(steps=9000, learning_rate=2.5e-3, warmup_steps=200, weight_decay=0.08)
_PATCHES_PER_BATCH = 1024
_PAIRS_PER_PATCH = 3

# The second pass, on roughened rooms. Its shares are of the first pass's steps and scans.
_ROUGH_STEPS_SHARE = 0.25
_ROUGH_SCANS_PERCENT = 30
_ROUGH_REPEATS = 6
_ROUGH_LEARNING_RATE = 1.2e-3
_ROUGH_WARMUP_STEPS = 50

# A patch's weight in the losses.
_PURITY_POWER = 3  # Mixed patches have no true answer.
_OBJECT_SIZE_POWER = 0.35  # Objects are scored one by one, so a wall must not outweigh a chair.
_WEIGHED_OBJECT_SIZE = (150, 5000)

_LABEL_LOSS_WEIGHT = 0.5
_FAMILY_LOSS_WEIGHT = 0.6
_CENTRE_LOSS_WEIGHT = 1.5
_PAIR_LOSS_WEIGHT = 3
_EPSILON = 1e-6

# Augmentation. Spreads are standard deviations, in the units of the graph's features.
_COLOURED_SHARE = 0.7
_COLOUR_NOISE_SCALES = (1.0, 1.0, 1.0, 0.5, 0.0)  # The last column only says that there is colour.
_ROOM_TINT_SPREAD = 0.12
_PATCH_BRIGHTNESS_SPREAD = 0.1
_SCALARS_SPREAD = 0.08
_SIDEWAYS_SPREAD = 0.12


@dataclass(frozen=True)
class SegmenterOptions(ScanOptions):
    """Train the segmenter."""


@dataclass(frozen=True)
class Rooms:
    """The patches of one or more rooms, with their targets.

    Attributes:
        owners: The object that each is part of, numbered within its room.
        to_centre: From each to the centre of that object, in metres.
        weights: How much each counts in the losses.
    """

    graph: PatchGraph
    labels: Int[Tensor, " patches"]
    owners: Int[Tensor, " patches"]
    to_centre: Float[Tensor, "patches 3"]
    weights: Float[Tensor, " patches"]


class SegmenterStage(Stage[Rooms]):
    """Learns from scans, of which the first `held_out` are for validation."""

    network: Segmenter

    def __init__(
        self, examples: list[dict[str, np.ndarray]], held_out: int, label_names: tuple[str, ...]
    ) -> None:
        self.classes = {"labels": label_names}
        self.network = Segmenter(SegmenterConfig(label_names))
        self._same_family = torch.from_numpy(same_family(label_names)).float()
        self._validation: list[Rooms] = []
        self._training: list[Rooms] = []
        self.add(examples, held_out)

    def add(self, examples: list[dict[str, np.ndarray]], held_out: int, repeats: int = 1) -> None:
        """Train on these scans too, `repeats` times as often, and validate on their first."""
        rooms = [_room(each, self.classes["labels"]) for each in examples if "owners" in each]
        self._validation = rooms[:held_out]
        self._training += rooms[held_out:] * repeats

    def batch(self, rng: np.random.Generator, step: int) -> Rooms:
        rooms: list[Rooms] = []
        while sum(len(room.graph) for room in rooms) < _PATCHES_PER_BATCH:
            room = self._training[rng.integers(len(self._training))]
            rooms.append(_augmented(room, rng))
        # A CPU plans its matrix products afresh for each new shape, so every batch is cut to the
        # same one. Patches are numbered along x: the cut takes one end off the last room.
        count = _PATCHES_PER_BATCH
        return Rooms(
            graph=_cut(PatchGraph.joined([room.graph for room in rooms]), count),
            labels=torch.cat([room.labels for room in rooms])[:count],
            owners=torch.cat([room.owners for room in rooms])[:count],
            to_centre=torch.cat([room.to_centre for room in rooms])[:count],
            weights=torch.cat([room.weights for room in rooms])[:count],
        )

    def losses(self, batch: Rooms) -> Losses:
        found = self.network(batch.graph)
        weights = batch.weights / batch.weights.sum()

        label_errors = functional.cross_entropy(found.label_logits, batch.labels, reduction="none")
        label = (weights * label_errors).sum()

        in_family = self._same_family.to(weights.device)[batch.labels]
        family_probability = (found.label_logits.softmax(dim=1) * in_family).sum(dim=1)
        family = -(weights * (family_probability + _EPSILON).log()).sum()

        is_thing = batch.labels >= FIRST_THING
        centre_errors = (found.to_centre - batch.to_centre).abs().sum(dim=1)
        centre = (weights * is_thing * centre_errors).sum()

        pairs = _pair_loss(found.together_logits, batch, weights)
        loss = (
            _LABEL_LOSS_WEIGHT * label
            + _FAMILY_LOSS_WEIGHT * family
            + _CENTRE_LOSS_WEIGHT * centre
            + _PAIR_LOSS_WEIGHT * pairs
        )
        return {"loss": loss, "label": label, "centre": centre, "pairs": pairs}

    def validate(self) -> dict[str, float]:
        """The share of patches in the right family, and of pairs rightly joined or kept apart.

        Floors and walls count only in a pair with something else.
        """
        named = []
        paired = []
        for room in self._validation:
            found = self.network(to_device(room.graph, self.device))
            is_thing = room.labels >= FIRST_THING
            guesses = found.label_logits.argmax(dim=1).cpu()
            named.append(self._same_family[guesses, room.labels][is_thing])
            first, second = room.graph.pairs.T
            together = room.owners[first] == room.owners[second]
            is_right = (found.together_logits.cpu() > 0) == together
            paired.append(is_right[is_thing[first] | is_thing[second]].float())
        return {"family": float(torch.cat(named).mean()), "pairs": float(torch.cat(paired).mean())}


def _pair_loss(
    logits: Float[Tensor, " pairs"], batch: Rooms, weights: Float[Tensor, " patches"]
) -> Tensor:
    """On whether two patches are of one object."""
    first, second = batch.graph.pairs.T
    together = (batch.owners[first] == batch.owners[second]).float()
    pair_weights = (weights[first] * weights[second]).sqrt()
    errors = functional.binary_cross_entropy_with_logits(logits, together, reduction="none")
    return (pair_weights * errors).sum() / pair_weights.sum()


def _patch_weights(example: dict[str, np.ndarray]) -> Float[np.ndarray, " patches"]:
    owners = example["owners"]
    sizes = example["sizes"]
    object_sizes = np.bincount(owners, sizes)[owners].clip(*_WEIGHED_OBJECT_SIZE)
    return example["purity"] ** _PURITY_POWER * np.sqrt(sizes) / object_sizes**_OBJECT_SIZE_POWER


def _room(example: dict[str, np.ndarray], label_names: tuple[str, ...]) -> Rooms:
    graph = PatchGraph(*(torch.from_numpy(example[field.name]) for field in fields(PatchGraph)))
    graph = replace(graph, neighbours=graph.neighbours.long(), pairs=graph.pairs.long())
    owners = example["owners"]
    owner_labels = np.array(label_indices(example["owner_labels"], label_names))
    return Rooms(
        graph=graph,
        labels=torch.from_numpy(owner_labels[owners]),
        owners=torch.from_numpy(owners),
        to_centre=torch.from_numpy(example["owner_centres"][owners]) - graph.centres,
        weights=torch.from_numpy(_patch_weights(example)).float(),
    )


def _augmented(room: Rooms, rng: np.random.Generator) -> Rooms:
    """The room mirrored or turned, with noisy features, and sometimes without colour."""
    symmetry = int(rng.integers(SYMMETRIES))
    graph = room.graph.mirrored(symmetry)
    has_colour = graph.colours[:, -1:] * (rng.random() < _COLOURED_SHARE)
    tint = _ROOM_TINT_SPREAD * torch.randn(len(_COLOUR_NOISE_SCALES))
    brightness = _PATCH_BRIGHTNESS_SPREAD * torch.randn(len(graph), 1)
    colours = graph.colours + torch.tensor(_COLOUR_NOISE_SCALES) * (tint + brightness)
    graph = replace(
        graph,
        scalars=graph.scalars + _SCALARS_SPREAD * torch.randn_like(graph.scalars),
        sideways=graph.sideways + _SIDEWAYS_SPREAD * torch.randn_like(graph.sideways),
        colours=colours * has_colour,
    )
    return replace(room, graph=graph, to_centre=mirror(room.to_centre, symmetry))


def _cut(graph: PatchGraph, count: int) -> PatchGraph:
    """The first `count` patches, with a fixed number of their pairs, drawn at random."""
    neighbours = graph.neighbours[:, :count]
    itself = torch.arange(count)[:, None]  # Stands in for a neighbour that is cut off.
    inside = torch.nonzero(graph.pairs[:, 1] < count)[:, 0]
    kept = inside[torch.randint(len(inside), (_PAIRS_PER_PATCH * count,))]
    return PatchGraph(
        centres=graph.centres[:count],
        normals=graph.normals[:count],
        bounds=graph.bounds[:count],
        scalars=graph.scalars[:count],
        sideways=graph.sideways[:count],
        colours=graph.colours[:count],
        neighbours=torch.where(neighbours < count, neighbours, itself),
        pairs=graph.pairs[kept],
        touches=graph.touches[kept],
    )


def _fine_tune_on_rough_rooms(
    stage: SegmenterStage, first_pass: Schedule, options: SegmenterOptions
) -> dict[str, float]:
    """A shorter second pass, mostly on roughened rooms, unlearns what holds only in tidy ones."""
    count = max(FEWEST_SCANS, options.scan_count * _ROUGH_SCANS_PERCENT // 100)
    examples = options.load_scans(range(FIRST_ROUGH, FIRST_ROUGH + count))
    stage.add(examples, held_out_count(count), _ROUGH_REPEATS)
    schedule = replace(
        first_pass,
        steps=max(1, int(first_pass.steps * _ROUGH_STEPS_SHARE)),
        learning_rate=_ROUGH_LEARNING_RATE,
        warmup_steps=_ROUGH_WARMUP_STEPS,
    )
    return train(f"{NAME}_rough", stage, schedule, options)


def run(options: SegmenterOptions) -> dict[str, float]:
    """Train the segmenter, save its weights, and return its figures on roughened rooms."""
    torch.manual_seed(options.seed)
    examples = options.load_scans(range(options.scan_count))
    stage = SegmenterStage(examples, held_out_count(len(examples)), options.labels(NAME))
    schedule = replace(_SCHEDULE, steps=options.step_count(full=_SCHEDULE.steps))
    first_cpu_s = train(NAME, stage, schedule, options)["cpu_s"]
    figures = _fine_tune_on_rough_rooms(stage, schedule, options)
    figures["cpu_s"] += first_cpu_s
    if is_main_process():
        config = asdict(stage.network.config)
        save_weights(options.weights_folder(NAME), config, stage.trained_state())
    return figures
