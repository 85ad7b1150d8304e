"""The cue reader's predictions as soft tokens: blends of the backbone's own word embeddings."""

from collections.abc import Callable, Mapping, Sequence

import torch
from jaxtyping import Float
from torch import Tensor, nn

from his_gpt_core.model.his_gpt.cue_reader import Cues
from his_gpt_core.model.his_gpt.cue_words import DISTANCES, HANDS, POINTERS, SIDES, phases
from his_gpt_core.model.his_gpt.inputs import HisInputs

_INVERSE_TEMPERATURE = 2.0  # Above 1, a blend stays close to its likeliest word.
_PHASE_END_STEPS = 3  # A phase's object is the one of its last steps.
Words = Float[Tensor, "words width"]


def _blend(logits: Float[Tensor, "*count words"], words: Words) -> Float[Tensor, "*count width"]:
    return ((_INVERSE_TEMPERATURE * logits.float()).softmax(dim=-1) @ words).float()


def _interleave(*columns: Words) -> Words:
    """The first of each column, then the second of each, and so on."""
    return torch.stack(columns, dim=1).flatten(0, 1)


class CueWriter(nn.Module):
    """Lays the cues out as tokens. It has nothing to train.

    Args:
        embed: Gives the backbone's embedding of each phrase.
        cue_words: The activities that the cue reader outputs, in order, and the word for each.
    """

    tables: Tensor

    def __init__(
        self, embed: Callable[[Sequence[str]], Tensor], cue_words: Mapping[str, str]
    ) -> None:
        super().__init__()
        self._activities = list(cue_words)
        groups = {
            "sides": SIDES,
            "distances": DISTANCES,
            "pointers": POINTERS,
            "states": ("next", "hand", "posture"),
            "activities": tuple(cue_words.values()),
            "hands": HANDS,
            "nothing": ("nothing",),
            "now": ("now",),
        }
        self._sizes = {name: len(words) for name, words in groups.items()}
        every_word = [word for words in groups.values() for word in words]
        self.register_buffer("tables", embed(every_word), persistent=False)

    def forward(
        self, cues: Cues, names: Float[Tensor, "batch objects width"], inputs: HisInputs, row: int
    ) -> tuple[Words, Words]:
        """The scene's tokens and the motion's, for one row of the batch.

        The scene's resemble `sofa left 1.5` for each object. The motion's resemble
        `walking nothing` for each phase, `looking television` for each pointer, then
        `next sitting hand none posture walking`, and `now` with the last phase.
        """
        words = dict(zip(self._sizes, self.tables.split(list(self._sizes.values())), strict=True))
        present = inputs.object_mask[row]
        seen = inputs.step_mask[row]
        if not seen.any():
            return names[row, present], names[row, :0]
        choices = torch.cat([words["nothing"], names[row].flip(0)])
        sides = _blend(cues.sides[row, present], words["sides"])
        distances = _blend(cues.distances[row, present], words["distances"])

        activities = cues.activities[row, seen]
        involved = cues.involved[row, seen]
        runs = phases([self._activities[index] for index in activities.argmax(dim=-1).tolist()])
        phase_activities = torch.stack([activities[run].mean(dim=0) for run in runs])
        phase_objects = torch.stack([involved[run[-_PHASE_END_STEPS:]].mean(dim=0) for run in runs])
        story = _interleave(
            _blend(phase_activities, words["activities"]), _blend(phase_objects, choices)
        )

        next_activity = _blend(cues.next_activity[row], words["activities"])
        hand = _blend(cues.hand[row], words["hands"])
        posture = _blend(cues.postures[row, -1], words["activities"])
        states = _interleave(words["states"], torch.stack([next_activity, hand, posture]))
        pointers = _interleave(words["pointers"], _blend(cues.pointers[row], choices))

        # After a long story a small model loses track of its end, so the last phase is repeated.
        last_phase = story[-2:]
        motion = torch.cat([story, pointers, states, words["now"], last_phase])
        scene = _interleave(names[row, present].float(), sides, distances)
        return scene, motion
