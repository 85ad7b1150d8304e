"""Train the goal forecast on where the corpus's people really went."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from rich.progress import track
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from his_gpt_core.corpus.augmentation import Tracker
from his_gpt_core.corpus.store import Corpus, Episode
from his_gpt_core.formats.weights_file import save_weights
from his_gpt_core.model.goal_scorer import GoalScorer
from his_gpt_core.situation.forecast import FEATURES, goal_features
from his_gpt_core.situation.situation import Situation
from his_gpt_core.training.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.trainer import is_main_process, train
from his_gpt_core.world.errors import ErrorCode, HisError


@dataclass(frozen=True)
class Options(StageOptions):
    rooms: int = 150


@dataclass(frozen=True)
class Walks:
    """Objects are in order of distance, padded to the fullest room."""

    features: Float[Tensor, "walks objects features"]
    padding: Bool[Tensor, "walks objects"]
    goals: Int[Tensor, " walks"]


def _choices(episode: Episode, rng: np.random.Generator) -> Iterator[tuple[Tensor, int]]:
    """One moment of each walk to an object, up to half a second after the arrival."""
    for walk in episode.whole_spans:
        if walk.activity != "walk" or walk.object_id not in episode.scene.by_id or walk.duration_s < 1:
            continue
        end_s = min(rng.uniform(walk.start_s + 0.7, walk.end_s + 0.5), episode.whole.end_s)
        seen = Tracker.random(rng).track(episode.whole.between(max(walk.start_s - 6, 0), end_s).joints, rng)
        situation = Situation(episode.scene, seen, recogniser=None)
        ids = [placement.item.id for placement in situation.placements]
        if walk.object_id in ids:
            features = goal_features(episode.scene, situation.track, situation.postures, situation.placements)
            yield torch.tensor(features), ids.index(walk.object_id)


def _walks(options: Options, split: str) -> Walks:
    corpus, rng = Corpus(options.corpus), np.random.default_rng(options.seed)
    rooms = track(corpus.rooms(split)[: 1 if options.tiny else options.rooms], f"{split} rooms")
    choices = [
        choice for room in rooms for episode in corpus.episodes_in(split, room) for choice in _choices(episode, rng)
    ]
    if not choices:
        raise HisError(ErrorCode.BAD_FILE, f"the {split} episodes of {options.corpus} have no walk to an object")
    features = pad_sequence([rows for rows, _ in choices], batch_first=True, padding_value=torch.nan)
    return Walks(features.nan_to_num(), features[..., 0].isnan(), torch.tensor([goal for _, goal in choices]))


class ForecastStage(Stage[Walks]):
    def __init__(self, training: Walks, validation: Walks) -> None:
        self.network, self._training, self._validation = GoalScorer(len(FEATURES)), training, validation

    def _scores(self, walks: Walks) -> Float[Tensor, "walks objects"]:
        return self.network(walks.features.to(self.device)).float().masked_fill(walks.padding.to(self.device), -1e4)

    def batch(self, rng: np.random.Generator, step: int) -> Walks:
        rows = torch.tensor(rng.integers(len(self._training.goals), size=128))
        return Walks(*(column[rows] for column in vars(self._training).values()))

    def losses(self, batch: Walks) -> dict[str, Tensor]:
        return {"loss": torch.nn.functional.cross_entropy(self._scores(batch), batch.goals)}

    def validate(self) -> dict[str, float]:
        confidence, guesses = self._scores(self._validation).softmax(-1).cpu().max(-1)
        return {
            "goal_accuracy": (guesses == self._validation.goals).float().mean().item(),
            "nearest_accuracy": (self._validation.goals == 0).float().mean().item(),
            "mean_confidence": confidence.mean().item(),
        }


def run(options: Options) -> dict[str, float]:
    torch.manual_seed(options.seed)
    stage = ForecastStage(_walks(options, "train"), _walks(options, "validation"))
    schedule = Schedule(steps=options.step_count(full=1200), learning_rate=1e-2, weight_decay=0.1)
    figures = train("forecast", stage, schedule, options)
    if is_main_process():
        save_weights(options.weights_folder("forecast"), {"features": FEATURES}, stage.trained_state())
    return figures
