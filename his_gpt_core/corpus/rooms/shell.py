"""Floors and walls, with their doors, windows, corners and chimney breasts."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from his_gpt_core.corpus.furniture.palette import fabric, finish, pale
from his_gpt_core.corpus.furniture.shape import ColouredMesh, box, joined
from his_gpt_core.corpus.rooms.layout import Layout, WallFace, Zone

HALF_WALL_M = 0.06
_DOOR_HEIGHT_M = 2.05


@dataclass(frozen=True)
class _Opening:
    """A hole in a wall, `middle` metres along the axis that the wall runs in."""

    middle: float
    width: float
    bottom: float
    top: float


@dataclass(frozen=True, eq=False)
class Shell:
    floor: ColouredMesh
    walls: ColouredMesh
    zones: list[Zone]


def split_into_cells(
    rng: np.random.Generator, size: Float[np.ndarray, " 2"], count: int
) -> list[np.ndarray]:
    """Cut a rectangle into rooms, each as its low and high corners, the largest first."""
    cells = [np.array([[0.0, 0.0], size])]
    while len(cells) < count:
        cell = cells.pop(0)
        axis = int(np.argmax(cell[1] - cell[0]))
        first, second = cell.copy(), cell.copy()
        first[1, axis] = second[0, axis] = cell[0, axis] + rng.uniform(0.38, 0.62) * np.ptp(
            cell[:, axis]
        )
        cells = sorted(
            [*cells, first, second], key=lambda corners: -np.prod(corners[1] - corners[0])
        )
    return cells


def build_shell(layout: Layout, cells: list[np.ndarray], height: float) -> Shell:
    """Wall each cell in. Neighbours are joined by a doorway, a wide arch, or no wall at all."""
    rng = layout.rng
    zones = [Zone(cell[0] + HALF_WALL_M, cell[1] - HALF_WALL_M, []) for cell in cells]
    passages = _passages(rng, cells, height)
    walls, floors = [], []
    for index, (cell, zone) in enumerate(zip(cells, zones, strict=True)):
        layout.zone = zone
        paint = pale(rng) if layout.chance(0.8) else fabric(rng)
        floors.append(box((*(cell[1] - cell[0]), 0.05), (*cell.mean(axis=0), -0.05), finish(rng)))
        entrance = rng.integers(4) if index == 0 else -1
        for side, (axis, end) in enumerate([(0, 0), (1, 0), (0, 1), (1, 1)]):
            middle = (zone.low + zone.high) / 2
            middle[axis] = (zone.low, zone.high)[end][axis]
            face = WallFace(middle, side * np.pi / 2, float((zone.high - zone.low)[1 - axis]))
            sign = (1, -1, -1, 1)[side]
            holes = [
                _Opening(sign * (hole.middle - middle[1 - axis]), hole.width, hole.bottom, hole.top)
                for hole in passages.get((index, axis, end), [])
            ]
            is_outer = cell[end, axis] in (0.0, max(other[1, axis] for other in cells))
            if side == entrance and not holes:
                holes.append(_hang_door(layout, face))
            elif is_outer and layout.chance(0.5):
                holes += _fit_windows(layout, face)
            walls += _wall_around(layout, face, holes, height, paint)
        for _ in range(rng.choice(3, p=[0.45, 0.35, 0.2])):
            walls += _add_buttress(layout, height, paint)
    return Shell(joined(floors), joined(walls), zones)


def _passages(
    rng: np.random.Generator, cells: list[np.ndarray], height: float
) -> dict[tuple[int, int, int], list[_Opening]]:
    passages: dict[tuple[int, int, int], list[_Opening]] = {}
    for i, first in enumerate(cells):
        for j, second in enumerate(cells):
            for axis in (0, 1):
                low, high = (
                    max(first[0, 1 - axis], second[0, 1 - axis]),
                    min(first[1, 1 - axis], second[1, 1 - axis]),
                )
                if first[1, axis] != second[0, axis] or high - low < 1.4:
                    continue
                widest = high - low - 0.3
                width = rng.choice([0.95, 0.95, rng.uniform(1.0, widest), widest])
                middle = (low + high) / 2 + rng.uniform(-1, 1) * (widest - width) / 2
                opening = _Opening(middle, width, 0, _DOOR_HEIGHT_M if width < 1.6 else height)
                for key in ((i, axis, 1), (j, axis, 0)):
                    passages.setdefault(key, []).append(opening)
    return passages


def _hang_door(layout: Layout, face: WallFace) -> _Opening:
    width = layout.rng.uniform(0.78, 0.98)
    along = layout.rng.uniform(-1, 1) * (face.length / 2 - width / 2 - 0.12)
    if leaf := layout.shape("door", width):
        swing = layout.rng.uniform(0.5, 1.6) if layout.chance(0.25) else 0.0
        recess = layout.rng.uniform(-0.07, 0.01)
        at = face.point(along + width / 2 * (1 - np.cos(swing)), recess + width / 2 * np.sin(swing))
        layout.add("door", leaf, at, face.yaw + swing)
    return _Opening(along, width, 0, _DOOR_HEIGHT_M)


def _fit_windows(layout: Layout, face: WallFace) -> list[_Opening]:
    rng = layout.rng
    count = int(rng.integers(1, 2 + int(face.length // 3)))
    bay = face.length / count
    width = rng.uniform(0.6, min(2.8, bay - 0.4))
    bottom, top = (
        rng.choice([0.1, rng.uniform(0.6, 1.1), rng.uniform(0.8, 1.0)]),
        rng.uniform(1.95, 2.3),
    )
    has_curtains, holes = layout.chance(0.35), []
    for along in (
        np.arange(count) - (count - 1) / 2 + rng.uniform(-0.4, 0.4) * (1 - width / bay)
    ) * bay:
        holes.append(_Opening(along, width, bottom, top))
        if frame := layout.shape("window", width, top - bottom):
            layout.add(
                "window", frame, face.point(along, -rng.uniform(0.0, 0.09), bottom), face.yaw
            )
        for side in (-1, 1) if has_curtains else ():
            layout.put(
                "curtain",
                layout.shape("curtain"),
                face.point(along + side * width / 2, 0.11, 0.06),
                face.yaw,
            )
        if bottom > 0.8 and layout.chance(0.35):
            layout.put("radiator", layout.shape("radiator"), face.point(along, 0.09, 0.1), face.yaw)
    return holes


def _wall_around(
    layout: Layout, face: WallFace, holes: list[_Opening], height: float, paint: np.ndarray
) -> list[ColouredMesh]:
    """The wall's solid parts. Those that furniture may stand against become faces of the zone."""
    trim = np.random.default_rng(int(paint.sum()))  # the same for every wall of a room
    mouldings = [(0.0, trim.uniform(0.07, 0.25)), (0.9, 0.96), (2.05, 2.1)][
        : trim.choice(4, p=[0.4, 0.4, 0.1, 0.1])
    ]

    def slab(start: float, end: float, bottom: float, top: float) -> ColouredMesh:
        part = box(
            (end - start, HALF_WALL_M, top - bottom),
            ((start + end) / 2, HALF_WALL_M / 2, bottom),
            paint,
        )
        return part.moved((*face.middle, 0), face.yaw + np.pi / 2)

    def skirted(start: float, end: float) -> list[ColouredMesh]:
        trims = [
            slab(start, end, *span).moved([*(face.point(0, 0.02)[:2] - face.middle), 0])
            for span in mouldings
        ]
        return [slab(start, end, 0, height), *trims]

    def offer(start: float, end: float) -> None:
        if end - start > 0.4:
            layout.zone.faces.append(
                WallFace(face.point((start + end) / 2, 0)[:2], face.yaw, end - start)
            )

    parts, solid_from, usable_from = [], -face.length / 2 - HALF_WALL_M, -face.length / 2
    for hole in sorted(holes, key=lambda hole: hole.middle):
        start, end = hole.middle - hole.width / 2, hole.middle + hole.width / 2
        parts += skirted(solid_from, start)
        parts += [
            slab(start, end, *span)
            for span in ((0, hole.bottom), (hole.top, height))
            if span[1] > span[0]
        ]
        solid_from = end
        if hole.bottom == 0:
            offer(usable_from, start)
            usable_from = end
            size = (min(hole.width, 1.3), 0.9, hole.top)
            layout.block(face.point(hole.middle, 0.45), face.yaw, size, clear=True)
        else:
            sill = max(hole.bottom, 1.0)
            layout.block(
                face.point(hole.middle, 0.1, sill),
                face.yaw,
                (hole.width, 0.2, hole.top - sill),
                clear=True,
            )
    offer(usable_from, face.length / 2)
    return parts + skirted(solid_from, face.length / 2 + HALF_WALL_M)


def _add_buttress(layout: Layout, height: float, paint: np.ndarray) -> list[ColouredMesh]:
    """A chimney breast, a boxed-in corner or a stub of wall, which must not be mistaken for a wardrobe."""
    rng, zone = layout.rng, layout.zone
    if not zone.faces or zone.area < 9:
        return []
    face = zone.faces[rng.integers(len(zone.faces))]
    longest = min(2.0, 0.35 * float((zone.high - zone.low).min()))
    width, depth = (
        (rng.uniform(0.9, 1.8), rng.uniform(0.15, 0.5)),
        (rng.uniform(0.3, longest + 0.3), rng.uniform(0.25, longest + 0.3)),
        (0.12, rng.uniform(0.5, longest + 0.5)),
    )[style := rng.choice(3, p=[0.4, 0.45, 0.15])]
    along = (
        (face.length - width) / 2 * (rng.choice([-1, 1]) if style == 1 else rng.uniform(-0.5, 0.5))
    )
    at = face.point(along, depth / 2)
    if width > face.length or not layout.is_free(at, face.yaw, (width, depth, height)):
        return []
    layout.block(at, face.yaw, (width, depth, height))
    zone.faces.append(WallFace(face.point(along, depth)[:2], face.yaw, width))
    zone.faces.extend(
        WallFace(
            face.point(along + side * width / 2, depth / 2)[:2], face.yaw + side * np.pi / 2, depth
        )
        for side in (-1, 1)
    )
    return [box((width, depth, height), (0, 0, 0), paint).moved(at, face.yaw + np.pi / 2)]
