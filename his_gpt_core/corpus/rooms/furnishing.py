"""How people arrange each kind of room."""

from collections.abc import Callable

import numpy as np

from his_gpt_core.corpus.rooms.groups import (
    add_dining_area,
    add_kitchen_run,
    add_sitting_area,
    add_storage,
    add_television,
    add_workplace,
    scatter,
)
from his_gpt_core.corpus.rooms.layout import Layout
from his_gpt_core.world.kinds import FORMS

_ON_THE_FLOOR = "plant, plant, floor lamp, trash can, box, bag, suitcase, laundry basket, shoes, toy, guitar, stool"
_RARITIES = "bean bag, wheelchair, clothes rack, exercise ball, exercise bike, bench, chair, armchair, side table"


def _living_room(layout: Layout) -> None:
    if layout.chance(0.3):
        hearth = layout.put_at_wall("fireplace", 0.7, margin_m=0.05)
        scatter(layout, "vase, bottle, clock", hearth, 3)
        if hearth and layout.chance(0.6):
            layout.hang_behind(layout.pick("mirror, picture"), hearth, hearth.size[2] + 0.1)
    add_sitting_area(layout)
    if layout.zone.area > 24 and layout.chance(0.6):
        (add_dining_area if layout.chance(0.65) else add_workplace)(layout)
    if layout.chance(0.15) and (
        piano := layout.put_at_wall(layout.pick("piano, piano, piano, grand piano"), 0.8)
    ):
        layout.put(
            "stool",
            layout.shape("stool"),
            piano.point(0, -piano.size[1] / 2 - 0.35),
            piano.yaw + np.pi,
            ignore=[piano.id],
        )
    add_storage(
        layout,
        "bookcase, bookcase, wall unit, shelf, cabinet, cabinet, console table",
        layout.rng.integers(1, 4),
    )


def _bedroom(layout: Layout) -> None:
    kind = "bunk bed" if layout.catalogue and layout.chance(0.05) else "bed"
    bed = layout.put_at_wall(kind, 0.5, margin_m=0.6 * layout.chance(0.7)) or layout.put_at_wall(
        "bed", 0
    )
    if bed:
        nightstand = layout.shape(
            kind := layout.pick("nightstand, nightstand, nightstand, side table")
        )
        for side in (-1, 1):
            if layout.chance(0.8):
                stand = layout.put_beside(kind, bed, side, nightstand)
                scatter(layout, "table lamp, table lamp, book, phone, cup, clock", stand, 2)
        if layout.chance(0.25):
            add_television(layout, facing=bed)
    add_storage(layout, "wardrobe", 1)
    if layout.chance(0.4):
        add_workplace(layout)
    add_storage(
        layout, "dresser, dresser, bookcase, shelf, wardrobe, cabinet", layout.rng.integers(3)
    )
    if layout.chance(0.5):
        layout.put_at_wall(layout.pick("armchair, armchair, chair, bench, crib"))


def _kitchen(layout: Layout) -> None:
    add_kitchen_run(layout)
    if layout.chance(0.8):
        add_dining_area(layout)
    add_storage(layout, "shelf, cabinet", layout.rng.integers(2))


def _dining_room(layout: Layout) -> None:
    for _ in range(1 + (layout.zone.area > 26)):
        add_dining_area(layout)
    add_storage(
        layout, "cabinet, dresser, bookcase, console table, shelf", layout.rng.integers(1, 4)
    )


def _office(layout: Layout) -> None:
    for _ in range(layout.rng.integers(1, 2 + int(layout.zone.area // 8))):
        add_workplace(layout)
    add_storage(
        layout, "bookcase, wall unit, shelf, cabinet, cabinet, wardrobe", layout.rng.integers(1, 4)
    )
    for _ in range(layout.rng.integers(3)):
        layout.put_at_wall(layout.pick("chair, armchair, sofa, stool, office chair"))


def _bathroom(layout: Layout) -> None:
    layout.put_at_wall(layout.pick("bathtub, bathtub, shower"))
    layout.put_at_wall("toilet", margin_m=0.2)
    raised = layout.catalogue and layout.chance(0.3)
    sink = layout.put_at_wall("wall sink", z=0.5) if raised else layout.put_at_wall("sink")
    if sink:
        layout.hang_behind("mirror", sink, 1.22)
    for kind in ("washing machine", "cabinet", "trash can", "laundry basket", "shelf"):
        if layout.chance(0.45):
            layout.put_at_wall(kind, 0.4)


def _gym(layout: Layout) -> None:
    for kind in (
        "treadmill",
        "exercise bench",
        "exercise bike",
        "barbell",
        "exercise ball",
        "exercise ball",
    ):
        if layout.chance(0.7):
            layout.put_in_open(kind, 0.15, askew=0.4)
    add_storage(layout, "shelf, cabinet, bench, shoe rack", 2)


def _hall(layout: Layout) -> None:
    add_storage(layout, "shoe rack", 1)
    add_storage(layout, "console table, bench, wardrobe, cabinet, chair", layout.rng.integers(1, 4))


# Each kind's furnisher, the range of its sides in metres, and how often it comes up.
ROOM_KINDS: dict[str, tuple[Callable[[Layout], None], tuple[float, float], float]] = {
    "living room": (_living_room, (3.8, 7.0), 0.3),
    "bedroom": (_bedroom, (3.1, 5.2), 0.18),
    "kitchen": (_kitchen, (3.0, 5.5), 0.14),
    "office": (_office, (2.4, 5.0), 0.17),
    "dining room": (_dining_room, (3.4, 5.6), 0.08),
    "bathroom": (_bathroom, (2.0, 3.4), 0.06),
    "gym": (_gym, (3.4, 5.0), 0.04),
    "hall": (_hall, (2.2, 4.0), 0.03),
}


def furnish(layout: Layout, kind: str) -> None:
    """Fill the layout's present zone."""
    rng = layout.rng
    ROOM_KINDS[kind][0](layout)
    for _ in range(rng.integers(2 + int(layout.zone.area // 6))):
        layout.put_at_wall(layout.pick(_ON_THE_FLOOR), 0)
    if kind != "bathroom" and layout.chance(0.45):
        layout.put_in_open(layout.pick(_RARITIES), 0.3, askew=0.8)
    for _ in range(rng.integers(5)):
        hung = layout.pick("picture, picture, picture, picture, mirror, wall lamp")
        layout.put_at_wall(hung, 0, z=rng.uniform(1.05, 1.6), margin_m=0.2)
    if layout.chance(0.12):
        layout.put_at_wall("air conditioner", 0, z=2.0)
    if layout.chance(0.25):
        middle = (layout.zone.low + layout.zone.high) / 2 + rng.normal(0, 0.4, 2)
        layout.put(
            "pendant lamp", layout.shape("pendant lamp"), [*middle, rng.uniform(1.7, 2.05)], 0
        )
    for form in FORMS.values():
        if kind in form.rooms:
            layout.put_at_wall(form.name)
