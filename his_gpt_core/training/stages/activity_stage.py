"""Train the activity classifier on the corpus's labelled motion and episodes."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from jaxtyping import Bool
from rich.console import Console
from rich.progress import track

from his_gpt_core.corpus.store import Corpus
from his_gpt_core.formats.stored import version_1_classes
from his_gpt_core.model.motion.activity_classifier import (
    ActivityClassifier,
    ActivityConfig,
    ActivityInputs,
)
from his_gpt_core.situation.recognition import Recogniser
from his_gpt_core.training.loop.run_folder import stored_classes
from his_gpt_core.training.loop.stage import Losses, Schedule, Stage, StageOptions
from his_gpt_core.training.loop.trainer import is_main_process, train
from his_gpt_core.training.stages.activity_examples import ActivityExample, ActivityExampleMaker
from his_gpt_core.training.stages.activity_scores import (
    FEWEST_SEGMENTS,
    POOR_TRACKER,
    macro_f1,
    score_activities,
)
from his_gpt_core.world.activities import ACTIVITIES
from his_gpt_core.world.errors import require_choice

NAME = "activity"
_WINDOWS = (
    20,
    40,
    64,
    64,
)  # frames; the short ones teach it to answer with no sight of what comes next
_BATCH_FRAMES = 2240


@dataclass(frozen=True)
class ActivityOptions(StageOptions):
    excerpts: int = 24_000
    """How many varied excerpts of up to eight seconds to train on. Each takes 30 kB of memory."""
    share_alike: bool = False
    """Also train on share-alike clips, such as HDM05's. The weights then take their licence."""
    score_test: bool = False
    """Also score the result on the `test` actors."""


@dataclass(frozen=True)
class ActivityBatch:
    inputs: ActivityInputs
    labels: Bool[torch.Tensor, "batch time activities"]
    known: Bool[torch.Tensor, "batch time activities"]


class ActivityStage(Stage[ActivityBatch]):
    network: ActivityClassifier

    def __init__(
        self,
        corpus: Corpus,
        excerpts: int,
        seed: int,
        share_alike: bool,
        activities: tuple[str, ...] = ACTIVITIES,
    ) -> None:
        maker, rng = (
            ActivityExampleMaker(corpus, corpus.clips("train", share_alike)),
            np.random.default_rng(seed),
        )
        rounds = track(
            range(excerpts),
            "varying motion",
            console=Console(stderr=True),
            disable=not is_main_process(),
        )
        examples = [maker.example(rng) for _ in rounds]
        self.lengths = np.array([len(example.body) for example in examples])
        self.starts = self.lengths.cumsum() - self.lengths
        self.frames = {
            field.name: torch.from_numpy(
                np.concatenate([getattr(example, field.name) for example in examples])
            )
            for field in fields(ActivityExample)
        }
        self.validation = corpus.clips("validation", share_alike=True)
        columns = [ACTIVITIES.index(name) for name in activities]
        for name in ("labels", "known"):
            self.frames[name] = self.frames[name][:, columns]
        self.classes = {"activities": activities}
        self.network = ActivityClassifier(ActivityConfig(maker.kinds, activities))

    def batch(self, rng: np.random.Generator, step: int) -> ActivityBatch:
        window = _WINDOWS[step % len(_WINDOWS)]
        chosen = rng.integers(len(self.lengths), size=_BATCH_FRAMES // window)
        lengths = self.lengths[chosen, None]
        offsets = rng.integers(
            (lengths - window).clip(max=0), (lengths - window).clip(min=0) + 1
        ) + np.arange(window)
        inside = offsets.clip(0, lengths - 1)
        part = {
            name: frames[torch.from_numpy(self.starts[chosen, None] + inside)]
            for name, frames in self.frames.items()
        }
        body = part["body"].float()
        body = body + 0.06 * torch.randn(len(body), 1, body.shape[-1])
        inputs = ActivityInputs(body, part["kinds"], part["places"].float())
        return ActivityBatch(
            inputs, part["labels"], part["known"] & torch.from_numpy(inside == offsets)[..., None]
        )

    def losses(self, batch: ActivityBatch) -> Losses:
        errors = torch.nn.functional.binary_cross_entropy_with_logits(
            self.network(batch.inputs), batch.labels.float(), batch.known.float(), reduction="sum"
        )
        return {"loss": errors / batch.known.any(dim=-1).sum().clamp(min=1)}

    def validate(self) -> dict[str, float]:
        return {"macro_f1": macro_f1(score_activities(Recogniser(self.network), self.validation))}


def _test_figures(recogniser: Recogniser, corpus: Corpus) -> dict[str, float]:
    clips = corpus.clips("test")
    scores = score_activities(recogniser, clips)
    return {
        "test_macro_f1": macro_f1(scores),
        "test_macro_f1_poor_tracker": macro_f1(score_activities(recogniser, clips, POOR_TRACKER)),
        **{
            f"test_f1/{name}": round(score.f1, 3)
            for name, score in scores.items()
            if score.segments >= FEWEST_SEGMENTS
        },
    }


def _activities(options: ActivityOptions) -> tuple[str, ...]:
    """Those that the run began with, if it is resumed."""
    stored = stored_classes(options.out / NAME)
    if stored is None:
        return ACTIVITIES
    activities = tuple(stored.get("activities", version_1_classes.ACTIVITIES))
    for name in activities:
        require_choice("activity of the resumed run", name, ACTIVITIES)
    return activities


def run(options: ActivityOptions) -> dict[str, float]:
    torch.manual_seed(options.seed)
    corpus = Corpus(options.corpus)
    stage = ActivityStage(
        corpus,
        40 if options.tiny else options.excerpts,
        options.seed,
        options.share_alike,
        _activities(options),
    )
    schedule = Schedule(
        options.step_count(full=7000), 3e-3, weight_decay=0.1, validations=1 if options.tiny else 4
    )
    figures = train(NAME, stage, schedule, options)
    if is_main_process():
        stage.network.save_pretrained(options.weights_folder(NAME))
        if options.score_test:
            figures |= _test_figures(
                Recogniser.from_pretrained(options.weights_folder(NAME)), corpus
            )
    return figures
