"""The losses on the scene and motion tokens themselves, for which the backbone does not run."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache

import numpy as np
import torch
from jaxtyping import Float
from torch import Tensor
from torch.nn import functional

from his_gpt_core.model.his_gpt.cue_reader import Cues
from his_gpt_core.model.his_gpt.cue_words import DISTANCES, SIDES
from his_gpt_core.model.his_gpt.inputs import IGNORED, HisInputs
from his_gpt_core.model.his_gpt.network import HisGpt, Tokens
from his_gpt_core.model.his_gpt.prompt import position_tokens
from his_gpt_core.model.text.encoder import name_feature
from his_gpt_core.training.his_gpt.options import AintWeights
from his_gpt_core.training.his_gpt.samples import (
    InteractionLabels,
    TrainingSample,
    cue_labels_of,
    interaction_labels_of,
)
from his_gpt_core.world.kinds import WIDER_WORDS

ExtraLoss = Callable[[HisGpt, Tokens, HisInputs], Mapping[str, Tensor]]

_CUE_WEIGHTS = {"pointers": 2.0, "next_activity": 0.3, "hand": 0.3, "postures": 0.5}  # Or else 1.
# In the curves, these are the cue reader's activity at each step, and the next one.
_LOGGED_CUE_NAMES = {"activities": "doings", "next_activity": "next_doing"}
_NAME_WEIGHT = 2
# What the vocabulary loss adds to a label's feature.
_MOST_SHAPE_SHARE = 0.45
_FEATURE_NOISE = 0.2
# In the warm start: the lengths of the words that are added to a token, where a word's is 1.
_DISTANCE_LENGTH = 0.5
_NOW_LENGTH = 0.6
_NOW_FADES_STEPS = 2.0
_WARM_START_WEIGHT = 4


def logged_name(cue: str) -> str:
    """A field of `Cues` as a column of the curves, which keep their released names."""
    return _LOGGED_CUE_NAMES.get(cue, cue)


class TokenLosses:
    """Each method gives weighted losses, by the names under which they are logged."""

    def __init__(self, model: HisGpt, aint: AintWeights, extra_loss: ExtraLoss | None) -> None:
        self.model = model
        self.aint_weights = aint
        self.extra_loss = extra_loss
        self._word_for = cache(lambda kind: model.embed_phrases([kind])[0])

    def __call__(
        self, samples: Sequence[TrainingSample], inputs: HisInputs, tokens: Tokens
    ) -> dict[str, Tensor]:
        """AInt's losses, the cue reader's if there is one, and the user's."""
        losses: dict[str, Tensor] = {}
        if all(sample.interactions for sample in samples):
            losses |= self._aint(interaction_labels_of(samples), inputs, tokens)
            if tokens.cues:
                losses |= self._cues(samples, tokens.cues)
        if tokens.cues and any(sample.kinds for sample in samples):
            losses |= self.names(samples, inputs, tokens)
        if self.extra_loss:
            losses |= self.extra_loss(self.model, tokens, inputs)
        return losses

    def _aint(
        self, labels: InteractionLabels, inputs: HisInputs, tokens: Tokens
    ) -> dict[str, Tensor]:
        """lambda_act L_act, lambda_spa L_spa and lambda_cont L_cont."""
        labels = labels.to(self.model.device)
        aint = self.model.aint
        weights = self.aint_weights
        losses = {}
        if weights.activity:
            loss = aint.activity_loss(tokens.objects, tokens.steps, inputs, labels.activity)
            losses["activity"] = weights.activity * loss
        if weights.relation:
            loss = aint.relation_loss(tokens.objects, tokens.steps, labels.relations)
            losses["relation"] = weights.relation * loss
        if weights.contact:
            loss = aint.contact_loss(tokens.objects, tokens.steps, labels.contacts, labels.counted)
            losses["contact"] = weights.contact * loss
        return losses

    def _cues(self, samples: Sequence[TrainingSample], cues: Cues) -> dict[str, Tensor]:
        losses = cues.losses(cue_labels_of(samples).to(self.model.device))
        return {logged_name(cue): _CUE_WEIGHTS.get(cue, 1.0) * loss for cue, loss in losses.items()}

    def names(
        self, samples: Sequence[TrainingSample], inputs: HisInputs, tokens: Tokens
    ) -> dict[str, Tensor]:
        """Each object's token should be the backbone's embedding of the word for its kind."""
        kinds = [kind for sample in samples for kind in sample.kinds]
        error = self._error(tokens.names[inputs.object_mask], self._words(kinds))
        return {"names": _NAME_WEIGHT * error}

    def vocabulary(self, inputs: HisInputs) -> dict[str, Tensor]:
        """The same for every known kind, also those that no room holds.

        Each label's feature gets the shape of a random object of the batch mixed in, and noise.
        """
        device = self.model.device
        kinds = list(WIDER_WORDS)
        length = self.model.scene_signature.width**0.5  # Of a feature, as the projector gets it.
        unit_features = np.stack([name_feature(kind) for kind in kinds])
        features = torch.from_numpy(unit_features).to(device) * length

        seen = inputs.objects[inputs.object_mask]
        shapes = seen[torch.randint(len(seen), (len(kinds),))]
        shapes = shapes * torch.rand(len(kinds), 1, device=device)
        mixed = features + _MOST_SHAPE_SHARE * shapes + _FEATURE_NOISE * torch.randn_like(features)
        mixed = functional.normalize(mixed, dim=1) * length
        names = self.model.scene_projector(mixed).float() * self.model.token_scale
        return {"vocabulary": self._error(names, self._words(kinds))}

    def warm_start(
        self, samples: Sequence[TrainingSample], inputs: HisInputs, tokens: Tokens
    ) -> dict[str, Tensor]:
        """For tokens that go straight to the backbone, which should start out as sums of words.

        An object's position encoding should be the words for its side and distance, and a step's
        token the word for its activity, plus `now` for the latest.
        """
        labels = cue_labels_of(samples).to(self.model.device)
        objects = inputs.object_mask
        places = self._words(SIDES)[labels.sides[objects]]
        places = places + _DISTANCE_LENGTH * self._contrasts(DISTANCES)[labels.distances[objects]]

        steps = labels.activities != IGNORED
        activities = self._words(self.model.classes.cue_words.values())[labels.activities[steps]]
        steps_ago = (inputs.times[:, -1:] - inputs.times)[steps]
        nowness = _NOW_LENGTH * torch.exp(-steps_ago / _NOW_FADES_STEPS)
        doings = activities + nowness[:, None] * self._contrasts(("now", "before"))[0]
        errors = {
            "place_words": self._error(
                position_tokens(tokens.objects, tokens.names)[objects], places
            ),
            "activity_words": self._error(tokens.steps[steps], doings),
        }
        return {name: _WARM_START_WEIGHT * error for name, error in errors.items()}

    def _words(self, phrases: Iterable[str]) -> Float[Tensor, "phrases width"]:
        return torch.stack([self._word_for(phrase) for phrase in phrases])

    def _contrasts(self, phrases: Iterable[str]) -> Float[Tensor, "phrases width"]:
        """What sets each apart, at a word's length: `1` and `1 half` are nearly alike."""
        words = self._words(phrases)
        return functional.normalize(words - words.mean(dim=0), dim=1) * words.norm(dim=1).mean()

    def _error(self, tokens: Tensor, words: Tensor) -> Tensor:
        """The mean square, in the backbone's own scale, and 0 where there are no tokens."""
        total = functional.mse_loss(tokens, words, reduction="sum")
        return total / max(words.numel(), 1) / self.model.token_scale**2
