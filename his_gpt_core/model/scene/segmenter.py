"""The segmenter: a graph network over a room's patches.

It names each patch, and says which pairs of patches belong to one object.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn import functional

# A symmetry of the square is three bits, which are applied in this order.
SYMMETRIES = 8
_FLIP_X = 1
_FLIP_Y = 2
_SWAP_XY = 4
# How each bit reorders the sides +x, +y, -x and -y.
_SIDE_ORDERS = {_FLIP_X: (2, 1, 0, 3), _FLIP_Y: (0, 3, 2, 1), _SWAP_XY: (1, 0, 3, 2)}

COLOUR_WIDTH = 5
_SCALAR_WIDTH = 45
_SIDES = 4
_SIDEWAYS_WIDTH = 10
_RELATION_WIDTH = 15
_NEIGHBOUR_SCALES = 3
_KERNEL_HIDDEN_WIDTH = 32
_KEY_WIDTH = 48
_SUMMED_KEY_WIDTH = 24
_HINT_WIDTH = 3
_COMPARE_HIDDEN_WIDTH = 64

# The scales of the features of a pair. The shipped weights were trained on exactly these.
_LEAST_DISTANCE_M = 0.01
_GAP_GAIN_PER_M = 8
_OFF_PLANE_GAIN_PER_M = 15
_TOP_STEP_GAIN_PER_M = 10
_LEAST_VOTE_DISTANCE_M = 0.05


@dataclass(frozen=True, eq=False)
class PatchGraph:
    """A room's patches, in the room's frame.

    Attributes:
        centres: In metres.
        normals: Their sign means nothing.
        bounds: The low and high corners of each patch's box.
        scalars: Features that mirroring does not change.
        sideways: Features of what lies towards +x, +y, -x and -y.
        colours: Zero in a cloud without them.
        neighbours: Each patch's, at three scales from near to far.
        pairs: The patches that might belong to one object.
        touches: Whether each pair touches.
    """

    centres: Float[Tensor, "patches 3"]
    normals: Float[Tensor, "patches 3"]
    bounds: Float[Tensor, "patches 2 3"]
    scalars: Float[Tensor, "patches scalars"]
    sideways: Float[Tensor, "patches 4 sideways"]
    colours: Float[Tensor, "patches 5"]
    neighbours: Int[Tensor, "3 patches k"]
    pairs: Int[Tensor, "pairs 2"]
    touches: Bool[Tensor, " pairs"]

    def __len__(self) -> int:
        return len(self.centres)

    def mirrored(self, symmetry: int) -> PatchGraph:
        """The room under one of the eight symmetries of a square."""
        order = list(range(_SIDES))
        for bit, sides in _SIDE_ORDERS.items():
            if symmetry & bit:
                order = [order[side] for side in sides]
        return replace(
            self,
            centres=mirror(self.centres, symmetry),
            normals=mirror(self.normals, symmetry),
            bounds=mirror(self.bounds, symmetry).sort(dim=1).values,
            sideways=self.sideways[:, order],
        )

    @classmethod
    def joined(cls, graphs: Sequence[PatchGraph]) -> PatchGraph:
        """A batch of rooms, as one graph with no edges between them."""
        shifted = []
        start = 0
        for graph in graphs:
            neighbours = graph.neighbours + start
            shifted.append(replace(graph, neighbours=neighbours, pairs=graph.pairs + start))
            start += len(graph)
        columns = {}
        for field in fields(cls):
            parts = [getattr(graph, field.name) for graph in shifted]
            columns[field.name] = torch.cat(parts, dim=1 if field.name == "neighbours" else 0)
        return cls(**columns)


def mirror(vectors: Float[Tensor, "*rows 3"], symmetry: int) -> Float[Tensor, "*rows 3"]:
    """Vectors under one of the eight symmetries of a square, which leave z alone."""
    x_sign = -1 if symmetry & _FLIP_X else 1
    y_sign = -1 if symmetry & _FLIP_Y else 1
    flipped = vectors * vectors.new_tensor([x_sign, y_sign, 1])
    return flipped[..., [1, 0, 2]] if symmetry & _SWAP_XY else flipped


@dataclass(frozen=True)
class SegmenterConfig:
    labels: Sequence[str]
    width: int = 128
    scales: Sequence[int] = (0, 1, 2, 0, 1, 2, 0)
    """For each block, the scale of neighbours that it reads."""
    kernels: int = 12
    channels: int = 32


@dataclass(frozen=True, eq=False)
class Segmentation:
    """`to_centre` is each patch's vote: the offset, in metres, to the centre of its object."""

    label_logits: Float[Tensor, "patches labels"]
    to_centre: Float[Tensor, "patches 3"]
    together_logits: Float[Tensor, " pairs"]


class Segmenter(nn.Module):
    """Blocks of graph convolution, and then a head for each part of a `Segmentation`."""

    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        self.config = config
        patch_width = _SCALAR_WIDTH + _SIDES * _SIDEWAYS_WIDTH + COLOUR_WIDTH
        pair_width = _KEY_WIDTH + _SUMMED_KEY_WIDTH + _RELATION_WIDTH + _HINT_WIDTH
        self.embed = _mlp(patch_width, 2 * config.width, config.width)
        self.kernels = nn.ModuleList(
            _mlp(_RELATION_WIDTH, _KERNEL_HIDDEN_WIDTH, config.kernels)
            for _ in range(_NEIGHBOUR_SCALES)
        )
        self.blocks = nn.ModuleList(_Block(config) for _ in config.scales)
        self.norm = nn.LayerNorm(config.width)
        self.name = _mlp(config.width, config.width, len(config.labels))
        self.locate = _mlp(config.width, config.width, 3)
        self.pair_key = nn.Linear(config.width, _KEY_WIDTH)
        self.compare = _mlp(pair_width, _COMPARE_HIDDEN_WIDTH, 1)

    def forward(self, graph: PatchGraph) -> Segmentation:
        features = torch.cat([graph.scalars, graph.sideways.flatten(1), graph.colours], dim=1)
        state = self.embed(features).float()
        kernels = self._kernel_weights(graph)
        for block, scale in zip(self.blocks, self.config.scales, strict=True):
            state = block(state, graph.neighbours[scale], kernels[scale])
        state = self.norm(state)

        to_centre = self.locate(state).float()
        pair_features = self._pair_features(graph, state, graph.centres + to_centre.detach())
        return Segmentation(
            label_logits=self.name(state).float(),
            to_centre=to_centre,
            together_logits=self.compare(pair_features)[:, 0].float(),
        )

    def _kernel_weights(self, graph: PatchGraph) -> list[Float[Tensor, "patches kernels k"]]:
        """At each scale, the weight of each neighbour in each kernel, from where it lies."""
        own = torch.arange(len(graph), device=graph.centres.device)[:, None]
        weights = []
        for network, neighbours in zip(self.kernels, graph.neighbours, strict=True):
            by_neighbour = network(_relations(graph, own, neighbours)).float()
            weights.append(by_neighbour.transpose(1, 2).contiguous())
        return weights

    def _pair_features(
        self,
        graph: PatchGraph,
        state: Float[Tensor, "patches width"],
        votes: Float[Tensor, "patches 3"],
    ) -> Float[Tensor, "pairs features"]:
        first, second = graph.pairs.T
        keys = self.pair_key(state).float()
        first_keys = _rows(keys, first)
        second_keys = _rows(keys, second)
        votes_apart_m = functional.pairwise_distance(votes[first], votes[second])
        hints = [
            graph.touches.float(),
            torch.tanh(2 * votes_apart_m),
            torch.log(votes_apart_m + _LEAST_VOTE_DISTANCE_M),
        ]
        features = [
            (first_keys - second_keys).abs(),
            first_keys[:, :_SUMMED_KEY_WIDTH] + second_keys[:, :_SUMMED_KEY_WIDTH],
            _relations(graph, first, second),
            torch.stack(hints, dim=1),
        ]
        return torch.cat(features, dim=1)


class _Block(nn.Module):
    """A continuous convolution whose neighbours are also weighed by how alike they are."""

    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        self.before_mixing = nn.LayerNorm(config.width)
        self.before_mlp = nn.LayerNorm(config.width)
        self.query_and_value = nn.Linear(config.width, 2 * config.channels)
        self.mix = nn.Linear(config.kernels * config.channels, config.width)
        self.mlp = _mlp(config.width, 2 * config.width, config.width)

    def forward(
        self,
        state: Float[Tensor, "patches width"],
        neighbours: Int[Tensor, "patches k"],
        kernels: Float[Tensor, "patches kernels k"],
    ) -> Float[Tensor, "patches width"]:
        query, value = self.query_and_value(self.before_mixing(state)).float().chunk(2, dim=1)
        # Such small products are faster in float32.
        with torch.autocast(state.device.type, enabled=False):
            values = _rows(value, neighbours)
            similarity = (query[:, None] * values).sum(dim=2) / query.shape[1] ** 0.5
            gathered = (kernels * torch.sigmoid(similarity)[:, None]) @ values
        state = state + self.mix(gathered.flatten(1))
        return state + self.mlp(self.before_mlp(state))


def _relations(
    graph: PatchGraph, first: Int[Tensor, "*#pairs"], second: Int[Tensor, "*pairs"]
) -> Float[Tensor, "*pairs relations"]:
    """How one patch lies from another. Nothing here depends on the sign of a normal."""
    columns = [graph.centres, graph.normals, graph.bounds.flatten(1), graph.colours[:, :3]]
    table = torch.cat(columns, dim=1).T
    centre, normal, low, high, colour = table[:, first].split(3)
    other_centre, other_normal, other_low, other_high, other_colour = table[:, second].split(3)

    step_m = other_centre - centre
    across_m = torch.hypot(step_m[0], step_m[1])
    distance_m = torch.hypot(across_m, step_m[2]) + _LEAST_DISTANCE_M
    gap_m = torch.maximum(other_low - high, low - other_high).clamp(min=0).sum(dim=0)
    off_own_plane_m = (step_m * normal).sum(dim=0).abs()
    off_other_plane_m = (step_m * other_normal).sum(dim=0).abs()
    features = [
        *(step_m / distance_m),
        *torch.tanh(2 * step_m),
        across_m * 2 - 1,
        torch.log(distance_m) + 1,
        torch.tanh(_GAP_GAIN_PER_M * gap_m),
        torch.tanh(_OFF_PLANE_GAIN_PER_M * off_own_plane_m),
        torch.tanh(_OFF_PLANE_GAIN_PER_M * off_other_plane_m),
        off_own_plane_m / distance_m,
        (normal * other_normal).sum(dim=0).square(),
        torch.tanh(_TOP_STEP_GAIN_PER_M * (other_high[2] - high[2])),
        torch.tanh((colour - other_colour).abs().sum(dim=0)),
    ]
    return torch.stack(features, dim=-1)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden),
        nn.ReLU(inplace=True),
        nn.Linear(hidden, outputs),
    )


def _rows(
    table: Float[Tensor, "rows width"], index: Int[Tensor, "*shape"]
) -> Float[Tensor, "*shape width"]:
    return table.index_select(0, index.flatten()).unflatten(0, index.shape)
