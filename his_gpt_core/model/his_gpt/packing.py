"""Many questions behind one shared prefix, as one sequence in which no question sees another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Any

import torch
from jaxtyping import Bool, Float, Int
from torch import Tensor, nn
from transformers import AttentionInterface

TILED_ATTENTION = "his_tiled"
_TILE_TOKENS = 80


@dataclass(frozen=True, eq=False)
class Pack:
    """`ids` follow the prefix. The hidden state at each of `answer_rows` predicts the matching one of `targets`."""

    ids: Int[Tensor, " tokens"]
    positions: Int[Tensor, " length"]
    branches: Int[Tensor, " length"]  # -1 for what all share
    answer_rows: Int[Tensor, " answer_tokens"]
    targets: Int[Tensor, " answer_tokens"]

    def visible(self) -> Bool[Tensor, "length length"]:
        return ((self.branches[None] == self.branches[:, None]) | (self.branches[None] < 0)).tril()

    def tile_edges(self) -> list[int]:
        """Cuts between questions, about every 80 tokens. The first tile is the shared part."""
        edges = [0]
        for start in (self.branches.diff().nonzero().flatten() + 1).tolist():
            if len(edges) == 1 or start - edges[-1] >= _TILE_TOKENS:
                edges.append(start)
        return [*edges, len(self.branches)]


def pack(
    prefix_length: int, pairs: Sequence[tuple[Sequence[int], Sequence[int]]], device: torch.device
) -> Pack:
    """Each pair is a question's ids and its answer's. What all the questions start with is shared too."""
    columns = zip(*(question[:-1] for question, _ in pairs), strict=False)
    ids = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    common, shared = len(ids), prefix_length + len(ids)
    positions, branches = list(range(shared)), [-1] * shared
    rows: list[int] = []
    for branch, (question, answer) in enumerate(pairs):
        tokens = [*question[common:], *answer[:-1]]
        ids += tokens
        positions += range(shared, shared + len(tokens))
        branches += [branch] * len(tokens)
        rows += range(len(positions) - len(answer), len(positions))
    targets = [token for _, answer in pairs for token in answer]
    return Pack(
        *(
            torch.tensor(values, device=device)
            for values in (ids, positions, branches, rows, targets)
        )
    )


def tiled_attention(
    module: nn.Module,
    query: Float[Tensor, "1 heads length width"],
    key: Float[Tensor, "1 groups length width"],
    value: Float[Tensor, "1 groups length width"],
    mask: Float[Tensor, "1 1 length length"],
    *,
    scaling: float,
    tile_edges: Sequence[int],
    **_: Any,
) -> tuple[Float[Tensor, "1 length heads width"], None]:
    """Attention that skips the blocks of a pack's mask that are empty. On a CPU, PyTorch's own computes them all."""
    heads, groups, width = query.shape[1], key.shape[1], query.shape[3]
    sizes = [end - start for start, end in pairwise(tile_edges)]
    queries, keys, values = (part[0].split(sizes, dim=1) for part in (query * scaling, key, value))
    outputs = []
    for tile, (start, end) in enumerate(pairwise(tile_edges)):
        seen_keys, seen_values, bias = keys[tile], values[tile], mask[0, 0, start:end, start:end]
        if tile:
            seen_keys, seen_values = (
                torch.cat([keys[0], seen_keys], 1),
                torch.cat([values[0], seen_values], 1),
            )
            bias = nn.functional.pad(bias, (sizes[0], 0))
        scores = torch.baddbmm(
            bias.repeat(heads // groups, 1), queries[tile].reshape(groups, -1, width), seen_keys.mT
        )
        outputs.append(
            (scores.softmax(dim=-1) @ seen_values).view(heads, -1, width).transpose(0, 1)
        )
    return torch.cat(outputs)[None], None


AttentionInterface.register(TILED_ATTENTION, tiled_attention)
