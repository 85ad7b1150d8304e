"""The cue reader: a small network that turns scene and motion tokens into ones that resemble words.

A small language model, trained for an hour, cannot learn geometry from the paper's tokens, but it can copy a word
from its prompt. So this network, which is far cheaper to train, learns the geometry, and hands over
blends of the language model's own word embeddings. It is not in the paper.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import torch
from jaxtyping import Float
from torch import Tensor, nn

from his_gpt_core.model.his_gpt.aint import mean_cross_entropy
from his_gpt_core.model.his_gpt.cue_words import (
    DISTANCES,
    HANDS,
    POINTERS,
    SIDES,
    CueLabels,
    phases,
)
from his_gpt_core.model.his_gpt.inputs import HisInputs, masked_mean
from his_gpt_core.model.his_gpt.ltp import Fourier

POSE_WIDTH, OFFSET_WIDTH = 36, 19
_WIDTH, _PAIR_WIDTH = 128, 64
_SHARPNESS = 2.0  # below a temperature of 1, a blend stays close to its likeliest word
_ABSENT = -1e4


@dataclass(frozen=True, eq=False)
class Cues:
    """Logits. A `choices` axis runs over nothing, the last object, the one before it, and so on."""

    sides: Float[Tensor, "batch objects sides"]
    distances: Float[Tensor, "batch objects distances"]
    doings: Float[Tensor, "batch steps doings"]
    postures: Float[Tensor, "batch steps doings"]
    involved: Float[Tensor, "batch steps choices"]
    pointers: Float[Tensor, "batch pointers choices"]
    next_doing: Float[Tensor, "batch doings"]
    hand: Float[Tensor, "batch 4"]

    def losses(self, labels: CueLabels) -> dict[str, Tensor]:
        return {
            name: mean_cross_entropy(logits, getattr(labels, name))
            for name, logits in vars(self).items()
        }


def _mlp(width_in: int, width: int, width_out: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(width_in, width), nn.GELU(), nn.Linear(width, width_out))


def _masked_max(values: Tensor, mask: Tensor, dim: int) -> Tensor:
    return values.masked_fill(~mask[..., None], -3.0).max(dim).values


class CueReader(nn.Module):
    """`geometry` is off under the sine encoding, where no token knows a position."""

    def __init__(self, width: int, geometry: bool, activity_count: int) -> None:
        super().__init__()
        self.activity_count = activity_count
        self.geometry = float(geometry)
        self.object_in, self.step_in = (
            nn.Sequential(nn.LayerNorm(width), nn.Dropout(0.1), nn.Linear(width, out))
            for out in (_PAIR_WIDTH, _WIDTH)
        )
        self.pose_in = _mlp(POSE_WIDTH, _WIDTH, _WIDTH)
        self.relative = Fourier(OFFSET_WIDTH, 28, 0.1)
        self.offset_in = nn.Linear(OFFSET_WIDTH + 28, _PAIR_WIDTH)
        self.pair = nn.Linear(_PAIR_WIDTH, _PAIR_WIDTH)
        self.context = nn.Linear(_PAIR_WIDTH, _WIDTH)
        self.norms = nn.ModuleList(nn.LayerNorm(_WIDTH) for _ in range(4))
        self.over_time = nn.ModuleList(
            nn.Conv1d(_WIDTH, _WIDTH, 3, padding=gap, dilation=gap) for gap in (1, 2, 4)
        )
        self.dropout = nn.Dropout(0.1)
        self.step_out = nn.Linear(_WIDTH, 2 * self.activity_count + 1)
        self.step_to_pair = nn.Linear(_WIDTH, _PAIR_WIDTH)
        self.involvement = nn.Linear(_PAIR_WIDTH, 1)
        self.object_state = _mlp(3 * _PAIR_WIDTH + OFFSET_WIDTH + 28, _WIDTH, _WIDTH)
        self.object_out = _mlp(_WIDTH, 2 * _WIDTH, len(SIDES) + len(DISTANCES) + len(POINTERS))
        self.person_out = _mlp(3 * _WIDTH, _WIDTH, len(POINTERS) + self.activity_count + len(HANDS))

    def forward(self, objects: Tensor, steps: Tensor, inputs: HisInputs) -> Cues:
        pair_mask = inputs.object_mask[:, :, None] & inputs.step_mask[:, None]
        offsets = self.geometry * torch.cat([inputs.offsets, self.relative(inputs.offsets)], dim=-1)
        pairs = self.offset_in(offsets) + self.object_in(objects)[:, :, None]
        pairs = self.pair(pairs.relu())

        person = self.step_in(steps) + self.pose_in(self.geometry * inputs.poses)
        person = person + self.context(self.dropout(_masked_max(pairs, pair_mask, dim=1)))
        for norm, convolution in zip(self.norms, self.over_time, strict=False):
            seen = self.dropout(norm(person)) * inputs.step_mask[..., None]
            person = person + nn.functional.gelu(convolution(seen.mT).mT)
        person = self.norms[-1](person)
        doings, postures, uninvolved = self.step_out(person).split(
            [self.activity_count, self.activity_count, 1], dim=-1
        )

        pairs = (pairs + self.step_to_pair(person)[:, None]).relu()
        recent = masked_mean(pairs[:, :, -4:], pair_mask[:, :, -4:], dim=2)
        history = [
            pairs[:, :, -1],
            recent,
            masked_mean(pairs, pair_mask, dim=2),
            offsets[:, :, -1].to(pairs.dtype),
        ]
        states = self.object_state(torch.cat(history, dim=-1))
        sides, distances, pointers = self.object_out(states).split(
            [len(SIDES), len(DISTANCES), len(POINTERS)], dim=-1
        )
        goal_odds = (
            pointers[..., POINTERS.index("heading")]
            .masked_fill(~inputs.object_mask, _ABSENT)
            .softmax(dim=1)
        )
        goal = (goal_odds.detach()[..., None] * states * inputs.object_mask[..., None]).sum(dim=1)
        overall = torch.cat(
            [person[:, -1], _masked_max(states, inputs.object_mask, dim=1), goal], dim=-1
        )
        nothing, next_doing, hand = self.person_out(overall).split(
            [len(POINTERS), self.activity_count, 4], dim=-1
        )

        def choices(for_nothing: Tensor, for_objects: Tensor) -> Tensor:
            present = for_objects.masked_fill(~inputs.object_mask[..., None], _ABSENT)
            return torch.cat([for_nothing, present.flip(1).mT], dim=-1)

        involved = choices(uninvolved, self.involvement(pairs)[..., 0])
        return Cues(
            sides,
            distances,
            doings,
            postures,
            involved,
            choices(nothing[..., None], pointers),
            next_doing,
            hand,
        )


class CueWriter(nn.Module):
    """Lays the cues out as tokens. It has nothing to train: `embed` gives the backbone's embedding of each phrase."""

    tables: Tensor

    def __init__(
        self, embed: Callable[[Sequence[str]], Tensor], cue_words: Mapping[str, str]
    ) -> None:
        super().__init__()
        self._activities = list(cue_words)
        activity_words = tuple(cue_words.values())
        states = {"next": activity_words, "hand": HANDS, "posture": activity_words}
        groups = {
            "sides": SIDES,
            "distances": DISTANCES,
            "pointers": POINTERS,
            "states": tuple(states),
            **states,
        }
        groups |= {"nothing": ("nothing",), "now": ("now",)}
        self._sizes = {name: len(words) for name, words in groups.items()}
        self.register_buffer(
            "tables", embed([word for words in groups.values() for word in words]), persistent=False
        )

    def forward(
        self, cues: Cues, names: Tensor, inputs: HisInputs, row: int
    ) -> tuple[Tensor, Tensor]:
        """The scene's tokens (name, side and distance of each object), and the motion's (phases, then the cues)."""
        words = dict(zip(self._sizes, self.tables.split(list(self._sizes.values())), strict=True))
        present, seen = inputs.object_mask[row], inputs.step_mask[row]
        if not seen.any():
            return names[row, present], names[row, :0]
        named = torch.cat([words["nothing"], names[row].flip(0)])

        def blend(logits: Tensor, table: Tensor) -> Tensor:
            return ((_SHARPNESS * logits.float()).softmax(dim=-1) @ table).float()

        def interleave(*columns: Tensor) -> Tensor:
            return torch.stack(columns, dim=1).flatten(0, 1)

        sides, distances = (
            blend(getattr(cues, name)[row, present], words[name]) for name in ("sides", "distances")
        )
        doings, involved = cues.doings[row, seen], cues.involved[row, seen]
        runs = phases([self._activities[index] for index in doings.argmax(dim=-1).tolist()])
        story = interleave(
            blend(torch.stack([doings[run].mean(dim=0) for run in runs]), words["posture"]),
            blend(torch.stack([involved[run[-3:]].mean(dim=0) for run in runs]), named),
        )
        logits = {
            "next": cues.next_doing[row],
            "hand": cues.hand[row],
            "posture": cues.postures[row, -1],
        }
        states = interleave(
            words["states"], torch.stack([blend(logits[name], words[name]) for name in logits])
        )
        pointers = interleave(words["pointers"], blend(cues.pointers[row], named))
        # The last phase again, under a word of its own: after a long story, a small model loses track of its end.
        motion = torch.cat([story, pointers, states, words["now"], story[-2:]])
        return interleave(names[row, present].float(), sides, distances), motion
