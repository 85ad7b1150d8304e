"""A scene's areas: proposed from its walls and furniture, and corrected by users."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np
from jaxtyping import Bool, Int
from scipy import ndimage

from his_gpt_core.space.rooms.corrections import corrected
from his_gpt_core.space.rooms.doorways import split_at_doorways
from his_gpt_core.space.rooms.floor_plan import (
    CellsOfThings,
    FloorPlan,
    distance_to_m,
    draw_plan,
    spread,
)
from his_gpt_core.space.rooms.furniture_groups import split_by_furniture
from his_gpt_core.world.areas import NO_AREA, Area, AreaMap
from his_gpt_core.world.scene import Scene, SceneObject

_FRINGE_M = 0.5  # A place this near to an area's floor is in it, as a wall cabinet is.

_area_maps: WeakKeyDictionary[Scene, AreaMap] = WeakKeyDictionary()


def areas_of(scene: Scene) -> AreaMap:
    """The scene's areas, with users' corrections. They are kept while the scene lives."""
    if scene not in _area_maps:
        plan = draw_plan(scene)
        areas = _propose(scene, plan)
        if scene.area_names:
            areas = _area_map(plan, *corrected(plan, areas, scene.area_names))
        _area_maps.setdefault(scene, areas)  # Another thread may have been first.
    return _area_maps[scene]


def _propose(scene: Scene, plan: FloorPlan) -> AreaMap:
    """Rooms are numbered by their oldest object, so that ids seldom change as a live map grows."""
    rooms = split_at_doorways(plan)
    wider_rooms = spread(rooms, _FRINGE_M)
    things_by_room: dict[int, dict[SceneObject, np.ndarray]] = {}
    for thing in sorted(scene.things, key=lambda thing: thing.id):
        under = plan.footprints.get(thing, np.empty((2, 0), int))
        things_by_room.setdefault(_commonest(wider_rooms[tuple(under)]), {})[thing] = under
    for room in np.unique(rooms).tolist():
        things_by_room.setdefault(room, {})
    things_by_room.pop(NO_AREA, None)

    areas: list[Area] = []
    cells = np.full_like(rooms, NO_AREA)
    for room, things in things_by_room.items():
        is_in_room = rooms == room
        window, things_in_window = _cropped(is_in_room, things)
        for label, part in split_by_furniture(is_in_room[window], things_in_window):
            cells[window][part] = len(areas)
            areas.append(Area(len(areas), label))
    return _area_map(plan, areas, spread(cells, _FRINGE_M))


def _cropped(
    room: Bool[np.ndarray, "x y"], things: CellsOfThings
) -> tuple[tuple[slice, ...], CellsOfThings]:
    """The part of the plan that holds a room and its things, and their cells within that part.

    So a room costs no more in a large home than in a small one.
    """
    spans = [np.flatnonzero(room.any(axis=other))[[0, -1]] for other in (1, 0)]
    cells = np.hstack([spans, *things.values()])
    low = cells.min(axis=1)
    window = tuple(map(slice, low, cells.max(axis=1) + 1))
    return window, {thing: under - low[:, None] for thing, under in things.items()}


def _commonest(votes: Int[np.ndarray, " cells"]) -> int:
    votes = votes[votes != NO_AREA]
    return int(np.bincount(votes).argmax()) if len(votes) else NO_AREA


def _area_map(plan: FloorPlan, areas: list[Area], cells: Int[np.ndarray, "x y"]) -> AreaMap:
    """An anchor is the open floor farthest from all else, or without any, the area's middle."""
    borders = ndimage.minimum_filter(cells, size=3) != ndimage.maximum_filter(cells, size=3)
    depth_m = distance_to_m(borders)
    openness_m = distance_to_m(borders | plan.walls | ~plan.open_floor)
    anchor_cells = []
    for where in ndimage.value_indices(cells, ignore_value=NO_AREA).values():
        is_most_open = openness_m[where] == openness_m[where].max()
        best = np.where(is_most_open, depth_m[where], -1).argmax()
        anchor_cells.append([axis[best] for axis in where])
    anchors = plan.grid.centre_of(np.array(anchor_cells).reshape(-1, 2))
    return AreaMap(tuple(areas), cells, plan.grid.origin, plan.grid.cell_m, anchors)
