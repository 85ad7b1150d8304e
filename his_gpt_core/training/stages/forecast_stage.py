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

from his_gpt_core.corpus.motion.augmentation import TrackerFaults
from his_gpt_core.corpus.store import Corpus, Episode
from his_gpt_core.formats.stored.weights_file import save_weights
from his_gpt_core.model.motion.goal_scorer import GoalScorer
from his_gpt_core.situation.forecast import FEATURES, goal_features
from his_gpt_core.situation.situation import Situation
from his_gpt_core.space.planner import Planner
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.training.loop.stage import Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene


@dataclass(frozen=True)
class ForecastOptions(StageOptions):
    rooms: int = 100


@dataclass(frozen=True)
class Walks:
    """Objects are in order of distance, padded to the fullest room."""

    features: Float[Tensor, "walks objects features"]
    padding: Bool[Tensor, "walks objects"]
    goals: Int[Tensor, " walks"]


def _aimed_anew(scene: Scene, walk: Motion, rng: np.random.Generator) -> tuple[Motion, int] | None:
    """A straight walk, turned and moved so that it heads right at some object across open floor.

    The corpus's walks wind through the room to a set spot, so they hold few of the direct approaches that people make.
    """
    path, floor = walk.joints[:, 0, :2], Planner(scene).floor
    chord = path[-1] - path[0]
    length_m = np.linalg.norm(chord)
    items = [
        item
        for item in scene.things
        if not item.is_floor and item.bounds[0, 2] - scene.floor_z < 1.1
    ]
    if (
        length_m < max(0.8, 0.93 * np.linalg.norm(np.diff(path[::5], axis=0), axis=1).sum())
        or not items
    ):
        return None
    for _ in range(30):
        item, yaw = items[rng.integers(len(items))], rng.uniform(0, 2 * np.pi)
        line = item.centre[:2] - np.arange(0, 6, 0.05)[:, None] * [np.cos(yaw), np.sin(yaw)]
        line = line[np.flatnonzero(shape_of(item).gap_m(line) < 0.35)[-1:].sum() + 1 :]
        ahead = int(rng.integers(4, 36))
        trodden = line[: ahead + int(length_m / 0.05)]
        if (
            len(trodden) > ahead
            and floor.sample((floor.clearance_m > 0.2) & (floor.grid.cells == FREE), trodden).all()
        ):
            T_new_old = np.eye(4)
            turn = yaw - np.arctan2(chord[1], chord[0]) + rng.normal(0, 0.1)
            T_new_old[:2, :2] = [[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]
            T_new_old[:2, 3] = line[ahead] - T_new_old[:2, :2] @ path[-1]
            return walk.transformed(T_new_old), item.id
    return None


def _moments(episode: Episode, rng: np.random.Generator) -> Iterator[tuple[Motion, int]]:
    """Each walk to an object, cut somewhere up to half a second after the arrival."""
    for walk in episode.whole_spans:
        if (
            walk.activity != "walk"
            or walk.object_id not in episode.scene.by_id
            or walk.duration_s < 1
        ):
            continue
        end_s = min(rng.uniform(walk.start_s + 0.7, walk.end_s + 0.5), episode.whole.end_s)
        yield episode.whole.between(max(walk.start_s - 6, 0), end_s), walk.object_id
        if aimed := _aimed_anew(
            episode.scene, episode.whole.between(end_s - rng.uniform(1, 2), end_s), rng
        ):
            yield aimed


def _choices(episode: Episode, rng: np.random.Generator) -> Iterator[tuple[Tensor, int]]:
    for motion, goal_id in _moments(episode, rng):
        situation = Situation(
            episode.scene, TrackerFaults.random(rng).track(motion.joints, rng), recogniser=None
        )
        ids = [placement.item.id for placement in situation.placements]
        if goal_id in ids:
            features = goal_features(
                episode.scene, situation.track, situation.postures, situation.placements
            )
            yield torch.tensor(features), ids.index(goal_id)


def _walks(options: ForecastOptions, split: str) -> Walks:
    corpus, rng = Corpus(options.corpus), np.random.default_rng(options.seed)
    rooms = track(corpus.rooms(split)[: 1 if options.tiny else options.rooms], f"{split} rooms")
    choices = [
        choice
        for room in rooms
        for episode in corpus.episodes_in(split, room)
        for choice in _choices(episode, rng)
    ]
    if not choices:
        raise HisError(
            ErrorCode.BAD_FILE,
            f"the {split} episodes of {options.corpus} have no walk to an object",
        )
    features = pad_sequence(
        [rows for rows, _ in choices], batch_first=True, padding_value=torch.nan
    )
    return Walks(
        features.nan_to_num(), features[..., 0].isnan(), torch.tensor([goal for _, goal in choices])
    )


class ForecastStage(Stage[Walks]):
    def __init__(self, training: Walks, validation: Walks) -> None:
        self.network, self._training, self._validation = (
            GoalScorer(len(FEATURES)),
            training,
            validation,
        )

    def _scores(self, walks: Walks) -> Float[Tensor, "walks objects"]:
        return (
            self.network(walks.features.to(self.device))
            .float()
            .masked_fill(walks.padding.to(self.device), -1e4)
        )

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


def run(options: ForecastOptions) -> dict[str, float]:
    torch.manual_seed(options.seed)
    stage = ForecastStage(_walks(options, "train"), _walks(options, "validation"))
    schedule = Schedule(steps=options.step_count(full=1200), learning_rate=1e-2, weight_decay=0.1)
    figures = train("forecast", stage, schedule, options)
    if is_main_process():
        save_weights(
            options.weights_folder("forecast"), {"features": FEATURES}, stage.trained_state()
        )
    return figures
