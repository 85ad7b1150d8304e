"""The facts about one person in one room, each measured when first asked for."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
from jaxtyping import Float

from his_gpt_core.situation import focus
from his_gpt_core.situation.contact import contacts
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
from his_gpt_core.world.skeleton import Joint

Recogniser = Callable[[Scene, Motion], Sequence[Span]]
_CONTACT_FRAMES = 5
_LEAD_IN_S = 5.0  # how much motion before a moment it takes to read that moment


def shipped_spans(scene: Scene, motion: Motion) -> Sequence[Span]:
    return shipped_recogniser().spans(scene, motion)


class Situation:
    """Everything is as of the motion's last frame.

    Postures are measured; `recogniser` adds what the hands are doing. `earlier` is the timeline so far, which is taken
    as it is, so that a long motion costs no more than a short one.
    """

    def __init__(
        self,
        scene: Scene,
        motion: Motion,
        recogniser: Recogniser | None = shipped_spans,
        earlier: Sequence[Span] = (),
    ) -> None:
        self.scene, self.motion = scene, motion
        self._recogniser, self._earlier = recogniser, earlier
        self._known_until_s = max((span.end_s for span in earlier), default=-np.inf)
        self._recent = (
            motion.between(min(self._known_until_s, motion.end_s) - _LEAD_IN_S)
            if earlier
            else motion
        )

    @property
    def kept_from_s(self) -> float:
        """The first moment that `at` can go back to."""
        return self.motion.start_s if self._earlier else float(self.track.times[0])

    def at(self, time_s: float) -> Situation:
        """The same person at an earlier moment of the motion."""
        past = Situation(self.scene, self.motion.between(None, max(time_s, self.kept_from_s)), None)
        past.timeline = [
            replace(span, end_s=min(span.end_s, past.now_s))
            for span in self.timeline
            if span.start_s <= past.now_s
        ]
        past.postures = [span for span in past.timeline if span.activity in POSTURES]
        return past

    @cached_property
    def track(self) -> Track:
        return steady(self._recent)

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
        """Where the body faces. For someone lying down, towards the feet, which keeps left and right their own."""
        return self.track.forward[-1]

    @cached_property
    def postures(self) -> list[Span]:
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
        measured = attach_objects(self.scene, self.track, self.postures, recognised)
        actions = continued(
            earlier, [span for span in measured if span.end_s > self._known_until_s]
        )
        return sorted([*self.postures, *actions], key=lambda span: span.start_s)

    @cached_property
    def story(self) -> list[Span]:
        """The timeline as someone would tell it: one thing after another, without the pauses between."""
        return story_of(self.timeline)

    @property
    def actions(self) -> list[Span]:
        """What is going on now besides the posture, the surest first."""
        going_on = [
            span
            for span in self.timeline
            if span.activity not in POSTURES and span.end_s > self.now_s - 0.35
        ]
        return sorted(going_on, key=lambda span: -span.confidence)

    @cached_property
    def contacts(self) -> dict[int, list[Joint]]:
        """The joints on each touched object, for most of the last half second."""
        touching = contacts(self.scene, self.track.joints[-_CONTACT_FRAMES:]).mean(axis=0) > 0.5
        if (support := self.support) is not None:
            touching[
                self.scene.objects.index(support), [Joint.PELVIS, Joint.LEFT_HIP, Joint.RIGHT_HIP]
            ] = True
        return {
            item.id: [Joint(joint) for joint in np.flatnonzero(row).tolist()]
            for item, row in zip(self.scene.objects, touching, strict=True)
            if row.any()
        }

    def placement(self, item: SceneObject) -> Placement:
        return place(self.scene, [item], self.position, self.forward)[0]

    @cached_property
    def placements(self) -> list[Placement]:
        """Every object but floors and walls, the nearest first."""
        found = place(
            self.scene,
            [item for item in self.scene.things if not item.is_floor],
            self.position,
            self.forward,
        )
        return sorted(found, key=lambda placement: placement.distance_m)

    @cached_property
    def relations(self) -> dict[int, str]:
        row = relations(self.scene, self.joints[None])[0]
        return {
            item.id: RELATIONS[index] for item, index in zip(self.scene.objects, row, strict=True)
        }

    @cached_property
    def attention(self) -> dict[int, float]:
        shares = focus.attention(self.scene, self.joints, self.forward)
        # Rays can slip through a thinly scanned wall.
        placements = place(
            self.scene, [self.scene.by_id[key] for key in shares], self.position, self.forward
        )
        seen = [each.item.id for each in placements if not each.behind_wall]
        return {key: shares[key] for key in seen if key != self.posture.object_id}

    @property
    def focus(self) -> SceneObject | None:
        return next((self.scene.by_id[key] for key in self.attention), None)

    @cached_property
    def reach(self) -> Reach:
        """Walking from here."""
        return Planner(self.scene).reach(
            self.position, forward=self.forward if self.posture.activity == "sit" else None
        )

    @cached_property
    def forecast(self) -> Forecast:
        return forecast(self.scene, self.track, self.postures, self.placements, lambda: self.reach)
