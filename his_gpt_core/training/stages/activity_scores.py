"""How well a recogniser's spans agree with labelled clips."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from his_gpt_core.corpus.motion.augmentation import TrackerFaults
from his_gpt_core.formats.motion.library import FPS, Clip, frame_labels
from his_gpt_core.situation.recognition import Recogniser
from his_gpt_core.world.activities import ACTIVITIES

FEWEST_SEGMENTS = 6  # An activity with fewer is left out of the figures.
POOR_TRACKER = TrackerFaults(fps=7.5, jitter_m=0.03, hover_m=0.15, hiding_chance=0.3)
_EPSILON = 1e-9


@dataclass(frozen=True)
class ActivityScore:
    """Counted frame by frame, over the frames that have any label."""

    segments: int
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / max(self.precision + self.recall, _EPSILON)


def score_activities(
    recogniser: Recogniser, clips: Sequence[Clip], tracker: TrackerFaults | None = None
) -> dict[str, ActivityScore]:
    """Each activity's score, from motion alone: the clips have no room. An "unsure" is a miss.

    Args:
        tracker: What the clips are seen through; by default a faultless one.
    """
    rng = np.random.default_rng(0)
    tracker = tracker or TrackerFaults()
    true_positives = np.zeros(len(ACTIVITIES))
    predicted = np.zeros(len(ACTIVITIES))
    actual = np.zeros(len(ACTIVITIES))
    for clip in clips:
        times = np.arange(len(clip)) / FPS
        labels = frame_labels(clip.spans, times)
        spans = recogniser.spans(None, tracker.track(clip.joints, rng))
        found = frame_labels(spans, times)
        true_positives += (found & labels).sum(axis=0)
        predicted += found[labels.any(axis=1)].sum(axis=0)
        actual += labels.sum(axis=0)
    precision = true_positives / predicted.clip(min=1)
    recall = true_positives / actual.clip(min=1)
    segments = Counter(span.activity for clip in clips for span in clip.spans)
    return {
        name: ActivityScore(segments[name], precision[index], recall[index])
        for index, name in enumerate(ACTIVITIES)
    }


def macro_f1(scores: dict[str, ActivityScore]) -> float:
    """The mean F1 of the activities that have at least FEWEST_SEGMENTS."""
    counted = [score.f1 for score in scores.values() if score.segments >= FEWEST_SEGMENTS]
    return float(np.mean(counted)) if counted else 0.0
