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
from his_gpt_core.corpus.motion.editing import delayed, joined, placed, using, with_span
from his_gpt_core.corpus.motion.gait import strides_of
from his_gpt_core.corpus.motion.kinematics import (
    HORIZONTAL,
    Joints,
    Place,
    Point,
    angle_of,
    ease,
    wrapped,
)
from his_gpt_core.corpus.motion.postures import held
from his_gpt_core.formats.motion.library import FPS, Clip
from his_gpt_core.model.motion.features import heading, steady_heading, turned
from his_gpt_core.space.planner import Planner, Reach, Route
from his_gpt_core.world.activities import Span
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.scene import NO_OBJECT, Scene
from his_gpt_core.world.skeleton import Joint

BODY_RADIUS_M = 0.22

_MEAN_STATURE_M = 1.7
_STATURE_SPREAD_M = 0.09
_STATURE_LIMITS_M = (1.45, 1.95)
_PACE = (0.7, 1.05)  # as a multiple of the recorded one
_SHORTEST_BONE_M = 1e-3  # The pelvis has a bone of no length, which cannot be divided by.
_MIRRORED_SHARE = 0.4
_STANDING_DRIFT_REMOVED = 0.7  # as a share of the recorded drift

_BLEND_S = 0.45
_MERGED_GAP_S = 0.1  # Spans of one activity and object that are nearer than this become one.

_SMALLEST_TURN_RAD = 0.9
_TURN_BASE_S = 0.55
_TURN_S_PER_RAD = 0.3
_TURN_TRIES = 8
_TURN_MARGIN_S = 0.1
_TURN_FRAME_STEP = 5  # between the frames at which a take's heading is measured
_NEGLIGIBLE_SPAN_S = 0.3
_LEAST_TURN_RATIO = 0.6  # of a recorded turn's angle to the angle that is needed
_MOST_TURN_RATIO = 1.7
_TURN_BLEND_S = 0.35

_SHORTEST_WALK_M = 0.3
_LOOK_AHEAD_M = 0.4  # Before a walk, the person turns to the point this far along it.
_WALK_BLEND_S = 0.55

_CANDIDATES_PER_PLACE = 4
_FOUR_WAYS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])


class Performer:
    """A person of random build in `scene`, whose motion grows a clip at a time.

    Places are in the scene's frame, and angles are radians from its +x.

    Attributes:
        bones: Metres from each joint to its parent.
        pace: The walking speed, as a multiple of the recorded one.
        carried_at: While this is set, walks and turns hold a load there; see `gestures.holding`.
    """

    def __init__(self, scene: Scene, bank: MotionBank, rng: np.random.Generator) -> None:
        self.scene = scene
        self.bank = bank
        self.rng = rng
        self.planner = Planner(scene)
        strides = strides_of(bank)
        if not strides:
            raise HisError(
                ErrorCode.BAD_REQUEST,
                "the motion has no straight walk of two full steps to build routes from",
            )
        # The person has the mean proportions of two actors, and the gait of the first.
        stride, other = (strides[index] for index in rng.integers(len(strides), size=2))
        shapes = [bone_lengths(body.joints) / stature_m(body.joints) for body in (stride, other)]
        height_m = np.clip(rng.normal(_MEAN_STATURE_M, _STATURE_SPREAD_M), *_STATURE_LIMITS_M)
        self.bones = np.mean(shapes, axis=0) * height_m
        self.stride = stride.with_joints(self._in_own_bones(stride.joints))
        self.pace = rng.uniform(*_PACE)
        self.carried_at: Point | None = None
        self._parts: list[Joints] = []
        self._spans: list[Span] = []
        self._reach: Reach | None = None

    @property
    def now_s(self) -> float:
        """The length of the motion so far."""
        return sum(map(len, self._parts)) / FPS

    @property
    def pose(self) -> Float[np.ndarray, "22 3"]:
        """The last frame so far."""
        return self._parts[-1][-1]

    @property
    def place(self) -> Place:
        """Where the pelvis is now."""
        return self.pose[Joint.PELVIS, :2]

    @property
    def angle(self) -> float:
        """The way that the body faces now."""
        return float(heading(self.pose))

    def clip(self, name: str) -> Clip:
        """The whole motion so far, with its spans in the order that they start."""
        spans = sorted(self._spans, key=lambda span: span.start_s)
        return Clip(name, np.concatenate(self._parts), tuple(spans))

    def _in_own_bones(self, joints: Joints) -> Joints:
        factors = self.bones / bone_lengths(joints).clip(min=_SHORTEST_BONE_M)
        return rebuilt(joints.astype(float), factors)

    def retargeted(self, clip: Clip, may_mirror: bool = True) -> Clip:
        """Someone else's clip in this body."""
        if may_mirror and self.rng.random() < _MIRRORED_SHARE:
            clip = mirrored(clip)
        return replace(clip, joints=self._in_own_bones(clip.joints))

    def standing(self, seconds: float) -> Clip:
        """A clip of standing where the person is now, without drifting off. It is not added."""
        clip = self.retargeted(held("stand", seconds, self.bank, self.rng))
        drift = _STANDING_DRIFT_REMOVED * clip.joints[:, :1] * HORIZONTAL
        clip = replace(clip, joints=clip.joints - drift)
        return placed(clip, self.place, self.angle) if self._parts else clip

    def add(self, clip: Clip, blend_s: float = _BLEND_S) -> None:
        """Appends a clip that is in this body and the scene's frame, blending into it."""
        if self._parts:
            joints = joined(self.pose, clip.joints, self.bones, blend_s)
        else:
            joints = clip.joints.astype(float)
        for span in clip.spans:
            self._add_span(delayed(span, self.now_s))
        self._parts.append(joints)
        self._reach = None

    def _add_span(self, span: Span) -> None:
        for index, known in enumerate(self._spans):
            is_alike = known.activity == span.activity and known.object_id == span.object_id
            if is_alike and span.start_s < known.end_s + _MERGED_GAP_S:
                self._spans[index] = replace(known, end_s=span.end_s)
                return
        self._spans.append(span)

    def _with_load(self, clip: Clip) -> Clip:
        if self.carried_at is None:
            return clip
        clip = gestures.holding(clip, np.ones(len(clip)), self.carried_at)
        return with_span(clip, "carry", 0.0, clip.seconds)

    def _recorded_turn(self, needed_rad: float, seconds: float) -> Clip | None:
        """Steps that turn by roughly this angle with nothing else going on, if any are found."""
        if not self.bank.takes["turn"]:
            return None
        for _ in range(_TURN_TRIES):
            clip = pick(self.bank.takes["turn"], self.rng).cut(_TURN_MARGIN_S, _TURN_MARGIN_S)
            turned_rad = np.diff(steady_heading(clip.joints[::_TURN_FRAME_STEP])).sum()
            done = {span.activity for span in clip.spans if span.duration_s > _NEGLIGIBLE_SPAN_S}
            is_near = _LEAST_TURN_RATIO < abs(turned_rad / needed_rad) < _MOST_TURN_RATIO
            if is_near and done <= {"turn", "stand"}:
                if turned_rad * needed_rad < 0:
                    clip = mirrored(clip)
                return self.retargeted(at_pace(clip, clip.seconds / seconds), may_mirror=False)
        return None

    def turn_to(self, angle: float) -> None:
        """Adds steps on the spot that end at `angle`. A small turn is left to the next blend."""
        needed_rad = wrapped(angle - self.angle)
        if abs(needed_rad) < _SMALLEST_TURN_RAD:
            return
        seconds = (_TURN_BASE_S + _TURN_S_PER_RAD * abs(needed_rad)) / self.pace**0.5
        standing = self.standing(seconds)
        recorded = self._recorded_turn(needed_rad, seconds)
        steps = standing if recorded is None else recorded

        headings = self.angle + needed_rad * ease(np.linspace(0, 1, len(steps)))
        on_the_spot = steps.joints - steps.joints[:, :1] * HORIZONTAL
        joints = turned(on_the_spot, headings - steady_heading(steps.joints))
        turn = labelled(replace(steps, joints=joints + np.append(self.place, 0)), "turn")
        self.add(self._with_load(turn), _TURN_BLEND_S)

    def route_to(self, place: Place, within_m: float = 0.2) -> Route | None:
        """A route from where the person is now, or None if none ends `within_m` of `place`."""
        if self._reach is None:
            self._reach = self.planner.reach(self.place, BODY_RADIUS_M)
        route = self._reach.route(np.asarray(place[:2]))
        if route is None:
            return None
        return route if np.linalg.norm(route.points[-1] - place[:2]) <= within_m else None

    def walk(self, route: Route, goal_id: int = NO_OBJECT) -> None:
        """Adds a turn and a walk that leads to the object `goal_id`, unless it is a mere step."""
        if route.length_m < _SHORTEST_WALK_M:
            return
        ahead = route.at(np.array([_LOOK_AHEAD_M]))[0]
        self.turn_to(angle_of(ahead - route.points[0]))
        joints = self.stride.walked(route, self.pace, phase=self.rng.random())
        walk = using(labelled(Clip("walk", joints), "walk"), goal_id, "walk")
        self.add(self._with_load(walk), _WALK_BLEND_S)

    def clearance_m(self, places: Float[np.ndarray, "*places _"]) -> Float[np.ndarray, "*places"]:
        """The distance to the nearest obstacle; 0 where no floor was seen."""
        floor = self.planner.floor
        is_free = floor.sample(floor.grid.cells, places) == FREE
        return floor.sample(floor.clearance_m, places) * is_free

    def open_places(self, clearance_m: float, count: int) -> Float[np.ndarray, "places 2"]:
        """Up to `count` random places with this much seen, free floor around them."""
        floor = self.planner.floor
        cells = np.argwhere((floor.clearance_m > clearance_m) & (floor.grid.cells == FREE))
        places = floor.grid.centre_of(self.rng.permutation(cells)[: _CANDIDATES_PER_PLACE * count])
        around = places[:, None] + clearance_m * _FOUR_WAYS
        return places[(self.clearance_m(around) > 0).all(axis=1)][:count]
