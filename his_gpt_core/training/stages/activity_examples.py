"""The activity classifier's examples: real clips, compositions and episodes, each through a random tracker."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.corpus.motion.augmentation import TrackerFaults, in_another_skeleton, varied
from his_gpt_core.corpus.motion.bank import MotionBank, pick
from his_gpt_core.corpus.motion.compositions import can_compose, composed
from his_gpt_core.corpus.motion.editing import placed
from his_gpt_core.corpus.motion.hard_negatives import hard_negative
from his_gpt_core.corpus.store import Corpus, Episode
from his_gpt_core.formats.motion.library import Clip, frame_labels
from his_gpt_core.model.motion.activity_classifier import NO_KIND, OTHER_KIND
from his_gpt_core.model.motion.activity_features import FPS, body_features
from his_gpt_core.model.motion.features import heading
from his_gpt_core.situation.recognition import nearest_objects
from his_gpt_core.world.activities import ACTIVITIES, Span
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.kinds import kind_of
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import Joint

_EXCERPT_S = 8.0
_EPISODE_SHARE, _COMPOSED_SHARE = 0.12, 0.39
MOST_ROOMS = 60
# What generated people do at which kind of thing is partly arbitrary, and perception misnames things.
_UNNAMED_SHARE = 0.4
_AT_AN_OBJECT = ("reach", "wipe", "open", "wash", "sit")


@dataclass(frozen=True, eq=False)
class ActivityExample:
    """`known` is false where the labels do not say whether an activity is going on."""

    body: Float[np.ndarray, "time body"]
    kinds: Int[np.ndarray, "time 3"]
    places: Float[np.ndarray, "time 3 5"]
    labels: Bool[np.ndarray, "time activities"]
    known: Bool[np.ndarray, "time activities"]


def _known(labels: np.ndarray, is_made_up: bool) -> np.ndarray:
    """Made-up motion is labelled by what was meant, which leaves out some of what the body does on the way."""
    known = np.repeat(labels.any(axis=1, keepdims=True), len(ACTIVITIES), axis=1)
    if is_made_up:
        column = ACTIVITIES.index
        known[:, column("turn")] &= labels[:, column("turn")] | labels[:, column("sit")]
        known[labels[:, column("turn")], column("stand")] = False
        known[:, column("carry")] &= labels[:, column("carry")] | ~labels[:, column("walk")]
        known[labels[:, column("reach")] | labels[:, column("wipe")], column("bend")] = False
    return known


class ActivityExampleMaker:
    def __init__(self, corpus: Corpus, clips: Sequence[Clip]) -> None:
        self.bank = MotionBank([clip for clip in clips if clip.spans])
        # Episodes from datasets are labelled with postures only, so they cannot say that a hand does nothing.
        generated = [room for room in corpus.rooms("train") if room.startswith("train")]
        self.episodes: list[Episode] = [
            episode
            for room in generated[:MOST_ROOMS]
            for episode in corpus.episodes_in("train", room)
        ]
        if not self.bank.clips and not self.episodes:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                f"{corpus.folder} has no training motion with labelled activities",
            )
        self.kinds = tuple(
            sorted(
                {kind_of(item.label) for episode in self.episodes for item in episode.scene.things}
            )
        )
        self._sites: dict[str, list[tuple[Episode, Span]]] = {}
        for episode in self.episodes:
            for span in episode.whole_spans:
                if span.activity in _AT_AN_OBJECT:
                    self._sites.setdefault(span.activity, []).append((episode, span))
        self._activities = sorted(name for name, takes in self.bank.takes.items() if takes)
        seconds = np.array(
            [
                sum(take.span.duration_s for take in self.bank.takes[name])
                for name in self._activities
            ]
        )
        self._odds = seconds**0.35 / (seconds**0.35).sum()

    def _from_episode(self, rng: np.random.Generator) -> tuple[Clip, Scene]:
        episode = self.episodes[rng.integers(len(self.episodes))]
        start_s = rng.uniform(0, max(episode.whole.end_s - _EXCERPT_S, 0))
        clip = Clip("", episode.whole.joints, tuple(episode.whole_spans)).cut(
            start_s, start_s + _EXCERPT_S
        )
        return replace(clip, joints=in_another_skeleton(clip.joints, rng, 0.7)), episode.scene

    def _from_library(self, rng: np.random.Generator) -> Clip:
        take = pick(self.bank.takes[rng.choice(self._activities, p=self._odds)], rng)
        middle_s = rng.uniform(take.span.start_s, take.span.end_s)
        start_s = np.clip(middle_s - _EXCERPT_S / 2, 0, max(take.clip.seconds - _EXCERPT_S, 0))
        return take.clip.cut(start_s, start_s + _EXCERPT_S)

    def _in_some_room(self, clip: Clip, rng: np.random.Generator) -> tuple[Clip, Scene | None]:
        """Where an episode's person did the same, or else just was: objects must not give away what is made up."""
        if not self.episodes or rng.random() < 0.4:
            return clip, None
        episode = self.episodes[rng.integers(len(self.episodes))]
        time_s, frame = rng.uniform(0, episode.whole.end_s), len(clip) // 2
        own = max(clip.spans_of(*self._sites), key=lambda span: span.duration_s, default=None)
        if own is not None and rng.random() < 0.8:
            episode, span = self._sites[own.activity][rng.integers(len(self._sites[own.activity]))]
            time_s, frame = (
                (span.start_s + span.end_s) / 2,
                int((own.start_s + own.end_s) / 2 / clip.seconds * len(clip)),
            )
        pose = episode.whole.joints[
            min(int(np.searchsorted(episode.whole.times, time_s)), len(episode.whole) - 1)
        ]
        place, angle = (
            pose[Joint.PELVIS, :2] + rng.normal(0, 0.1, 2),
            float(heading(pose)) + rng.normal(0, 0.3),
        )
        return placed(clip, place, angle, min(frame, len(clip) - 1)), episode.scene

    def _made_up(self, rng: np.random.Generator) -> Clip:
        """Without a computer, hands that type cannot be told from hands that fidget."""
        clip = hard_negative(self.bank, rng) if rng.random() < 0.5 else composed(self.bank, rng)
        return replace(clip, spans=tuple(span for span in clip.spans if span.activity != "type"))

    def example(self, rng: np.random.Generator) -> ActivityExample:
        draw = rng.random()
        scene: Scene | None
        if self.episodes and (draw < _EPISODE_SHARE or not self._activities):
            (clip, scene), is_made_up = self._from_episode(rng), True
        else:
            is_made_up = draw < _EPISODE_SHARE + _COMPOSED_SHARE and can_compose(self.bank)
            clip = self._made_up(rng) if is_made_up else self._from_library(rng)
            clip, scene = self._in_some_room(varied(clip, rng), rng)
        tracker = TrackerFaults.random(rng) if rng.random() < 0.6 else TrackerFaults()
        motion = tracker.track(clip.joints, rng).resampled(FPS)
        labels = frame_labels(clip.spans, motion.times)
        kinds, places = nearest_objects(scene, motion.joints, self.kinds)
        if not is_made_up:  # these objects were put beside the motion, so their kinds mean nothing
            kinds = np.where(
                kinds == NO_KIND, NO_KIND, rng.integers(OTHER_KIND, len(self.kinds) + 2)
            )
        if rng.random() < _UNNAMED_SHARE:
            kinds = np.where(kinds == NO_KIND, NO_KIND, OTHER_KIND)
        body = body_features(motion.joints).astype(np.float16)
        return ActivityExample(
            body, kinds, places.astype(np.float16), labels, _known(labels, is_made_up)
        )
