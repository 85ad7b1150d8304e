"""How a user corrects a scene's areas: by naming one, joining two, or drawing their own."""

from dataclasses import replace
from numbers import Integral

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.space.areas import areas_of
from his_gpt_core.space.rooms.corrections import inside_polygon
from his_gpt_core.world.areas import NO_AREA, AreaMap, AreaName, plain_name
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene

_MOST_AREA_NAMES = 100


def name_area(scene: Scene, where: int | ArrayLike, name: str) -> Scene:
    """The scene with one more correction to its areas. Areas of the same name become one.

    Args:
        scene: It is left as it is.
        where: An area's id, a point in an area, or three or more corners that draw a new area.
            Points are x and y in the scene's frame; a z is ignored.
        name: With "", the area loses its name, and what was joined or drawn is as proposed again.
    """
    areas = areas_of(scene)
    entry = AreaName.at(" ".join(name.split()), _places(areas, where))
    if entry.is_drawn:
        names = _with_drawn(scene.area_names, areas, entry)
    else:
        names = _with_named(scene.area_names, areas, entry)
    if len(names) > _MOST_AREA_NAMES:
        message = f"a map keeps at most {_MOST_AREA_NAMES} named places and drawn areas"
        raise HisError(ErrorCode.OVER_LIMIT, message)
    return replace(scene, area_names=tuple(names))


def _places(areas: AreaMap, where: int | ArrayLike) -> Float[np.ndarray, "places _"]:
    if isinstance(where, Integral):
        if int(where) not in areas.by_id:
            message = f"there is no area {where}; the ids are {list(areas.by_id)}"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        return areas.anchor_of(int(where))[None]
    message = f"give an area's id, a point, or a list of corners, not {where!r:.80}"
    try:
        places = np.array(where, float, ndmin=2)
    except (TypeError, ValueError) as error:
        raise HisError(ErrorCode.BAD_REQUEST, message) from error
    if places.shape[1:] not in ((2,), (3,)):
        raise HisError(ErrorCode.BAD_REQUEST, message)
    return places


def _with_drawn(names: tuple[AreaName, ...], areas: AreaMap, entry: AreaName) -> list[AreaName]:
    if not entry.name:
        raise HisError(ErrorCode.BAD_REQUEST, "a drawn area needs a name")
    centres = areas.origin + (np.argwhere(areas.cells != NO_AREA) + 0.5) * areas.cell_m
    if not inside_polygon(centres, np.array(entry.points)).any():
        raise HisError(ErrorCode.BAD_REQUEST, "those corners enclose none of the mapped floor")
    return [*(other for other in names if other.points != entry.points), entry]


def _with_named(names: tuple[AreaName, ...], areas: AreaMap, entry: AreaName) -> list[AreaName]:
    """An area that has a name already is renamed in all its parts."""
    x, y = entry.points[0]
    area_id = int(areas.at(np.array([x, y])))
    if area_id == NO_AREA:
        raise HisError(ErrorCode.BAD_REQUEST, f"there is no area at ({x:g}, {y:g})")
    old_name = plain_name(areas.by_id[area_id].name)
    renamed = [
        replace(other, name=entry.name) if plain_name(other.name) == old_name else other
        for other in names
    ]
    if not old_name:
        renamed.append(entry)
    return [other for other in renamed if other.name]
