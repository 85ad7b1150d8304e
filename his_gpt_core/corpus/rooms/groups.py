"""Furniture that goes together: a sofa with its tables, a desk with its chair, a run of kitchen units."""

import numpy as np

from his_gpt_core.corpus.furniture.shape import turn_about_z
from his_gpt_core.corpus.rooms.layout import Layout
from his_gpt_core.corpus.rooms.piece import Piece

_ORNAMENTS = (
    "vase, small plant, table lamp, book, bowl, box, speaker, phone, clock, toy, bottle, fan"
)
_TABLEWARE = "cup, cup, bottle, bowl, book, vase, small plant, laptop, phone"


def scatter(layout: Layout, kinds: str, support: Piece | None, most: int) -> None:
    for _ in range(layout.rng.integers(most + 1)):
        layout.put_on(layout.pick(kinds), support)


def add_storage(layout: Layout, kinds: str, count: int | np.integer) -> None:
    for _ in range(count):
        kind = layout.pick(kinds)
        piece = layout.put_at_wall(kind)
        if piece and piece.size[2] < 1.4:
            scatter(layout, _ORNAMENTS, piece, 2)
        if piece and layout.chance(0.2):
            layout.put_beside(layout.pick(kinds), piece, layout.rng.choice([-1, 1]))


def add_sitting_area(layout: Layout) -> None:
    rng, kind = layout.rng, layout.pick("sofa, sofa, sofa, corner sofa")
    sofa = layout.put_in_open(kind, 0.5, clear_m=1.1) if layout.chance(0.25) else None
    sofa = sofa or layout.put_at_wall(kind, 1.1) or layout.put_at_wall("sofa", 0.7)
    if sofa is None:
        return
    width, depth, _ = sofa.size
    if layout.chance(0.85) and (shape := layout.shape("coffee table")):
        ahead = depth / 2 + rng.uniform(0.25, 0.7) + shape.size[1] / 2
        at = sofa.point(rng.normal(0, 0.15), -ahead)
        scatter(
            layout, _TABLEWARE, layout.put("coffee table", shape, at, sofa.yaw, ignore=[sofa.id]), 3
        )
    if layout.chance(0.4) and (rug := layout.shape("rug")):
        at = sofa.point(0, -depth / 2 - rug.size[1] / 2 + 0.1)
        if layout.is_free(at, sofa.yaw, rug.size, ignore=[piece.id for piece in layout.pieces]):
            layout.add("rug", rug, at, sofa.yaw)
    for side in (-1, 1):
        if layout.chance(0.55):
            beside = layout.put_beside(
                layout.pick("side table, side table, floor lamp, plant"), sofa, side
            )
            if beside and beside.label == "side table":
                scatter(layout, "table lamp, table lamp, small plant, cup, phone", beside, 1)
        if layout.chance(0.5):
            kind = layout.pick("armchair, armchair, armchair, sofa, stool")
            at = sofa.point(
                side * (width / 2 + rng.uniform(0.3, 0.9)), -depth / 2 - rng.uniform(0.7, 1.5)
            )
            turn = np.pi / 2 + (0 if kind == "sofa" else rng.uniform(-0.3, 0.7))
            layout.put(kind, layout.shape(kind), at, sofa.yaw - side * turn, 0.35, ignore=[sofa.id])
        if layout.chance(0.4) and sofa.seats and (cushion := layout.shape("cushion")):
            at = sofa.seats[min(side, 0)].position - [*(0.18 * sofa.front), 0.02]
            layout.put("cushion", cushion, at, sofa.yaw + rng.normal(0, 0.3), ignore=[sofa.id])
    if layout.chance(0.8):
        add_television(layout, facing=sofa)


def add_television(layout: Layout, facing: Piece) -> None:
    faces = layout.zone.faces
    everywhere = list(faces)
    faces[:] = [face for face in faces if np.cos(face.yaw - facing.yaw) < -0.9] or everywhere
    stand = layout.put_at_wall("tv stand", 0.5, margin_m=0.3) if layout.chance(0.85) else None
    if stand is None:
        layout.put_at_wall("wall television", 0, z=layout.rng.uniform(0.8, 1.3), margin_m=0.3)
    elif layout.chance(0.3) or not layout.put_on("television", stand, at_back=True):
        layout.hang_behind("wall television", stand, stand.size[2] + layout.rng.uniform(0.15, 0.6))
    faces[:] = everywhere


def _seat_at(
    layout: Layout, kind: str, table: Piece, places: list[tuple[float, int]], swivel: float
) -> None:
    """Each place is an offset along one of the table's four sides. Chairs are pushed in, or left pulled out."""
    shape, rng = layout.shape(kind), layout.rng
    if shape is None:
        return
    tidy = layout.chance(0.5)
    for along, side in places:
        out = rng.uniform(-0.25, -0.05) if tidy and layout.chance(0.85) else rng.uniform(-0.1, 0.4)
        reach = table.size[1 - side % 2] / 2 + shape.size[1] / 2 + out
        at = table.point(*turn_about_z(side * np.pi / 2) @ [along, -reach, 0])
        yaw = table.yaw + side * np.pi / 2 + np.pi + rng.normal(0, 0.05 if out < 0 else swivel)
        layout.put(kind, shape, at, yaw, ignore=[table.id])


def add_dining_area(layout: Layout) -> None:
    table = layout.put_in_open("dining table", 0.7, askew=0.1) or layout.put_at_wall(
        "dining table", 0.7
    )
    if table is None:
        return
    count = max(1, int(table.size[0] / layout.rng.uniform(0.55, 0.75)))
    offsets = (np.arange(count) - (count - 1) / 2) * table.size[0] / (count + 0.2)
    places = [(x, side) for side in (0, 2) for x in offsets] + [(0.0, 1), (0.0, 3)] * layout.chance(
        0.5
    )
    _seat_at(layout, "chair", table, [place for place in places if layout.chance(0.88)], 0.3)
    scatter(layout, _TABLEWARE, table, 4)
    if layout.chance(0.4):
        layout.put(
            "pendant lamp",
            layout.shape("pendant lamp"),
            table.point(0, 0, layout.rng.uniform(1.4, 1.8)),
            0,
        )


def add_workplace(layout: Layout) -> None:
    desk = layout.put_in_open("desk", 0.4, clear_m=0.9) if layout.chance(0.2) else None
    desk = desk or layout.put_at_wall("desk", 0.9)
    if desk is None:
        return
    chair = layout.pick("office chair, office chair, chair")
    _seat_at(layout, chair, desk, [(layout.rng.normal(0, 0.15), 0)], 0.9)
    for x in ((), (None,), (None,), (-0.33, 0.33))[layout.rng.integers(4)]:
        layout.put_on("monitor", desk, at_back=True, x=x)
    scatter(
        layout,
        "laptop, table lamp, book, book, cup, phone, printer, box, small plant, speaker",
        desk,
        4,
    )
    for side in (-1, 1):
        if layout.chance(0.35):
            layout.put_beside(layout.pick("trash can, cabinet, bookcase, desk, box"), desk, side)


def add_kitchen_run(layout: Layout) -> None:
    rng = layout.rng
    faces = sorted(layout.zone.faces, key=lambda face: -face.length * rng.uniform(0.7, 1))
    appliances = [str(kind) for kind in rng.permutation(["stove", "sink"])]
    wanted = [
        "refrigerator",
        "kitchen counter",
        appliances[0],
        "kitchen counter",
        appliances[1],
        "kitchen counter",
    ]
    wanted += ["washing machine"] * layout.chance(0.25)
    wanted = wanted[:: rng.choice([-1, 1])]
    for face in faces[:3]:
        along = -face.length / 2
        while wanted and along < face.length / 2 - 0.5:
            kind, left = wanted[0], face.length / 2 - along
            shape = layout.shape(
                kind, min(left, rng.uniform(0.5, 1.9)) if kind == "kitchen counter" else None
            )
            if shape is None or shape.size[0] > left + 0.01:
                break
            piece = layout.put(
                kind, shape, face.point(along + shape.size[0] / 2, shape.size[1] / 2), face.yaw, 0.6
            )
            along += shape.size[0] if piece else 0.33
            if piece is None:
                continue
            wanted.pop(0)
            if kind == "stove" and layout.chance(0.7):
                layout.hang_behind("range hood", piece, rng.uniform(1.5, 1.7))
            if kind == "kitchen counter":
                if layout.chance(0.7):
                    layout.hang_behind("wall cabinet", piece, rng.uniform(1.4, 1.55), piece.size[0])
                if layout.chance(0.6):
                    layout.put_on(
                        layout.pick("microwave, coffee maker, toaster, kettle"), piece, at_back=True
                    )
                scatter(layout, "bottle, cup, bowl, kettle", piece, 2)
    if layout.chance(0.3) and (island := layout.put_in_open("kitchen counter", 0.8, askew=0)):
        _seat_at(layout, "stool", island, [(x, 2) for x in (-0.3, 0.3)], 0.5)
    layout.put_at_wall("trash can", 0.3)
