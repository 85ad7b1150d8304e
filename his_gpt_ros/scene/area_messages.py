"""The messages of `his/areas` and `his/name_area`."""

import array

from geometry_msgs.msg import Point
from nav_msgs.msg import MapMetaData
from std_msgs.msg import Header

from his_gpt_core.space.areas import areas_of
from his_gpt_core.world.answer import FloorPose
from his_gpt_core.world.areas import NO_AREA, Area, AreaMap
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.scene import Scene
from his_gpt_ros import msg, srv
from his_gpt_ros.common.conversions import pose_message


def areas_message(scene: Scene, header: Header) -> msg.Areas:
    areas = areas_of(scene)
    width, height = areas.cells.shape
    x, y = areas.origin.tolist()
    origin = pose_message(FloorPose(x, y, 0.0), scene.floor_z)
    return msg.Areas(
        header=header,
        revision=int(scene.revision),
        areas=[_area_message(area, areas, scene.floor_z) for area in areas.areas],
        info=MapMetaData(resolution=areas.cell_m, width=width, height=height, origin=origin),
        cells=array.array("i", areas.cells.T.ravel().tolist()),
    )


def place_of(request: srv.NameArea.Request) -> int | list[tuple[float, float]]:
    """The id or the points by which a request says which area it means."""
    has_id = request.area_id != NO_AREA
    if has_id == bool(request.points):
        raise HisError(ErrorCode.BAD_REQUEST, "give either area_id or points")
    return request.area_id if has_id else [(point.x, point.y) for point in request.points]


def _area_message(area: Area, areas: AreaMap, floor_z: float) -> msg.Area:
    x, y = areas.anchor_of(area.id).tolist()
    anchor = Point(x=x, y=y, z=float(floor_z))
    return msg.Area(id=area.id, label=area.label, name=area.name, anchor=anchor)
