"""A library's clips, indexed by what is done in them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from his_gpt_core.formats.motion.library import FPS, Clip, frame_labels
from his_gpt_core.situation.recognition import runs
from his_gpt_core.world.activities import ACTIVITIES, Span
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.skeleton import WRISTS, Joint

_SHORTEST_TAKE_S = 0.2
_SHORTEST_PLAIN_S = {"stand": 1.5, "sit": 1.5, "walk": 2.0, "lie": 1.0, "crouch": 2.0}

_Choice = TypeVar("_Choice")


@dataclass(frozen=True, eq=False)
class Take:
    """One labelled stretch of a clip."""

    clip: Clip
    span: Span

    def cut(self, before_s: float = 0.0, after_s: float = 0.0) -> Clip:
        """The stretch, with as much of these margins as its clip has."""
        return self.clip.cut(self.span.start_s - before_s, self.span.end_s + after_s)

    def excerpt(self, rng: np.random.Generator, longest_s: float, margin_s: float = 0.0) -> Clip:
        """The whole take with its margins if it is short, and otherwise some part of it."""
        spare_s = self.span.duration_s - longest_s
        if spare_s <= 0:
            return self.cut(margin_s, margin_s)
        start_s = self.span.start_s + rng.uniform(0, spare_s)
        return self.clip.cut(start_s, start_s + longest_s)


def _plain_takes(clip: Clip) -> Iterator[Take]:
    """The stretches of a posture with no other label. Standing also needs the hands down."""
    labels = frame_labels(clip.spans, np.arange(len(clip)) / FPS)
    alone = labels.sum(axis=1) == 1
    hands_down = clip.joints[:, WRISTS, 2].max(axis=1) < clip.joints[:, Joint.SPINE2, 2]
    for posture, shortest_s in _SHORTEST_PLAIN_S.items():
        is_plain = labels[:, ACTIVITIES.index(posture)] & alone
        if posture == "stand":
            is_plain &= hands_down
        for first, end in runs(is_plain):
            if end - first >= shortest_s * FPS:
                yield Take(clip, Span(posture, first / FPS, end / FPS))


class MotionBank:
    """Takes by activity. An activity that the clips lack altogether comes from `spare`.

    Attributes:
        takes: Every labelled stretch.
        plain: The stretches of a posture with nothing else going on.
    """

    def __init__(self, clips: Sequence[Clip], spare: MotionBank | None = None) -> None:
        self.clips = list(clips)
        self.takes: dict[str, list[Take]] = defaultdict(list)
        self.plain: dict[str, list[Take]] = defaultdict(list)
        for clip in clips:
            for span in clip.spans:
                if span.duration_s > _SHORTEST_TAKE_S and span.start_s < clip.seconds:
                    self.takes[span.activity].append(Take(clip, span))
            for take in _plain_takes(clip):
                self.plain[take.span.activity].append(take)
        if spare is not None:
            self.takes = defaultdict(list, {**spare.takes, **self.takes})
            self.plain = defaultdict(list, {**spare.plain, **self.plain})

    def require(self, *postures: str) -> None:
        """Raises `HisError` unless each posture has a plain take."""
        missing = [posture for posture in postures if not self.plain[posture]]
        if missing:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"the motion has no stretch labelled just {' or '.join(missing)}, "
                "which episodes are built from",
            )


def pick(takes: Sequence[Take], rng: np.random.Generator) -> Take:
    """A random take. An actor's chance grows only with the square root of their number of takes."""
    actors = [take.clip.actor for take in takes]
    _, actor_of, counts = np.unique(actors, return_inverse=True, return_counts=True)
    weights = counts[actor_of] ** -0.5
    return takes[rng.choice(len(takes), p=weights / weights.sum())]


def weighted_choice(weight_of: Mapping[_Choice, float], rng: np.random.Generator) -> _Choice:
    """A random key, with a chance in proportion to its weight."""
    weights = np.array(list(weight_of.values()))
    return list(weight_of)[rng.choice(len(weights), p=weights / weights.sum())]


def labelled(clip: Clip, *activities: str) -> Clip:
    """The clip as these activities from start to end, and nothing else."""
    return replace(clip, spans=tuple(Span(activity, 0.0, clip.seconds) for activity in activities))
