"""What the cue reader can say, and the labels that it is fitted to."""

from collections.abc import Sequence
from dataclasses import dataclass

from jaxtyping import Int
from torch import Tensor

from his_gpt_core.model.his_gpt.inputs import Batched

# Trained weights index all these tuples.
SIDES = ("front", "left", "right", "behind")
DISTANCE_STEP_M = 0.5
DISTANCES = tuple(f"{step // 2}{' half' if step % 2 else ''}" for step in range(20))
POINTERS = (
    "seat",
    "heading",
    "looking",
    "behind",
    "right",
    "left",
    "front",
    "touching",
    "near",
    "on",
)
HANDS = ("none", "left", "right", "both")
MOST_PHASES = 4
_SHORTEST_PHASE_STEPS = 2
_SHORTEST_OPENING_PAUSE_STEPS, _SHORTEST_PAUSE_STEPS = 4, 8


@dataclass(frozen=True, eq=False)
class CueLabels(Batched):
    """An object is named by its place from the end of the list, from 1, so that padding keeps it; 0 is nothing."""

    sides: Int[Tensor, "batch objects"]
    distances: Int[Tensor, "batch objects"]
    doings: Int[Tensor, "batch steps"]
    postures: Int[Tensor, "batch steps"]
    involved: Int[Tensor, "batch steps"]
    pointers: Int[Tensor, "batch pointers"]
    next_doing: Int[Tensor, " batch"]
    hand: Int[Tensor, " batch"]


def phases(doings: Sequence[str]) -> list[list[int]]:
    """The steps of each of the last few things done. A flicker is left out, and so is a pause between two of them."""
    runs: list[list[int]] = []
    for step, doing in enumerate(doings):
        if runs and doings[step - 1] == doing:
            runs[-1].append(step)
        else:
            runs.append([step])
    kept: list[list[int]] = []
    for run in runs:
        pause = _SHORTEST_OPENING_PAUSE_STEPS if run is runs[0] else _SHORTEST_PAUSE_STEPS
        if run is not runs[-1] and len(run) < (
            pause if doings[run[0]] == "stand" else _SHORTEST_PHASE_STEPS
        ):
            continue
        if kept and doings[kept[-1][0]] == doings[run[0]]:
            kept[-1] = kept[-1] + run
        else:
            kept.append(run)
    return kept[-MOST_PHASES:]
