"""Train the goal forecast on where the corpus's people really went."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Bool, Float, Int
from rich.progress import track
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from his_gpt_core.corpus.store import Corpus
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.motion.goal_scorer import GoalScorer
from his_gpt_core.situation.forecast import FEATURES
from his_gpt_core.training.loop.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.training.stages.forecast_examples import ForecastExample, forecast_examples
from his_gpt_core.world.errors import ErrorCode, HisError

NAME = "forecast"
_STEPS = 1200
_LEARNING_RATE = 1e-2
_WEIGHT_DECAY = 0.1
_BATCH_SIZE = 128
_PADDING_SCORE = -1e4  # A softmax gives it nothing.


@dataclass(frozen=True)
class ForecastOptions(StageOptions):
    rooms: int = 100


@dataclass(frozen=True)
class Walks:
    """Objects are in order of distance, padded to the fullest room."""

    features: Float[Tensor, "walks objects features"]
    padding: Bool[Tensor, "walks objects"]
    goals: Int[Tensor, " walks"]


def _walks(options: ForecastOptions, split: str) -> Walks:
    corpus = Corpus(options.corpus)
    rng = np.random.default_rng(options.seed)
    room_count = 1 if options.tiny else options.rooms
    examples: list[ForecastExample] = []
    for room in track(corpus.rooms(split)[:room_count], f"{split} rooms"):
        for episode in corpus.episodes_in(split, room):
            examples += forecast_examples(episode, rng)
    if not examples:
        message = f"the {split} episodes of {options.corpus} have no walk to an object"
        raise HisError(ErrorCode.BAD_FILE, message)
    features = [example.features for example in examples]
    padded = pad_sequence(features, batch_first=True, padding_value=torch.nan)
    goals = torch.tensor([example.goal for example in examples])
    return Walks(padded.nan_to_num(), padded[..., 0].isnan(), goals)


class ForecastStage(Stage[Walks]):
    """Classifies a walk's goal among the objects of its room."""

    def __init__(self, training: Walks, validation: Walks) -> None:
        self.network = GoalScorer(len(FEATURES))
        self._training = training
        self._validation = validation

    def _scores(self, walks: Walks) -> Float[Tensor, "walks objects"]:
        scores = self.network(walks.features.to(self.device)).float()
        return scores.masked_fill(walks.padding.to(self.device), _PADDING_SCORE)

    def batch(self, rng: np.random.Generator, step: int) -> Walks:
        walks = self._training
        rows = torch.tensor(rng.integers(len(walks.goals), size=_BATCH_SIZE))
        return Walks(walks.features[rows], walks.padding[rows], walks.goals[rows])

    def losses(self, batch: Walks) -> dict[str, Tensor]:
        return {"loss": torch.nn.functional.cross_entropy(self._scores(batch), batch.goals)}

    def validate(self) -> dict[str, float]:
        """`nearest_accuracy` is the baseline of always guessing the nearest object."""
        goals = self._validation.goals
        confidence, guesses = self._scores(self._validation).softmax(-1).cpu().max(-1)
        return {
            "goal_accuracy": (guesses == goals).float().mean().item(),
            "nearest_accuracy": (goals == 0).float().mean().item(),
            "mean_confidence": confidence.mean().item(),
        }


def run(options: ForecastOptions) -> dict[str, float]:
    """Train the forecast, save its weights, and return the validation's figures."""
    torch.manual_seed(options.seed)
    stage = ForecastStage(_walks(options, "train"), _walks(options, "validation"))
    schedule = Schedule(options.step_count(full=_STEPS), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    figures = train(NAME, stage, schedule, options)
    if is_main_process():
        save_weights(options.weights_folder(NAME), {"features": FEATURES}, stage.trained_state())
    return figures
