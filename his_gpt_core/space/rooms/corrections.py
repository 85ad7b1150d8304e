"""Laying users' names and drawn areas over the proposed ones."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.spatial import KDTree

from his_gpt_core.space.rooms.floor_plan import FloorPlan, distance_to_m, spread
from his_gpt_core.world.areas import NO_AREA, Area, AreaMap, AreaName, plain_name

_SLIVER_M = 0.4  # What a drawn area leaves of a proposed one is dropped, if it is no wider.


def corrected(
    plan: FloorPlan, proposal: AreaMap, names: Sequence[AreaName]
) -> tuple[list[Area], Int[np.ndarray, "x y"]]:
    """The areas, numbered afresh, and each cell's id. All that share a name are one area."""
    spellings = {plain_name(entry.name): entry.name for entry in names}
    first_named = len(proposal.areas)
    id_of_name = {name: first_named + index for index, name in enumerate(spellings)}
    ids = np.array([id_of_name[plain_name(entry.name)] for entry in names], np.int64)
    is_drawn = np.array([entry.is_drawn for entry in names], bool)
    places = np.array([entry.points[0] for entry in names]).reshape(-1, 2)

    cells = _with_named_places(plan, proposal, places[~is_drawn], ids[~is_drawn])
    centres = plan.centres()
    drawn = np.full_like(cells, NO_AREA)
    for index in np.flatnonzero(is_drawn).tolist():
        drawn[inside_polygon(centres, np.array(names[index].points))] = ids[index]
    cells = _with_drawn_areas(plan, cells, drawn)
    name_of_id = {id_of_name[name]: spelling for name, spelling in spellings.items()}
    return _renumbered(proposal, cells, name_of_id)


def inside_polygon(
    places: Float[np.ndarray, "*places 2"], corners: Float[np.ndarray, "corners 2"]
) -> Bool[np.ndarray, "*places"]:
    """By the even-odd rule: a ray from inside crosses an odd number of edges."""
    in_box = ((places >= corners.min(axis=0)) & (places <= corners.max(axis=0))).all(axis=-1)
    x, y = places[in_box].T
    is_odd = np.zeros(len(x), bool)
    for start, end in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        level = (start[1] > y) != (end[1] > y)
        share = (y[level] - start[1]) / (end[1] - start[1])
        is_odd[level] ^= x[level] < start[0] + share * (end[0] - start[0])
    inside = in_box.copy()
    inside[in_box] = is_odd
    return inside


def _with_named_places(
    plan: FloorPlan,
    proposal: AreaMap,
    places: Float[np.ndarray, "places 2"],
    ids: Int[np.ndarray, " places"],
) -> Int[np.ndarray, "x y"]:
    """Where a proposed area has come to hold several named places, each takes what is nearest."""
    cells = proposal.cells.copy()
    owners = proposal.at(places)
    for owner in np.unique(owners[owners != NO_AREA]):
        area = proposal.cells == owner
        _, nearest = KDTree(places[owners == owner]).query(plan.centres()[area])
        cells[area] = ids[owners == owner][nearest]
    return cells


def _with_drawn_areas(
    plan: FloorPlan, cells: Int[np.ndarray, "x y"], drawn: Int[np.ndarray, "x y"]
) -> Int[np.ndarray, "x y"]:
    """An outline need not follow the walls exactly to replace a whole room."""
    is_drawn = drawn != NO_AREA
    beyond_slivers = plan.indoors & (distance_to_m(is_drawn) > _SLIVER_M)
    replaced = np.setdiff1d(cells[is_drawn], [NO_AREA, *np.unique(cells[beyond_slivers])])
    taken = is_drawn | np.isin(cells, replaced)
    return np.where(taken, spread(drawn), cells)


def _renumbered(
    proposal: AreaMap, cells: Int[np.ndarray, "x y"], name_of_id: dict[int, str]
) -> tuple[list[Area], Int[np.ndarray, "x y"]]:
    """Number the areas in the order of the proposed ones beneath, so that naming keeps the ids."""
    beneath = {
        int(old_id): np.setdiff1d(proposal.cells[cells == old_id], [NO_AREA]).tolist()
        for old_id in np.unique(cells[cells != NO_AREA])
    }
    areas = []
    renumbered = np.full_like(cells, NO_AREA)
    for new_id, old_id in enumerate(sorted(beneath, key=lambda old_id: beneath[old_id][:1])):
        labels = {proposal.by_id[proposed].label for proposed in beneath[old_id]} - {""}
        label = labels.pop() if len(labels) == 1 else ""
        areas.append(Area(new_id, label, name_of_id.get(old_id, "")))
        renumbered[cells == old_id] = new_id
    return areas, renumbered
