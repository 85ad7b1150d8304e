"""An episode: a person who does two to five things in a generated room."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from his_gpt_core.corpus.motion import chores, resting
from his_gpt_core.corpus.motion.bank import MotionBank
from his_gpt_core.corpus.motion.performer import Performer, placed
from his_gpt_core.corpus.rooms.generator import Room
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.corpus.store import Performance
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.kinds import is_a
from his_gpt_core.world.scene import Scene

_FEWEST_POINTS = 25
_SHORTEST_FUTURE_S = 2.5


@dataclass(frozen=True)
class _Doing:
    """`act` takes the person and, if there are `kinds`, a piece of one of them. `leads_to` is likelier next."""

    weight: float
    act: Callable[..., bool]
    kinds: str = ""
    leads_to: str = ""


def _gesture_beside(activity: str) -> Callable[[Performer, Piece], bool]:
    return lambda person, piece: chores.gesture(person, activity, piece)


_DOINGS = {
    "sit": _Doing(
        7, resting.sit_on, "chair, armchair, office chair, stool, bench, sofa, bed, toilet"
    ),
    "lie": _Doing(3.5, resting.lie_on, "bed, sofa"),
    "lie on the floor": _Doing(0.6, resting.lie_on_floor),
    "fall": _Doing(0.25, partial(resting.lie_on_floor, how="fall")),
    "reach": _Doing(
        4,
        chores.reach_for,
        "storage, appliance, lamp, plant, screen, picture, curtain, vase, bottle, cup, book, clock, phone, bowl, door",
        "sit",
    ),
    "wipe": _Doing(
        2, chores.wipe, "table, desk, kitchen counter, dresser, stove, window, mirror, refrigerator"
    ),
    "open": _Doing(
        0.7, partial(chores.use, activity="open"), "door, refrigerator, wardrobe, cabinet"
    ),
    "wash": _Doing(1.5, partial(chores.use, activity="wash"), "sink"),
    "look": _Doing(
        1, chores.look_at, "window, picture, mirror, television, bookcase, plant, fireplace"
    ),
    "pick up a thing": _Doing(
        2, chores.pick_up, "box, bag, toy, shoes, basket, suitcase, exercise ball, barbell"
    ),
    "pick up": _Doing(1.2, chores.pick_up),
    "have a drink": _Doing(
        1.5, _gesture_beside("drink"), "refrigerator, sink, kitchen counter, table", "sit"
    ),
    "have a bite": _Doing(
        0.5, _gesture_beside("eat"), "refrigerator, kitchen counter, dining table"
    ),
    "drink": _Doing(0.6, partial(chores.gesture, activity="drink")),
    "wave": _Doing(1.3, partial(chores.gesture, activity="wave")),
    "phone": _Doing(0.6, partial(chores.gesture, activity="phone")),
    "talk": _Doing(0.2, partial(chores.gesture, activity="talk")),
    "sweep": _Doing(0.4, partial(chores.in_the_open, activity="sweep")),
    "exercise": _Doing(0.4, partial(chores.in_the_open, activity="exercise")),
    "crouch": _Doing(0.3, partial(chores.in_the_open, activity="crouch")),
}


def with_chairs_drawn_out(room: Room, rng: np.random.Generator) -> Room:
    """Nobody can sit on a chair that is pushed under its table."""
    grid = room.free_floor(0.1)

    def is_free(place: np.ndarray) -> bool:
        index = grid.index_of(place).clip(0, np.array(grid.cells.shape) - 1)
        return bool(grid.cells[tuple(index)] == FREE)

    for piece in room.furniture:
        ahead, behind = (
            piece.position[:2] + way * piece.front for way in (piece.size[1] / 2 + 0.2, -0.65)
        )
        if (
            is_a(piece.label, "chair")
            and not is_free(ahead)
            and is_free(behind)
            and rng.random() < 0.7
        ):
            room = room.with_moved(
                piece.id, piece.position - np.append(rng.uniform(0.25, 0.4) * piece.front, 0)
            )
    return room


def _candidates(room: Room, scene: Scene, kinds: str) -> list[Piece]:
    return [
        piece
        for piece in room.furniture
        if piece.id in scene.by_id
        and len(scene.by_id[piece.id].points) >= _FEWEST_POINTS
        and any(piece.label == kind or is_a(piece.label, kind) for kind in kinds.split(", "))
    ]


def _moment(person: Performer, starts_s: list[float], rng: np.random.Generator) -> float:
    """Late enough that there is a story; a third of the time on the way somewhere."""
    spans = [
        span
        for span in person.clip("").spans
        if span.start_s >= starts_s[len(starts_s) // 2] - 0.01
    ]
    walking = rng.random() < 0.33
    passing = ("turn", "stand", "stand up", "get up", "sit down", "lie down", "walk")
    spans = [
        span
        for span in spans
        if (span.activity == "walk" if walking else span.activity not in passing)
    ] or spans
    span = spans[rng.integers(len(spans))]
    return min(
        span.start_s + rng.uniform(0.5, 0.9) * span.duration_s, person.now_s - _SHORTEST_FUTURE_S
    )


def perform(
    room: Room, scene: Scene, bank: MotionBank, rng: np.random.Generator, name: str
) -> Performance | None:
    """None if the room gave this person no chance to do two things."""
    person = Performer(scene, bank, rng)
    places = person.open_places(0.35, 1)
    if not len(places):
        return None
    person.add(placed(person.standing(rng.uniform(0.6, 2)), places[0], rng.uniform(-np.pi, np.pi)))
    pieces = {
        key: _candidates(room, scene, doing.kinds) for key, doing in _DOINGS.items() if doing.kinds
    }
    weights = np.array(
        [doing.weight * bool(pieces.get(key, True)) for key, doing in _DOINGS.items()]
    )
    wanted, starts_s, last, used = rng.integers(2, 6), [], "", set()
    for _ in range(25):
        bias = [
            0.1 if key == last else 2.5 if last and key == _DOINGS[last].leads_to else 1
            for key in _DOINGS
        ]
        key = str(rng.choice(list(_DOINGS), p=weights * bias / (weights @ bias)))
        piece = pieces[key][rng.integers(len(pieces[key]))] if key in pieces else None
        start_s = person.now_s
        if (key, piece) in used:
            continue
        if _DOINGS[key].act(person) if piece is None else _DOINGS[key].act(person, piece):
            starts_s.append(start_s)
            last = key
            used.add((key, piece))
            if len(starts_s) == wanted:
                break
    if len(starts_s) < 2:
        return None
    person.add(person.standing(_SHORTEST_FUTURE_S))
    clip, now_s = person.clip(name), _moment(person, starts_s, rng)
    # A robot often first sees someone who is in the middle of something.
    skipped_s = round(rng.uniform(0, 0.7 * starts_s[1]), 1) if rng.random() < 0.35 else 0.0
    return Performance(replace(clip.cut(skipped_s, clip.seconds), name=name), now_s - skipped_s)
