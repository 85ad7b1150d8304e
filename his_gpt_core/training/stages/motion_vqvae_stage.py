"""Train the motion VQ-VAE on the corpus's motion library."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float
from rich.console import Console
from rich.progress import track

from his_gpt_core.corpus.motion.augmentation import TrackerFaults, varied
from his_gpt_core.corpus.motion.bank import MotionBank, pick
from his_gpt_core.corpus.motion.compositions import can_compose, composed
from his_gpt_core.corpus.store import Corpus
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.model.motion.features import POSE_WIDTH, local_pose, motion_features
from his_gpt_core.model.motion.vqvae import FRAMES_PER_GROUP, MotionVqVae, MotionVqVaeConfig
from his_gpt_core.training.loop.stage import Losses, Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion

NAME = "motion_vqvae"
_WINDOW = 6 * FRAMES_PER_GROUP
_BATCH = 80
_COMMITMENT = 0.06


@dataclass(frozen=True)
class MotionVqvaeOptions(StageOptions):
    excerpts: int = 14_000
    """How many varied excerpts of up to five seconds to train on. Each takes 40 kB of memory."""
    score_test: bool = False
    """Also score the result on the `test` actors."""


@dataclass(frozen=True)
class MotionBatch:
    """`seen` is as a tracker reported it; the network learns to give back `true`."""

    seen: Float[torch.Tensor, "batch frames 67"]
    true: Float[torch.Tensor, "batch frames 67"]


def _excerpt(bank: MotionBank, rng: np.random.Generator) -> Clip:
    """From anywhere in the library, from any one activity, or composed: rare activities need codes too."""
    activities = sorted(name for name, takes in bank.takes.items() if takes)
    draw = rng.random()
    if draw < 0.25 and can_compose(bank):
        return composed(bank, rng)
    if draw < 0.55 and activities:
        return pick(bank.takes[rng.choice(activities)], rng).excerpt(rng, 4.0, 1.0)
    clip = bank.clips[rng.integers(len(bank.clips))]
    start_s = rng.uniform(0, max(clip.seconds - 4, 0))
    return clip.cut(start_s, start_s + 4)


def _features(clip: Clip, rng: np.random.Generator) -> Float[np.ndarray, "2 frames 67"]:
    joints = varied(clip, rng, rng.uniform(0.2, 1.0)).joints
    seen = true = motion_features(joints, FPS)
    if rng.random() < 0.2:
        tracker = TrackerFaults(TrackerFaults.random(rng).fps, jitter_m=rng.uniform(0, 0.03))
        seen = motion_features(tracker.track(joints, rng).resampled(FPS).joints, FPS)
    pair = np.stack([seen, true[-len(seen) :]])
    return np.pad(pair, ((0, 0), (0, max(_WINDOW - len(seen), 0)), (0, 0)), mode="edge").astype(
        np.float16
    )


@torch.no_grad()
def score(network: MotionVqVae, clips: Sequence[Clip]) -> dict[str, float]:
    """The mean distance of the 21 joints from their true place about the pelvis, and how many codes occur."""
    if not clips:
        return {}
    errors, used = [], set()
    for clip in clips:
        codes = network.tokenize(Motion.at_rate(clip.joints, FPS)).codes
        misses = network.poses(codes)[-len(clip) :] - local_pose(clip.joints)
        errors.append(np.linalg.norm(misses[:, 1:], axis=-1).mean(axis=1))
        used |= set(codes.tolist())
    return {"joint_error_cm": 100 * float(np.concatenate(errors).mean()), "codes_used": len(used)}


class MotionVqVaeStage(Stage[MotionBatch]):
    network: MotionVqVae

    def __init__(self, corpus: Corpus, excerpts: int, seed: int) -> None:
        bank = MotionBank(corpus.clips("train"))
        if not bank.clips:
            raise HisError(ErrorCode.BAD_REQUEST, f"{corpus.folder} has no training motion")
        rng = np.random.default_rng(seed)
        rounds = track(
            range(excerpts),
            "varying motion",
            console=Console(stderr=True),
            disable=not is_main_process(),
        )
        self.pool = [_features(_excerpt(bank, rng), rng) for _ in rounds]
        self.validation = corpus.clips("validation")
        self.network = MotionVqVae(MotionVqVaeConfig())

    def batch(self, rng: np.random.Generator, step: int) -> MotionBatch:
        chosen = [self.pool[index] for index in rng.integers(len(self.pool), size=_BATCH)]
        starts = rng.integers([pair.shape[1] - _WINDOW + 1 for pair in chosen])
        windows = np.stack(
            [pair[:, start : start + _WINDOW] for pair, start in zip(chosen, starts, strict=True)],
            1,
        )
        return MotionBatch(*torch.from_numpy(windows).float())

    def losses(self, batch: MotionBatch) -> Losses:
        latents = self.network.latents(batch.seen)
        vectors = self.network.codebook[self.network.quantiser(latents)]
        error = self.network.decode(latents + (vectors - latents).detach()) - batch.true
        distance = (
            (error[..., :POSE_WIDTH].unflatten(-1, (-1, 3)).square().sum(dim=-1) + 1e-6)
            .sqrt()
            .mean()
        )
        travel = (error * self.network.scale)[..., POSE_WIDTH:].abs().mean()
        commitment = (latents - vectors).square().mean()
        loss = 6 * distance + 0.08 * travel + _COMMITMENT * commitment
        return {
            "loss": loss,
            "joint_error_cm": 100 * distance,
            "travel": travel,
            "commitment": commitment,
        }

    def validate(self) -> dict[str, float]:
        return score(self.network, self.validation)


def run(options: MotionVqvaeOptions) -> dict[str, float]:
    torch.manual_seed(options.seed)
    corpus = Corpus(options.corpus)
    stage = MotionVqVaeStage(corpus, 40 if options.tiny else options.excerpts, options.seed)
    figures = train(
        NAME, stage, Schedule(options.step_count(full=5000), 2e-3, validations=6), options
    )
    if is_main_process():
        stage.network.save_pretrained(options.weights_folder(NAME))
        if options.score_test:
            saved = MotionVqVae.from_pretrained(options.weights_folder(NAME))
            figures |= {
                f"test_{name}": value for name, value in score(saved, corpus.clips("test")).items()
            }
    return figures
