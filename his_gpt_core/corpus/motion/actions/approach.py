"""Walking to where an action takes place."""

from dataclasses import dataclass

import numpy as np

from his_gpt_core.corpus.motion.editing import placed
from his_gpt_core.corpus.motion.kinematics import Point, angle_of, towards
from his_gpt_core.corpus.motion.performer import BODY_RADIUS_M, Performer
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.space.surfaces import shape_of, sight_in

_FEWEST_POINTS = 5
_FRONT_CANDIDATES = 25  # Places before the piece's front are tried first.
_FRONT_SPREAD_RAD = 0.2
_ALL_ROUND_CANDIDATES = 15
_MOST_ROUTES_TRIED = 3
_ARRIVED_WITHIN_M = 0.1
_PAUSE_S = (0.5, 0.9)
_PAUSE_BLEND_S = 0.5

_OPEN_PLACES_TRIED = 6
_NEAREST_OPEN_PLACE_M = 1.0


@dataclass(frozen=True)
class StandingRule:
    """Where to stand at a piece.

    Attributes:
        heights_m: The lowest and highest that the point to face may be.
        gap_m: How far to stand from that point.
        slack_m: How much nearer than that the rest of the piece may be.
    """

    heights_m: tuple[float, float]
    gap_m: float
    slack_m: float = 0.2


def _candidates(
    person: Performer, piece: Piece, rule: StandingRule
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Random points of the piece, each with a place that has room to stand and face it."""
    rng = person.rng
    item = person.scene.by_id[piece.id]
    lowest_m, highest_m = rule.heights_m
    points = item.points[(item.points[:, 2] > lowest_m) & (item.points[:, 2] < highest_m)]
    if len(points) < _FEWEST_POINTS:
        return []
    chosen = rng.integers(len(points), size=_FRONT_CANDIDATES + _ALL_ROUND_CANDIDATES)
    points = points[chosen].astype(float)
    in_front = rng.normal(0, _FRONT_SPREAD_RAD, _FRONT_CANDIDATES)
    all_round = rng.uniform(-np.pi, np.pi, _ALL_ROUND_CANDIDATES)
    directions = np.array([towards(piece.yaw + angle) for angle in (*in_front, *all_round)])
    places = points[:, :2] + rule.gap_m * directions

    has_room = person.clearance_m(places) > BODY_RADIUS_M
    is_clear_of_piece = shape_of(item).gap_m(places) > rule.gap_m - rule.slack_m
    fits = has_room & is_clear_of_piece
    return list(zip(points[fits], places[fits], strict=True))


def go_to_piece(person: Performer, piece: Piece, rule: StandingRule) -> Point | None:
    """Walks up to a point of the piece and faces it. Returns that point, or None if it cannot."""
    for point, place in _candidates(person, piece, rule)[:_MOST_ROUTES_TRIED]:
        if sight_in(person.scene).wall_between(place, point):
            continue
        route = person.route_to(place, _ARRIVED_WITHIN_M)
        if route is None:
            continue
        person.walk(route, piece.id)
        person.turn_to(angle_of(point[:2] - person.place))
        pause = person.standing(person.rng.uniform(*_PAUSE_S))
        person.add(placed(pause, place, angle_of(point[:2] - place)), _PAUSE_BLEND_S)
        return point
    return None


def go_to_open_floor(person: Performer, clearance_m: float) -> bool:
    """Walks to some other place with this much room around it. Returns whether there was one."""
    for place in person.open_places(clearance_m, _OPEN_PLACES_TRIED):
        if np.linalg.norm(place - person.place) <= _NEAREST_OPEN_PLACE_M:
            continue
        route = person.route_to(place)
        if route is not None:
            person.walk(route)
            return True
    return False
