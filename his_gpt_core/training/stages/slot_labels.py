"""The classification targets that the question parser and its linear probe share."""

from collections.abc import Mapping, Sequence

import torch
from jaxtyping import Int
from torch import Tensor

from his_gpt_core.answering.parsing.query import SLOTS, slots_read
from his_gpt_core.corpus.text.wordings.grammar import Wording

IGNORED = -100  # The target that `cross_entropy` skips.


def slot_values(wordings: Sequence[Wording]) -> dict[str, list[str]]:
    """Each slot's classes: the values that it takes in these wordings, with "" for unset."""
    return {slot: sorted({each.slots.get(slot, "") for each in wordings}) for slot in SLOTS}


def slot_labels(
    wordings: Sequence[Wording], values: Mapping[str, Sequence[str]]
) -> Int[Tensor, "wordings slots"]:
    """Indices into `values`, and IGNORED for the slots that a wording's intent does not read."""

    def label(wording: Wording, slot: str) -> int:
        if slot not in slots_read(wording.slots["intent"]):
            return IGNORED
        return values[slot].index(wording.slots.get(slot, ""))

    return torch.tensor([[label(wording, slot) for slot in SLOTS] for wording in wordings])


def exact_match(guesses: Int[Tensor, "rows labels"], labels: Int[Tensor, "rows labels"]) -> float:
    """The share of rows in which every label that is not IGNORED was guessed."""
    is_right = (guesses == labels) | (labels == IGNORED)
    return is_right.all(dim=1).float().mean().item()
