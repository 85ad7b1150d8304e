"""The facts about one person in one room, each measured when first asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property

import numpy as np
from jaxtyping import Float

from his_gpt_core.situation import focus
from his_gpt_core.situation.contact import contacts
from his_gpt_core.situation.falls import measure_falls
from his_gpt_core.situation.forecast import Forecast, forecast
from his_gpt_core.situation.posture import measure_postures
from his_gpt_core.situation.recognition import shipped_recogniser
from his_gpt_core.situation.relations import Placement, place, relations
from his_gpt_core.situation.timeline import attach_objects, continued, story_of
from his_gpt_core.situation.track import Track, steady
from his_gpt_core.space.planner import Planner, Reach
from his_gpt_core.world.activities import POSTURES, RELATIONS, Span
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene, SceneObject
from his_gpt_core.world.skeleton import HIPS, Joint

Recogniser = Callable[[Scene, Motion], Sequence[Span]]
_CONTACT_FRAMES = 5
_CONTACT_SHARE = 0.5  # A joint touches what it is at in more than this share of those frames.
_LEAD_IN_S = 5.0  # How much motion before a moment it takes to read that moment.
_GOING_ON_S = 0.35  # An action that lasts until this close to the last frame is going on now.


def shipped_spans(scene: Scene, motion: Motion) -> Sequence[Span]:
    """The activities that the package's own classifier recognises."""
    return shipped_recogniser().spans(scene, motion)


class Situation:
    """The facts as of the motion's last frame.

    Args:
        recogniser: Adds what the hands are doing to the measured postures and gestures.
        earlier: The timeline so far. It is taken as it is, so that a long motion costs no more
            than a short one.
    """

    def __init__(
        self,
        scene: Scene,
        motion: Motion,
        recogniser: Recogniser | None = shipped_spans,
        earlier: Sequence[Span] = (),
    ) -> None:
        self.scene = scene
        self.motion = motion
        self._recogniser = recogniser
        self._earlier = earlier
        self._known_until_s = max((span.end_s for span in earlier), default=-np.inf)
        self._last_past: tuple[float, Situation] | None = None
        self._recent = motion
        if earlier:
            self._recent = motion.between(min(self._known_until_s, motion.end_s) - _LEAD_IN_S)

    @property
    def kept_from_s(self) -> float:
        """The first moment that `at` can go back to."""
        return self.motion.start_s if self._earlier else float(self.track.times[0])

    def at(self, time_s: float) -> Situation:
        """The same person at an earlier moment of the motion."""
        last = self._last_past  # A query asks for the same moment once for each object.
        if last is None or last[0] != time_s:
            last = self._last_past = (time_s, self._measured_at(time_s))
        return last[1]

    def _measured_at(self, time_s: float) -> Situation:
        until_then = self.motion.between(None, max(time_s, self.kept_from_s))
        past = Situation(self.scene, until_then, recogniser=None)
        past.timeline = [
            replace(span, end_s=min(span.end_s, past.now_s))
            for span in self.timeline
            if span.start_s <= past.now_s
        ]
        past.postures = [span for span in past.timeline if span.activity in POSTURES]
        return past

    @cached_property
    def track(self) -> Track:
        """The smoothed motion, leaving out most of what `earlier` covers."""
        return steady(self._recent, self.scene.floor_z)

    @property
    def now_s(self) -> float:
        return float(self.track.times[-1])

    @property
    def joints(self) -> Float[np.ndarray, "22 3"]:
        return self.track.joints[-1]

    @property
    def position(self) -> Float[np.ndarray, " 2"]:
        return self.track.pelvis[-1, :2]

    @cached_property
    def forward(self) -> Float[np.ndarray, " 2"]:
        """Where the body faces, as a unit vector.

        For someone lying down it is towards the feet, which keeps left and right their own.
        """
        return self.track.forward[-1]

    @cached_property
    def postures(self) -> list[Span]:
        """One after another, from the start of the timeline until now."""
        earlier = [span for span in self._earlier if span.activity in POSTURES]
        return continued(earlier, measure_postures(self.scene, self.track))

    @property
    def posture(self) -> Span:
        return self.postures[-1]

    @property
    def support(self) -> SceneObject | None:
        """What the person sits or lies on."""
        return self.scene.by_id.get(self.posture.object_id)

    @cached_property
    def timeline(self) -> list[Span]:
        """Postures, and the activities that overlap them, by their start."""
        recognised = self._recogniser(self.scene, self._recent) if self._recogniser else []
        earlier = [span for span in self._earlier if span.activity not in POSTURES]
        falls = measure_falls(self.scene, self._recent.between(None, self.now_s))
        measured = attach_objects(self.scene, self.track, self.postures, falls, recognised)
        later = [span for span in measured if span.end_s > self._known_until_s]
        actions = continued(earlier, later)
        return sorted([*self.postures, *actions], key=lambda span: span.start_s)

    @cached_property
    def story(self) -> list[Span]:
        """The timeline as someone would tell it: one thing after another, without the pauses."""
        return story_of(self.timeline)

    @property
    def actions(self) -> list[Span]:
        """What is going on now besides the posture, the surest first."""
        going_on = [
            span
            for span in self.timeline
            if span.activity not in POSTURES and span.end_s > self.now_s - _GOING_ON_S
        ]
        return sorted(going_on, key=lambda span: -span.confidence)

    @cached_property
    def contacts(self) -> dict[int, list[Joint]]:
        """By id, the joints that were on each object for most of the last half second."""
        recently = contacts(self.scene, self.track.joints[-_CONTACT_FRAMES:])
        touching = recently.mean(axis=0) > _CONTACT_SHARE
        support = self.support
        if support is not None:
            touching[self.scene.objects.index(support), [Joint.PELVIS, *HIPS]] = True
        return {
            item.id: [Joint(joint) for joint in np.flatnonzero(row).tolist()]
            for item, row in zip(self.scene.objects, touching, strict=True)
            if row.any()
        }

    def placement(self, item: SceneObject) -> Placement:
        """Where one object is from the person, be it a floor or a wall."""
        return self.placements_of([item])[0]

    def placements_of(self, items: Sequence[SceneObject]) -> list[Placement]:
        """The same for several, which costs little more than for one."""
        return place(self.scene, items, self.position, self.forward)

    @cached_property
    def placements(self) -> list[Placement]:
        """Every object but floors and walls, the nearest first."""
        items = [item for item in self.scene.things if not item.is_floor]
        return sorted(self.placements_of(items), key=lambda placement: placement.distance_m)

    @cached_property
    def relations(self) -> dict[int, str]:
        """By id, the one of RELATIONS in which the person is to each object."""
        row = relations(self.scene, self.joints[None])[0]
        return {
            item.id: RELATIONS[index] for item, index in zip(self.scene.objects, row, strict=True)
        }

    @cached_property
    def attention(self) -> dict[int, float]:
        """By id, each object's share of the person's gaze, largest first. Their seat has none."""
        shares = focus.attention(self.scene, self.joints, self.forward)
        # Rays can slip through a thinly scanned wall.
        placements = self.placements_of([self.scene.by_id[key] for key in shares])
        seen = [each.item.id for each in placements if not each.behind_wall]
        return {key: shares[key] for key in seen if key != self.posture.object_id}

    @property
    def focus(self) -> SceneObject | None:
        """The object that has most of the person's attention."""
        return next((self.scene.by_id[key] for key in self.attention), None)

    @cached_property
    def _reach_when_asked(self) -> Callable[[], Reach]:
        """It holds no reference to this situation: a cycle would keep an old map in memory."""
        scene = self.scene
        position = self.position
        forward = self.forward if self.posture.activity == "sit" else None
        return cache(lambda: Planner(scene).reach(position, forward=forward))

    @cached_property
    def reach(self) -> Reach:
        """Where the person can walk to from here. Someone seated gets up forwards."""
        return self._reach_when_asked()

    @cached_property
    def forecast(self) -> Forecast:
        """Where the person is likely to go next."""
        reach = self._reach_when_asked
        return forecast(self.scene, self.track, self.postures, self.placements, reach)
