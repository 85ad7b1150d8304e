"""Activities on a timeline, from the trained classifier. It says "unsure" rather than guess."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float, Int
from scipy.ndimage import gaussian_filter1d

from his_gpt_core.model.motion.activity_classifier import (
    NEAREST,
    NO_KIND,
    OTHER_KIND,
    PLACE_WIDTH,
    ActivityClassifier,
    ActivityInputs,
)
from his_gpt_core.model.motion.activity_features import FPS, body_features
from his_gpt_core.model.motion.features import completed, steady_heading
from his_gpt_core.model.runtime.hub import SHIPPED_WEIGHTS
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import ACTIVITY_TABLE, MOVES, UNSURE, Span
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import MIRRORED, WRISTS, Joint, to_person_frame

NEAR_M = 1.0
LIKELY = 0.4  # a span lasts while its activity is at least this probable
SURE = 0.7  # and it must get to this, or it is reported as UNSURE
SURE_OF_A_MOVE = 0.55
# The hands do one of these at a time.
_RIVALS = {name for name, row in ACTIVITY_TABLE.items() if row.occupies_hands}
_OBJECT_STRIDE = 3
_SHORTEST_FRAMES = 3
_FEWEST_JOINTS = 4
_LONGEST_PAUSE_S = 2.0


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The first index of each run of true values, and the one after its last."""
    if not flags.any():
        return []
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def nearest_objects(
    scene: Scene | None, joints: Float[np.ndarray, "time 22 3"], kinds: Sequence[str]
) -> tuple[Int[np.ndarray, "time 3"], Float[np.ndarray, "time 3 5"]]:
    """The kinds of the three objects nearest to the pelvis or a hand, and where each is, the same in a mirror."""
    some = completed(joints[::_OBJECT_STRIDE].astype(float))
    probes = some[:, [Joint.PELVIS, *WRISTS]]
    angles = steady_heading(some)
    forward = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    # Three empty slots, which any object within range displaces.
    numbers, gaps = [NO_KIND] * NEAREST, [np.full(len(some), NEAR_M)] * NEAREST
    places = [np.zeros((len(some), PLACE_WIDTH))] * NEAREST
    for item in scene.near(probes, NEAR_M).values() if scene is not None else ():
        near = np.linalg.norm(probes - probes.clip(*item.bounds), axis=-1).min(axis=1) < NEAR_M
        if item.is_structure or item.is_floor or not near.any():
            continue
        distances, nearest = shape_of(item).surface.query(probes[near], eps=0.2)
        offsets = to_person_frame(
            item.points[nearest[:, 0]] - probes[near, 0], np.zeros(2), forward[near]
        )
        offsets[:, 1] = np.abs(offsets[:, 1])
        closeness = np.exp(-4 * np.column_stack([distances[:, 0], distances[:, 1:].min(axis=1)]))
        gaps.append(np.full(len(some), np.inf))
        places.append(np.zeros((len(some), PLACE_WIDTH)))
        gaps[-1][near], places[-1][near] = (
            distances.min(axis=1),
            2 * np.column_stack([offsets, closeness]),
        )
        numbers.append(
            kinds.index(kind) + 2 if (kind := kind_of(item.label)) in kinds else OTHER_KIND
        )
    frames = np.arange(len(joints)) // _OBJECT_STRIDE
    order = np.argsort(gaps, axis=0, kind="stable")[:NEAREST, frames].T
    return np.array(numbers)[order], np.array(places, np.float32)[order, frames[:, None]]


def _without_rivals(spans: list[Span]) -> list[Span]:
    """Of two rivals that touch, the weightier is what happened: the start of a wipe is not a reach."""

    def weight(span: Span) -> float:
        return span.duration_s * span.confidence

    def beats(rival: Span, span: Span) -> bool:
        shared_s = min(rival.end_s, span.end_s) - max(rival.start_s, span.start_s)
        is_part = shared_s > 0.4 * span.duration_s or (shared_s > -0.25 and span.duration_s < 1.5)
        return is_part and rival.activity != span.activity and weight(rival) > weight(span)

    rivals = [span for span in spans if span.activity in _RIVALS]
    return [
        span
        for span in spans
        if span not in rivals or not any(beats(rival, span) for rival in rivals)
    ]


class Recogniser:
    def __init__(self, network: ActivityClassifier) -> None:
        self.network = network

    @classmethod
    def from_pretrained(cls, folder: Path) -> Recogniser:
        return cls(ActivityClassifier.from_pretrained(folder))

    @torch.no_grad()
    def probabilities(
        self, scene: Scene | None, joints: Float[np.ndarray, "time 22 3"]
    ) -> Float[np.ndarray, "time activities"]:
        """For joints at 10 fps: the mean of the body and its mirror image, and 0 where nobody is seen."""
        bodies = np.stack([body_features(joints), body_features(joints[:, MIRRORED] * [1, -1, 1])])
        kinds, places = nearest_objects(scene, joints, self.network.config.kinds)
        device = self.network.kind.weight.device
        inputs = ActivityInputs(
            *(torch.from_numpy(part).to(device) for part in (bodies, kinds[None], places[None]))
        )
        probabilities = self.network(inputs).sigmoid().mean(dim=0).cpu().numpy()
        seen = np.isfinite(joints).all(axis=2).sum(axis=1, keepdims=True) >= _FEWEST_JOINTS
        return gaussian_filter1d(probabilities, 1.0, axis=0, mode="nearest") * seen

    def spans(self, scene: Scene | None, motion: Motion) -> list[Span]:
        """In order of their start. Motion may have any rate, hidden joints and gaps. No span names an object."""
        breaks = (np.flatnonzero(np.diff(motion.times) > _LONGEST_PAUSE_S) + 1).tolist()
        spans = []
        for first, end in zip([0, *breaks], [*breaks, len(motion)], strict=True):
            spans += self._spans_in(
                scene, Motion(motion.joints[first:end], motion.times[first:end])
            )
        return sorted(spans, key=lambda span: span.start_s)

    def _spans_in(self, scene: Scene | None, motion: Motion) -> list[Span]:
        even = motion.resampled(FPS)
        edges = np.concatenate(
            [[motion.start_s], even.times[1:] - 0.5 / FPS, [motion.end_s]]
        ).tolist()
        spans, explained, doubtful = [], np.zeros(len(even), bool), np.zeros(len(even), bool)
        for activity, curve in zip(
            self.network.config.activities, self.probabilities(scene, even.joints).T, strict=True
        ):
            for first, end in runs(curve >= LIKELY):
                if end - first < min(_SHORTEST_FRAMES, len(even)):
                    continue
                if np.quantile(curve[first:end], 0.75) >= (
                    SURE_OF_A_MOVE if activity in MOVES else SURE
                ):
                    spans.append(
                        Span(
                            activity,
                            edges[first],
                            edges[end],
                            confidence=float(curve[first:end].mean()),
                        )
                    )
                    explained[first:end] = True
                elif activity not in MOVES:
                    doubtful[first:end] = True
        unsure = [
            run
            for run in runs(doubtful | ~explained)
            if run[1] - run[0] >= min(_SHORTEST_FRAMES, len(even))
        ]
        return _without_rivals(spans) + [
            Span(UNSURE, edges[first], edges[end], confidence=0.0) for first, end in unsure
        ]


@cache
def shipped_recogniser() -> Recogniser:
    return Recogniser.from_pretrained(SHIPPED_WEIGHTS / "activity")
