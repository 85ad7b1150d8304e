"""The segmenter: a graph network that names each patch of a room, and says which pairs belong to one object."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from torch.nn import functional

SYMMETRIES = 8
_SCALARS, _SIDEWAYS, _COLOURS, _RELATIONS = 45, 10, 5, 15


@dataclass(frozen=True, eq=False)
class PatchGraph:
    """`sideways` describes what lies towards +x, +y, -x and -y. `colours` is zero in a cloud without them."""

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
        order = [0, 1, 2, 3]
        for bit, change in enumerate(([2, 1, 0, 3], [0, 3, 2, 1], [1, 0, 3, 2])):
            order = [order[side] for side in change] if symmetry >> bit & 1 else order
        return replace(
            self,
            centres=mirror(self.centres, symmetry),
            normals=mirror(self.normals, symmetry),
            bounds=mirror(self.bounds, symmetry).sort(dim=1).values,
            sideways=self.sideways[:, order],
        )

    @classmethod
    def joined(cls, graphs: Sequence[PatchGraph]) -> PatchGraph:
        shifted, start = [], 0
        for graph in graphs:
            shifted.append(
                replace(graph, neighbours=graph.neighbours + start, pairs=graph.pairs + start)
            )
            start += len(graph)
        parts = {
            field.name: [getattr(graph, field.name) for graph in shifted] for field in fields(cls)
        }
        return cls(
            **{
                name: torch.cat(values, dim=int(name == "neighbours"))
                for name, values in parts.items()
            }
        )


def mirror(vectors: Float[Tensor, "*rows 3"], symmetry: int) -> Float[Tensor, "*rows 3"]:
    flipped = vectors * vectors.new_tensor([1 - 2 * (symmetry & 1), 1 - (symmetry & 2), 1])
    return flipped[..., [1, 0, 2]] if symmetry & 4 else flipped


@dataclass(frozen=True)
class SegmenterConfig:
    labels: Sequence[str]
    width: int = 128
    scales: Sequence[int] = (0, 1, 2, 0, 1, 2, 0)
    kernels: int = 12
    channels: int = 32


@dataclass(frozen=True, eq=False)
class Segmentation:
    label_logits: Float[Tensor, "patches labels"]
    to_centre: Float[Tensor, "patches 3"]
    together_logits: Float[Tensor, " pairs"]


def _relations(
    graph: PatchGraph, first: Tensor, second: Tensor
) -> Float[Tensor, "*pairs relations"]:
    """How one patch lies from another. Nothing here depends on the sign of a normal."""
    table = torch.cat(
        [graph.centres, graph.normals, graph.bounds.flatten(1), graph.colours[:, :3]], dim=1
    ).T
    here, there = table[:, first], table[:, second]
    step = there[:3] - here[:3]
    across = torch.hypot(step[0], step[1])
    distance = torch.hypot(across, step[2]) + 0.01
    gap = torch.maximum(there[6:9] - here[9:12], here[6:9] - there[9:12]).clamp(min=0).sum(dim=0)
    off_mine, off_theirs = ((step * end[3:6]).sum(dim=0).abs() for end in (here, there))
    rows = [
        *(step / distance),
        *torch.tanh(2 * step),
        across * 2 - 1,
        torch.log(distance) + 1,
        torch.tanh(8 * gap),
        torch.tanh(15 * off_mine),
        torch.tanh(15 * off_theirs),
        off_mine / distance,
        (here[3:6] * there[3:6]).sum(dim=0).square(),
        torch.tanh(10 * (there[11] - here[11])),
        torch.tanh((here[12:] - there[12:]).abs().sum(dim=0)),
    ]
    return torch.stack(rows, dim=-1)


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, hidden), nn.ReLU(inplace=True), nn.Linear(hidden, outputs)
    )


def _rows(table: Tensor, index: Tensor) -> Tensor:
    return table.index_select(0, index.flatten()).unflatten(0, index.shape)


class _Block(nn.Module):
    """A continuous convolution whose neighbours are also weighed by how alike they are."""

    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        self.before_mixing, self.before_mlp = nn.LayerNorm(config.width), nn.LayerNorm(config.width)
        self.query_and_value = nn.Linear(config.width, 2 * config.channels)
        self.mix = nn.Linear(config.kernels * config.channels, config.width)
        self.mlp = _mlp(config.width, 2 * config.width, config.width)

    def forward(
        self, state: Tensor, neighbours: Tensor, kernels: Float[Tensor, "patches kernels k"]
    ) -> Tensor:
        query, value = self.query_and_value(self.before_mixing(state)).float().chunk(2, dim=1)
        with torch.autocast(
            state.device.type, enabled=False
        ):  # such small products are faster in float32
            values = _rows(value, neighbours)
            alike = torch.sigmoid((query[:, None] * values).sum(dim=2) / query.shape[1] ** 0.5)[
                :, None
            ]
            gathered = (kernels * alike) @ values
        state = state + self.mix(gathered.flatten(1))
        return state + self.mlp(self.before_mlp(state))


class Segmenter(nn.Module):
    def __init__(self, config: SegmenterConfig) -> None:
        super().__init__()
        self.config = config
        self.embed = _mlp(_SCALARS + 4 * _SIDEWAYS + _COLOURS, 2 * config.width, config.width)
        self.kernels = nn.ModuleList(_mlp(_RELATIONS, 32, config.kernels) for _ in range(3))
        self.blocks = nn.ModuleList(_Block(config) for _ in config.scales)
        self.norm = nn.LayerNorm(config.width)
        self.name = _mlp(config.width, config.width, len(config.labels))
        self.locate = _mlp(config.width, config.width, 3)
        self.pair_key = nn.Linear(config.width, 48)
        self.compare = _mlp(48 + 24 + _RELATIONS + 3, 64, 1)

    def forward(self, graph: PatchGraph) -> Segmentation:
        state = self.embed(
            torch.cat([graph.scalars, graph.sideways.flatten(1), graph.colours], dim=1)
        ).float()
        own = torch.arange(len(graph), device=state.device)[:, None]
        kernels = [
            shape(_relations(graph, own, neighbours)).float().transpose(1, 2).contiguous()
            for shape, neighbours in zip(self.kernels, graph.neighbours, strict=True)
        ]
        for block, scale in zip(self.blocks, self.config.scales, strict=True):
            state = block(state, graph.neighbours[scale], kernels[scale])
        state = self.norm(state)
        to_centre = self.locate(state).float()
        first, second = graph.pairs.T
        keys, votes = self.pair_key(state).float(), graph.centres + to_centre.detach()
        mine, theirs = _rows(keys, first), _rows(keys, second)
        apart = functional.pairwise_distance(votes[first], votes[second])
        hints = torch.stack(
            [graph.touches.float(), torch.tanh(2 * apart), torch.log(apart + 0.05)], dim=1
        )
        evidence = [
            (mine - theirs).abs(),
            mine[:, :24] + theirs[:, :24],
            _relations(graph, first, second),
            hints,
        ]
        return Segmentation(
            self.name(state).float(),
            to_centre,
            self.compare(torch.cat(evidence, dim=1))[:, 0].float(),
        )
