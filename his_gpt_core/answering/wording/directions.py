"""A route as spoken directions.

Words round each turn and length. So each leg is told from where the words so far really lead, and
makes up for their error.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from his_gpt_core.answering.wording.english import the
from his_gpt_core.space.planner import Route
from his_gpt_core.space.surfaces import shape_of, sight_in
from his_gpt_core.world.scene import UNNAMED, Scene, SceneObject
from his_gpt_core.world.skeleton import to_person_frame

Place = Float[np.ndarray, " 2"]

_STRAYS_M = 0.35  # Smaller bends are not worth a word.
_COARSER = 1.5  # how much that grows, until few enough legs are left
_MOST_LEGS = 5
_SHORTEST_LEG_M = 0.3
_SHORTEST_CHORD_M = 1e-6
_STEP_M = 0.5  # Lengths are told to this.
_LEG_WITH_A_LANDMARK_M = 1.0
_MIDDLE_OF_A_LEG = np.linspace(0.3, 0.7, 7)[:, None]
_PASSES_M = 0.9
_STANDS_ON_THE_FLOOR_M = 0.6
_SEATED_M = 0.1  # Nobody passes the seat that they start from.
_PLAIN_TURNS_DEG = {
    0: "", 45: "bear {hand}", 90: "turn {hand}", 135: "turn sharp {hand}", 180: "turn around",
}  # fmt: skip
_PLAIN_STEP_DEG = 45
_FINE_STEP_DEG = 10  # A turn is told in degrees only where plain words lead astray.
_ASTRAY_M = 0.6  # from the route's corner
_ENDINGS_UP_TO_DEG = {50: "in front of you", 140: "on your {hand}", 181: "behind you"}


@dataclass(frozen=True)
class Leg:
    """`walk` is such as `turn left and walk 2 m`, and `passing` a landmark on the way, if any."""

    walk: str
    passing: str

    def __str__(self) -> str:
        return self.walk + self.passing


@dataclass(frozen=True, eq=False)
class _Stride:
    """A turn, to the left if positive, and a walk, exactly as told. It leaves one at `end`."""

    turn_deg: int
    length_m: float
    end: Place
    forward: Place

    def words(self, verb: str) -> str:
        size_deg = abs(self.turn_deg)
        turn = _PLAIN_TURNS_DEG.get(size_deg, f"turn {size_deg} degrees {{hand}}")
        turn = turn.format(hand="left" if self.turn_deg > 0 else "right")
        walk = f"{verb} {self.length_m:g} m"
        return f"{turn} and {walk}" if turn else f"{walk} straight ahead"


def _corners(points: np.ndarray, tolerance_m: float) -> np.ndarray:
    """Douglas and Peucker's simplification."""
    chord = points[-1] - points[0]
    along = chord / max(np.linalg.norm(chord), _SHORTEST_CHORD_M)
    offsets_m = np.abs(to_person_frame(points, points[0], along)[:, 1])
    worst = int(offsets_m.argmax())
    if offsets_m[worst] <= tolerance_m:
        return points[[0, -1]]
    first_half = _corners(points[: worst + 1], tolerance_m)
    return np.vstack([first_half[:-1], _corners(points[worst:], tolerance_m)])


def _bearing_deg(target: np.ndarray, place: Place, forward: Place) -> float:
    ahead, left = to_person_frame(target[:2], place, forward)
    return float(np.degrees(np.arctan2(left, ahead)))


def _rounded_stride(place: Place, forward: Place, corner: Place, step_deg: int) -> _Stride:
    turn_deg = step_deg * round(_bearing_deg(corner, place, forward) / step_deg)
    heading_rad = np.arctan2(forward[1], forward[0]) + np.radians(turn_deg)
    turned = np.array([np.cos(heading_rad), np.sin(heading_rad)])
    length_m = _STEP_M * max(round((corner - place) @ turned / _STEP_M), 1)
    return _Stride(turn_deg, length_m, place + length_m * turned, turned)


def _leads_astray(scene: Scene, start: Place, end: Place, corners: np.ndarray) -> bool:
    """Whether a walk misses the first corner, or meets a wall on the way there or to the second."""
    if np.linalg.norm(end - corners[0]) > _ASTRAY_M:
        return True
    back_and_onward = np.vstack([start, corners[1:2]])
    return bool(sight_in(scene).walls_between(end, back_and_onward, spare_m=0.0).any())


def _by_bearing(table: dict[int, str], target: np.ndarray, place: Place, forward: Place) -> str:
    bearing_deg = _bearing_deg(target, place, forward)
    words = next(words for limit_deg, words in table.items() if abs(bearing_deg) < limit_deg)
    return words.format(hand="left" if bearing_deg > 0 else "right")


def _passed(scene: Scene, start: Place, end: Place, unmentioned: set[int]) -> str:
    """The largest thing alongside the middle of a leg."""
    middle = start + _MIDDLE_OF_A_LEG * (end - start)
    on_the_floor = np.column_stack([middle, np.full(len(middle), scene.floor_z)])
    beside = [
        item
        for item in scene.near(on_the_floor, _PASSES_M).values()
        if item.id in unmentioned
        and item.bounds[0, 2] - scene.floor_z < _STANDS_ON_THE_FLOOR_M
        and shape_of(item).gap_m(middle).min() < _PASSES_M
    ]
    if not beside:
        return ""
    item = max(beside, key=lambda item: float(shape_of(item).size_m.sum()))
    unmentioned.discard(item.id)
    side = _by_bearing({181: "on your {hand}"}, item.centre, start, end - start)
    return f", past {the(item)} {side}"


def _landmark_ids(scene: Scene, start: Place, goal: SceneObject | None) -> set[int]:
    named = (item for item in scene.things if item.is_sure and item.label != UNNAMED)
    ids = {item.id for item in named if not item.is_floor}
    at_hand = scene.near(np.array([*start, scene.floor_z]), _PASSES_M).values()
    seats = {item.id for item in at_hand if shape_of(item).gap_m(start) < _SEATED_M}
    return ids - seats - ({goal.id} if goal else set())


def legs_of(
    scene: Scene,
    route: Route,
    forward: Place,
    goal: SceneObject | None,
    verb: str = "walk",
    is_coarse: bool = False,
) -> tuple[list[Leg], str]:
    """An instruction for each leg, and where the goal is at the end. No degrees if `is_coarse`."""
    tolerance_m = _STRAYS_M
    corners = _corners(route.points, tolerance_m)
    while len(corners) > _MOST_LEGS + 1:
        tolerance_m *= _COARSER
        corners = _corners(route.points, tolerance_m)
    unmentioned = _landmark_ids(scene, corners[0], goal)
    legs = []
    place = corners[0]
    for index in range(1, len(corners)):
        if np.linalg.norm(corners[index] - place) < _SHORTEST_LEG_M:
            continue
        stride = _rounded_stride(place, forward, corners[index], _PLAIN_STEP_DEG)
        if not is_coarse and _leads_astray(scene, place, stride.end, corners[index:]):
            stride = _rounded_stride(place, forward, corners[index], _FINE_STEP_DEG)
        is_long = stride.length_m > _LEG_WITH_A_LANDMARK_M
        passing = _passed(scene, place, stride.end, unmentioned) if is_long else ""
        legs.append(Leg(stride.words(verb), passing))
        place, forward = stride.end, stride.forward
    if goal is None:
        return legs, ""
    nearest = shape_of(goal).nearest_xy(place)
    return legs, _by_bearing(_ENDINGS_UP_TO_DEG, nearest, place, forward)
