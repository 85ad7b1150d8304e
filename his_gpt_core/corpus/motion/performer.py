"""One generated person: joins clips into a single motion, and gets them from place to place."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.augmentation import (
    at_pace,
    bone_lengths,
    mirrored,
    rebuilt,
    stature_m,
)
from his_gpt_core.corpus.motion.bank import MotionBank, labelled, pick
from his_gpt_core.corpus.motion.compositions import at_origin, held
from his_gpt_core.corpus.motion.gait import strides_of
from his_gpt_core.corpus.motion.kinematics import Joints, ease, unit
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.model.motion.features import heading, steady_heading, turned
from his_gpt_core.space.planner import Planner, Reach, Route
from his_gpt_core.world.activities import Span
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.scene import NO_OBJECT, Scene
from his_gpt_core.world.skeleton import BONES, Joint

Place = Float[np.ndarray, " 2"]
BODY_RADIUS_M = 0.22
_SHORTEST_WALK_M = 0.3
_TURN_ON_THE_SPOT = 0.9


def angle_of(direction: Place) -> float:
    return float(np.arctan2(direction[1], direction[0]))


def towards(angle: float) -> Place:
    return np.array([np.cos(angle), np.sin(angle)])


def wrapped(angle: float) -> float:
    return (angle + np.pi) % (2 * np.pi) - np.pi


def placed(clip: Clip, place: Place, angle: float, frame: int = 0) -> Clip:
    """Moved so that in `frame` the pelvis is above `place` and the body faces `angle`."""
    return replace(
        clip, joints=turned(at_origin(clip, frame).joints, angle) + np.append(place[:2], 0)
    )


def using(clip: Clip, object_id: int, *activities: str) -> Clip:
    spans = tuple(
        replace(span, object_id=object_id) if span.activity in activities else span
        for span in clip.spans
    )
    return replace(clip, spans=spans)


def with_bones(joints: Joints, lengths: Float[np.ndarray, " 22"]) -> Joints:
    """Blending two poses shortens the limbs; this gives them their length back."""
    mended = joints.copy()
    for parent, child in BONES:
        mended[:, child] = mended[:, parent] + lengths[child] * unit(
            joints[:, child] - joints[:, parent]
        )
    return mended


def joined(
    last: Float[np.ndarray, "22 3"], joints: Joints, bones: Float[np.ndarray, " 22"], blend_s: float
) -> Joints:
    """`joints`, made to follow on from `last`: whatever separates the two fades away over `blend_s`."""
    count = min(round(blend_s * FPS), len(joints))
    fading = 1 - ease(np.arange(1, count + 1) / count)
    head = joints[:count]
    twist = wrapped(float(heading(last) - heading(head[0])))
    misfit = turned(last - last[0], -twist) - (head[0] - head[0, 0])
    blended = turned(head - head[:, :1] + fading[:, None, None] * misfit, fading * twist)
    blended += head[:, :1] + fading[:, None, None] * (last[0] - head[0, 0])
    return np.concatenate([with_bones(blended, bones), joints[count:]]).clip(
        [-np.inf, -np.inf, 0.0]
    )


class Performer:
    def __init__(self, scene: Scene, bank: MotionBank, rng: np.random.Generator) -> None:
        self.scene, self.bank, self.rng = scene, bank, rng
        self.planner = Planner(scene)
        strides = strides_of(bank)
        if not strides:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                "the motion has no straight walk of two full steps to build routes from",
            )
        stride, other = (strides[index] for index in rng.integers(len(strides), size=2))
        shapes = [bone_lengths(body.joints) / stature_m(body.joints) for body in (stride, other)]
        self.bones = np.mean(shapes, axis=0) * np.clip(rng.normal(1.7, 0.09), 1.45, 1.95)
        self.stride = stride.with_joints(self._own(stride.joints))
        self.pace = rng.uniform(0.7, 1.05)
        self.carried_at: np.ndarray | None = None
        self._pieces: list[Joints] = []
        self._spans: list[Span] = []
        self._reach: Reach | None = None

    @property
    def now_s(self) -> float:
        return sum(map(len, self._pieces)) / FPS

    @property
    def pose(self) -> Float[np.ndarray, "22 3"]:
        return self._pieces[-1][-1]

    @property
    def place(self) -> Place:
        return self.pose[Joint.PELVIS, :2]

    @property
    def angle(self) -> float:
        return float(heading(self.pose))

    def _own(self, joints: Joints) -> Joints:
        return rebuilt(joints.astype(float), self.bones / bone_lengths(joints).clip(min=1e-3))

    def own(self, clip: Clip, may_mirror: bool = True) -> Clip:
        """Someone else's clip in this body."""
        clip = mirrored(clip) if may_mirror and self.rng.random() < 0.4 else clip
        return replace(clip, joints=self._own(clip.joints))

    def standing(self, seconds: float) -> Clip:
        """Where the person is now, without drifting off."""
        clip = self.own(held("stand", seconds, self.bank, self.rng))
        clip = replace(clip, joints=clip.joints - 0.7 * clip.joints[:, :1] * [1, 1, 0])
        return placed(clip, self.place, self.angle) if self._pieces else clip

    def room_at(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places"]:
        """The distance to the nearest obstacle; 0 where no floor was seen."""
        floor = self.planner.floor
        return floor.sample(floor.clearance_m, places) * (
            floor.sample(floor.grid.cells, places) == FREE
        )

    def add(self, clip: Clip, blend_s: float = 0.45) -> None:
        joints = (
            joined(self.pose, clip.joints, self.bones, blend_s)
            if self._pieces
            else clip.joints.astype(float)
        )
        for span in clip.spans:
            self._note(
                replace(span, start_s=span.start_s + self.now_s, end_s=span.end_s + self.now_s)
            )
        self._pieces.append(joints)
        self._reach = None

    def _note(self, span: Span) -> None:
        for index, known in enumerate(self._spans):
            if (known.activity, known.object_id) == (
                span.activity,
                span.object_id,
            ) and span.start_s < known.end_s + 0.1:
                self._spans[index] = replace(known, end_s=span.end_s)
                return
        self._spans.append(span)

    def _with_load(self, clip: Clip) -> Clip:
        if self.carried_at is None:
            return clip
        clip = gestures.holding(clip, np.ones(len(clip)), self.carried_at)
        return replace(clip, spans=(*clip.spans, Span("carry", 0.0, clip.seconds)))

    def turn_to(self, angle: float) -> None:
        """Someone's real steps on the spot, stretched to this angle. A small turn is left to the next blend."""
        needed = wrapped(angle - self.angle)
        if abs(needed) < _TURN_ON_THE_SPOT:
            return
        seconds = (0.55 + 0.3 * abs(needed)) / self.pace**0.5
        steps = self.standing(seconds)
        for _ in range(8 if self.bank.takes["turn"] else 0):
            clip = pick(self.bank.takes["turn"], self.rng).cut(0.1, 0.1)
            sweep = np.diff(steady_heading(clip.joints[::5])).sum()
            is_plain = {span.activity for span in clip.spans if span.duration_s > 0.3} <= {
                "turn",
                "stand",
            }
            if is_plain and 0.6 < abs(sweep / needed) < 1.7:
                steps = self.own(
                    at_pace(mirrored(clip) if sweep * needed < 0 else clip, clip.seconds / seconds),
                    False,
                )
                break
        angles = (
            self.angle + needed * ease(np.linspace(0, 1, len(steps))) - steady_heading(steps.joints)
        )
        joints = turned(steps.joints - steps.joints[:, :1] * [1, 1, 0], angles) + np.append(
            self.place, 0
        )
        self.add(self._with_load(labelled(replace(steps, joints=joints), "turn")), 0.35)

    @property
    def reach(self) -> Reach:
        if self._reach is None:
            self._reach = self.planner.reach(self.place, BODY_RADIUS_M)
        return self._reach

    def route_to(self, place: Place, within_m: float = 0.2) -> Route | None:
        route = self.reach.route(np.asarray(place[:2]))
        return (
            route
            if route is not None and np.linalg.norm(route.points[-1] - place[:2]) <= within_m
            else None
        )

    def walk(self, route: Route, goal_id: int = NO_OBJECT) -> None:
        if route.length_m < _SHORTEST_WALK_M:
            return
        self.turn_to(angle_of(route.at(np.array([0.4]))[0] - route.points[0]))
        clip = Clip("walk", self.stride.walked(route, self.pace, self.rng.random()))
        self.add(self._with_load(using(labelled(clip, "walk"), goal_id, "walk")), 0.55)

    def open_places(self, room_m: float, count: int) -> Float[np.ndarray, "places 2"]:
        """Random places on seen floor with this much room around them."""
        floor = self.planner.floor
        cells = np.argwhere((floor.clearance_m > room_m) & (floor.grid.cells == FREE))
        places = floor.grid.centre_of(self.rng.permutation(cells)[: 4 * count])
        around = places[:, None] + room_m * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])
        return places[(self.room_at(around) > 0).all(axis=1)][:count]

    def clip(self, name: str) -> Clip:
        return Clip(
            name,
            np.concatenate(self._pieces),
            tuple(sorted(self._spans, key=lambda span: span.start_s)),
        )
