"""How well a recogniser's spans agree with labelled clips."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from his_gpt_core.corpus.motion.augmentation import TrackerFaults
from his_gpt_core.formats.motion.library import FPS, Clip, frame_labels
from his_gpt_core.situation.recognition import Recogniser
from his_gpt_core.world.activities import ACTIVITIES

FEWEST_SEGMENTS = 6
POOR_TRACKER = TrackerFaults(fps=7.5, jitter_m=0.03, hover_m=0.15, hiding_chance=0.3)


@dataclass(frozen=True)
class ActivityScore:
    """Counted frame by frame, over the frames that have any label."""

    segments: int
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / max(self.precision + self.recall, 1e-9)


def score_activities(
    recogniser: Recogniser, clips: Sequence[Clip], tracker: TrackerFaults | None = None
) -> dict[str, ActivityScore]:
    """The clips have no room, so this is from motion alone. An "unsure" counts as a miss."""
    rng = np.random.default_rng(0)
    right, said, true = np.zeros((3, len(ACTIVITIES)))
    for clip in clips:
        times = np.arange(len(clip)) / FPS
        labels = frame_labels(clip.spans, times)
        found = frame_labels(
            recogniser.spans(None, (tracker or TrackerFaults()).track(clip.joints, rng)), times
        )
        right += (found & labels).sum(axis=0)
        said += found[labels.any(axis=1)].sum(axis=0)
        true += labels.sum(axis=0)
    segments = Counter(span.activity for clip in clips for span in clip.spans)
    return {
        name: ActivityScore(
            segments[name], right[index] / max(said[index], 1), right[index] / max(true[index], 1)
        )
        for index, name in enumerate(ACTIVITIES)
    }


def macro_f1(scores: dict[str, ActivityScore]) -> float:
    """Over the activities with six or more segments."""
    counted = [score.f1 for score in scores.values() if score.segments >= FEWEST_SEGMENTS]
    return float(np.mean(counted)) if counted else 0.0
