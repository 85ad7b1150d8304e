"""An episode: a person who does two to five things in a generated room."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from his_gpt_core.corpus.motion.actions import chores, lying_down, sitting
from his_gpt_core.corpus.motion.bank import MotionBank
from his_gpt_core.corpus.motion.editing import placed
from his_gpt_core.corpus.motion.performer import Performer
from his_gpt_core.corpus.rooms.generator import Room
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.corpus.store import Performance
from his_gpt_core.formats.motion.library import Clip
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.kinds import is_a
from his_gpt_core.world.scene import Scene

# Drawing chairs out.
_FREE_FLOOR_RADIUS_M = 0.1
_FREE_BEFORE_CHAIR_M = 0.2  # from its front edge
_FREE_BEHIND_CHAIR_M = 0.65  # from its middle
_DRAWN_OUT_SHARE = 0.7
_DRAWN_OUT_M = (0.25, 0.4)

# Choosing actions.
_FEWEST_POINTS = 25  # A piece is used only if the scan has this many points of it.
_START_CLEARANCE_M = 0.35
_FIRST_STAND_S = (0.6, 2)
_FEWEST_ACTIONS = 2
_MOST_ACTIONS = 5
_ACTION_TRIES = 25
_REPEAT_BIAS = 0.1  # multiplies the weight of the action that was just done
_FOLLOW_UP_BIAS = 2.5  # multiplies the weight of the action that it `leads_to`

# Choosing the part that is seen.
_START_TOLERANCE_S = 0.01
_NOW_WALKING_SHARE = 0.33
_NOW_WITHIN_SPAN = (0.5, 0.9)  # as a share of the span
_TRANSITIONS = ("turn", "stand", "stand up", "get up", "sit down", "lie down", "walk")
_SHORTEST_FUTURE_S = 2.5
_LATE_START_SHARE = 0.35  # A robot often first sees someone who is in the middle of something.
_MOST_SKIPPED_SHARE = 0.7  # of the time before the second action


@dataclass(frozen=True)
class _EpisodeAction:
    """Something that a person may do next.

    Attributes:
        weight: How likely it is, against the others.
        act: Takes the person and, if there are `kinds`, a piece of one of them.
        kinds: Kinds of object, with commas between.
        leads_to: The action that is likelier after this one.
    """

    weight: float
    act: Callable[..., bool]
    kinds: str = ""
    leads_to: str = ""


_ACTIONS = {
    "sit": _EpisodeAction(
        weight=7,
        act=sitting.sit_on,
        kinds="chair, armchair, office chair, stool, bench, sofa, bed, toilet",
    ),
    "lie": _EpisodeAction(weight=3.5, act=lying_down.lie_on, kinds="bed, sofa"),
    "lie on the floor": _EpisodeAction(weight=0.6, act=lying_down.lie_on_floor),
    "fall": _EpisodeAction(weight=0.25, act=partial(lying_down.lie_on_floor, how="fall")),
    "reach": _EpisodeAction(
        weight=4,
        act=chores.reach_for,
        kinds="storage, appliance, lamp, plant, screen, picture, curtain, vase, bottle, cup, book, "
        "clock, phone, bowl, door",
        leads_to="sit",
    ),
    "wipe": _EpisodeAction(
        weight=2,
        act=chores.wipe,
        kinds="table, desk, kitchen counter, dresser, stove, window, mirror, refrigerator",
    ),
    "open": _EpisodeAction(
        weight=0.7,
        act=partial(chores.use, activity="open"),
        kinds="door, refrigerator, wardrobe, cabinet",
    ),
    "wash": _EpisodeAction(weight=1.5, act=partial(chores.use, activity="wash"), kinds="sink"),
    "look": _EpisodeAction(
        weight=1,
        act=chores.look_at,
        kinds="window, picture, mirror, television, bookcase, plant, fireplace",
    ),
    "pick up a thing": _EpisodeAction(
        weight=2,
        act=chores.pick_up,
        kinds="box, bag, toy, shoes, basket, suitcase, exercise ball, barbell",
    ),
    "pick up": _EpisodeAction(weight=1.2, act=chores.pick_up_something_small),
    "have a drink": _EpisodeAction(
        weight=1.5,
        act=partial(chores.gesture, activity="drink"),
        kinds="refrigerator, sink, kitchen counter, table",
        leads_to="sit",
    ),
    "have a bite": _EpisodeAction(
        weight=0.5,
        act=partial(chores.gesture, activity="eat"),
        kinds="refrigerator, kitchen counter, dining table",
    ),
    "drink": _EpisodeAction(weight=0.6, act=partial(chores.gesture, activity="drink")),
    "wave": _EpisodeAction(weight=1.3, act=partial(chores.gesture, activity="wave")),
    "phone": _EpisodeAction(weight=0.6, act=partial(chores.gesture, activity="phone")),
    "talk": _EpisodeAction(weight=0.2, act=partial(chores.gesture, activity="talk")),
    "sweep": _EpisodeAction(weight=0.4, act=partial(chores.in_the_open, activity="sweep")),
    "exercise": _EpisodeAction(weight=0.4, act=partial(chores.in_the_open, activity="exercise")),
    "crouch": _EpisodeAction(weight=0.3, act=partial(chores.in_the_open, activity="crouch")),
}


def with_chairs_drawn_out(room: Room, rng: np.random.Generator) -> Room:
    """Moves most chairs back from their tables, since nobody can sit on one that is pushed in."""
    grid = room.free_floor(_FREE_FLOOR_RADIUS_M)

    def is_free(piece: Piece, ahead_m: float) -> bool:
        place = piece.position[:2] + ahead_m * piece.front
        index = grid.index_of(place).clip(0, np.array(grid.cells.shape) - 1)
        return bool(grid.cells[tuple(index)] == FREE)

    chairs = [piece for piece in room.furniture if is_a(piece.label, "chair")]
    for chair in chairs:
        is_pushed_in = not is_free(chair, chair.size[1] / 2 + _FREE_BEFORE_CHAIR_M)
        has_room_behind = is_free(chair, -_FREE_BEHIND_CHAIR_M)
        if is_pushed_in and has_room_behind and rng.random() < _DRAWN_OUT_SHARE:
            shift = rng.uniform(*_DRAWN_OUT_M) * chair.front
            room = room.with_moved(chair.id, chair.position - np.append(shift, 0))
    return room


def _usable_pieces(room: Room, scene: Scene, kinds: str) -> list[Piece]:
    """The pieces of these kinds that the scan shows well enough."""
    return [
        piece
        for piece in room.furniture
        if piece.id in scene.by_id
        and len(scene.by_id[piece.id].points) >= _FEWEST_POINTS
        and any(piece.label == kind or is_a(piece.label, kind) for kind in kinds.split(", "))
    ]


def _next_action(pieces: dict[str, list[Piece]], last: str, rng: np.random.Generator) -> str:
    """A random action that has the `pieces` it needs, biased by the `last` one, if any."""
    weights = np.zeros(len(_ACTIONS))
    for index, (name, action) in enumerate(_ACTIONS.items()):
        if not action.kinds or pieces[name]:
            weights[index] = action.weight
    bias_of = {last: _REPEAT_BIAS, _ACTIONS[last].leads_to: _FOLLOW_UP_BIAS} if last else {}
    biases = [bias_of.get(name, 1) for name in _ACTIONS]
    return str(rng.choice(list(_ACTIONS), p=weights * biases / (weights @ biases)))


def _act(person: Performer, room: Room) -> list[float]:
    """Adds random actions, none twice on the same piece. Returns when each one starts."""
    rng = person.rng
    pieces = {
        name: _usable_pieces(room, person.scene, action.kinds)
        for name, action in _ACTIONS.items()
        if action.kinds
    }
    wanted = rng.integers(_FEWEST_ACTIONS, _MOST_ACTIONS + 1)
    starts_s = []
    done = set()
    last = ""
    for _ in range(_ACTION_TRIES):
        name = _next_action(pieces, last, rng)
        action = _ACTIONS[name]
        piece = pieces[name][rng.integers(len(pieces[name]))] if action.kinds else None
        if (name, piece) in done:
            continue
        start_s = person.now_s
        succeeded = action.act(person) if piece is None else action.act(person, piece)
        if succeeded:
            starts_s.append(start_s)
            done.add((name, piece))
            last = name
        if len(starts_s) == wanted:
            break
    return starts_s


def _present_moment(clip: Clip, starts_s: list[float], rng: np.random.Generator) -> float:
    """A moment in the later half of the actions, so that it has a past: in one, or on the way."""
    earliest_s = starts_s[len(starts_s) // 2] - _START_TOLERANCE_S
    late = [span for span in clip.spans if span.start_s >= earliest_s]
    if rng.random() < _NOW_WALKING_SHARE:
        preferred = [span for span in late if span.activity == "walk"]
    else:
        preferred = [span for span in late if span.activity not in _TRANSITIONS]
    spans = preferred or late
    span = spans[rng.integers(len(spans))]
    moment_s = span.start_s + rng.uniform(*_NOW_WITHIN_SPAN) * span.duration_s
    return min(moment_s, clip.seconds - _SHORTEST_FUTURE_S)


def perform(
    room: Room, scene: Scene, bank: MotionBank, rng: np.random.Generator, name: str
) -> Performance | None:
    """Generates one episode, or None if the room gave this person no chance to do two things.

    Args:
        scene: A scan of `room`, whose object ids are the room's. The person walks by it.
        name: The episode's name.
    """
    person = Performer(scene, bank, rng)
    places = person.open_places(_START_CLEARANCE_M, count=1)
    if not len(places):
        return None
    standing = person.standing(rng.uniform(*_FIRST_STAND_S))
    person.add(placed(standing, places[0], rng.uniform(-np.pi, np.pi)))
    starts_s = _act(person, room)
    if len(starts_s) < _FEWEST_ACTIONS:
        return None
    person.add(person.standing(_SHORTEST_FUTURE_S))

    clip = person.clip(name)
    now_s = _present_moment(clip, starts_s, rng)
    skipped_s = 0.0
    if rng.random() < _LATE_START_SHARE:
        skipped_s = round(rng.uniform(0, _MOST_SKIPPED_SHARE * starts_s[1]), 1)
    return Performance(clip.cut(skipped_s, clip.seconds), now_s - skipped_s)
