"""The three-dimensional part of the page."""

import colorsys
from collections.abc import Mapping
from typing import Any

import numpy as np
import viser

from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.answer import Answer
from his_gpt_core.world.scene import WALL_LABELS, Scene, SceneObject
from his_gpt_core.world.skeleton import BONES, Joint

Colour = tuple[int, int, int]  # Red, green and blue, from 0 to 255.

_BODY_COLOUR = (255, 122, 0)
_CONTACT_COLOUR = (230, 20, 60)
_FORECAST_COLOUR = (140, 70, 230)
_ROUTE_COLOUR = (0, 160, 70)
_HIGHLIGHT_COLOUR = (255, 214, 0)
_HUE_STEP = 0.618  # The golden ratio, which keeps the hues of nearby ids far apart.
_OBJECT_SATURATION = 0.5
_OBJECT_BRIGHTNESS = 215
_SHADE_SHARE = 0.4  # How much darker a point is, a metre or more below its object's top.

_MAX_POINTS = 400_000
_WALL_HEIGHT_M = 0.35  # Walls are cut low, so that the room can be seen into.
_OBJECT_HEIGHT_M = 2.4  # All else is cut here.
_OUT_OF_SIGHT_M = -1e3  # Where a point goes whose position is unknown.

_ROOM_POINT_M = 0.022  # With no thinning. Thinned points grow, to cover the same area.
_HIGHLIGHT_POINT_M = 0.03
_CONTACT_POINT_M = 0.06
_HEAD_SIZE_M = 0.11
_BONE_THICKNESS_M = 0.045
_PATH_THICKNESS_M = 0.06
_LABEL_SCALE = 0.85

_HEAD_ABOVE_JOINT_M = 0.07
_ID_ABOVE_HEAD_M = 0.3
_NAME_ABOVE_OBJECT_M = 0.08
_PATH_ABOVE_FLOOR_M = 0.07

_ROOM_EXTENT_PERCENTILES = (1, 99)  # So that stray points do not widen the view.
_MIN_ROOM_DIAGONAL_M = 3.0
_CAMERA_OFFSET_DIAGONALS = (0.2, 0.55, 1.15)  # From the middle of the floor.
_CAMERA_FOV_DEG = 42


class Drawing:
    """The room, the people and the last answer. Each `show_` replaces what it drew before."""

    def __init__(self, server: viser.ViserServer) -> None:
        self._server = server
        self._canvas = server.scene
        self._scene: Scene | None = None
        self._groups: dict[str, dict[str, Any]] = {}
        self._highlighted_ids: tuple[int, ...] = ()
        # All is drawn about the room's middle, since a browser's floats are short.
        self._origin = np.zeros(3)

    def show_scene(self, scene: Scene | None) -> None:
        """The room's points and its objects' names. The first room also places the camera."""
        if scene is None or scene is self._scene:
            return
        if self._scene is None or not self._scene.objects:
            self._frame_the_room(scene)
        self._scene = scene
        handles = self._room_points(scene)
        for item in scene.things:
            top = np.array([*item.centre[:2], item.bounds[1, 2] + _NAME_ABOVE_OBJECT_M])
            handles.append(self._label(f"/names/{item.id}", item.name or item.label, top))
        self._replace("scene", handles)
        self._highlight()

    def show_people(self, situations: Mapping[str, Situation]) -> None:
        """Each person's skeleton, contacts and forecast. `situations` is by person id."""
        handles = []
        for index, (person_id, situation) in enumerate(situations.items()):
            handles += self._person(f"/people/{index}", person_id, situation)
        self._replace("people", handles)

    def show_answer(self, answer: Answer) -> None:
        """Highlight the answer's objects, and draw its route."""
        self._highlighted_ids = answer.object_ids
        self._highlight()
        handles = []
        if len(answer.route) > 1:
            handles.append(self._on_floor("/route", np.array(answer.route), _ROUTE_COLOUR))
        self._replace("route", handles)

    def _room_points(self, scene: Scene) -> list[Any]:
        point_count = len(scene.clutter) + sum(len(item.points) for item in scene.objects)
        stride = 1 + point_count // _MAX_POINTS
        size_m = _ROOM_POINT_M * stride**0.5
        clutter = SceneObject(-1, "", scene.clutter.points, scene.clutter.colours)
        handles = []
        for item in (*scene.objects, clutter):
            cut_m = _WALL_HEIGHT_M if item.label in WALL_LABELS else _OBJECT_HEIGHT_M
            heights = item.points[:, 2] - scene.floor_z
            shown = np.flatnonzero(heights < cut_m)[::stride]
            if item.label != "ceiling" and len(shown):
                name = f"/room/{item.id}"
                colours = _colours(item, shown)
                handles.append(self._points(name, item.points[shown], colours, size_m))
        return handles

    def _person(self, name: str, person_id: str, situation: Situation) -> list[Any]:
        joints = situation.joints
        head = joints[[Joint.HEAD]] + [0, 0, _HEAD_ABOVE_JOINT_M]
        handles = [
            self._lines(f"{name}/bones", joints[np.array(BONES)], _BODY_COLOUR, _BONE_THICKNESS_M),
            self._points(f"{name}/head", head, _BODY_COLOUR, _HEAD_SIZE_M),
        ]
        if person_id:
            above = joints[Joint.HEAD] + [0, 0, _ID_ABOVE_HEAD_M]
            handles.append(self._label(f"{name}/id", person_id, above))
        touching = sorted({joint for found in situation.contacts.values() for joint in found})
        if touching:
            dots = self._points(
                f"{name}/contacts", joints[touching], _CONTACT_COLOUR, _CONTACT_POINT_M
            )
            handles.append(dots)
        if situation.posture.activity == "walk":
            path = np.vstack([situation.position, situation.forecast.path])
            handles.append(self._on_floor(f"{name}/forecast", path, _FORECAST_COLOUR))
        return handles

    def _highlight(self) -> None:
        objects = self._scene.by_id if self._scene else {}
        found = [objects[key] for key in self._highlighted_ids if key in objects]
        handles = [
            self._points(f"/lit/{item.id}", item.points, _HIGHLIGHT_COLOUR, _HIGHLIGHT_POINT_M)
            for item in found
            if not item.is_structure
        ]
        self._replace("lit", handles)

    def _frame_the_room(self, scene: Scene) -> None:
        points = scene.to_cloud().points
        if not len(points):
            return
        low, high = np.percentile(points[:, :2], _ROOM_EXTENT_PERCENTILES, axis=0)
        middle = (low + high) / 2
        self._origin = np.array([*middle, scene.floor_z])
        diagonal_m = max(np.linalg.norm(high - low), _MIN_ROOM_DIAGONAL_M)
        position = diagonal_m * np.array(_CAMERA_OFFSET_DIAGONALS)
        cameras: list[Any] = [client.camera for client in self._server.get_clients().values()]
        for camera in (self._server.initial_camera, *cameras):
            camera.position = position
            camera.look_at = np.zeros(3)
            camera.fov = np.radians(_CAMERA_FOV_DEG)

    def _replace(self, group: str, handles: list[Any]) -> None:
        """What has the same name is already replaced, with no flicker. Remove only the rest."""
        new = {handle.name: handle for handle in handles}
        for name, handle in self._groups.get(group, {}).items():
            if name not in new:
                handle.remove()
        self._groups[group] = new

    def _points(self, name: str, points: np.ndarray, colours: Any, size_m: float) -> Any:
        local = np.nan_to_num(points - self._origin, nan=_OUT_OF_SIGHT_M).astype(np.float32)
        return self._canvas.add_point_cloud(
            name, local, colours, point_size=size_m, point_shape="circle"
        )

    def _lines(self, name: str, segments: np.ndarray, colour: Colour, thickness_m: float) -> Any:
        local = segments[np.isfinite(segments).all(axis=(1, 2))] - self._origin
        return self._canvas.add_line_segments(name, local, colour, thickness=thickness_m)

    def _on_floor(self, name: str, path: np.ndarray, colour: Colour) -> Any:
        heights = np.full(len(path), self._origin[2] + _PATH_ABOVE_FLOOR_M)
        corners = np.column_stack([path, heights])
        segments = np.stack([corners[:-1], corners[1:]], axis=1)
        return self._lines(name, segments, colour, _PATH_THICKNESS_M)

    def _label(self, name: str, text: str, position: np.ndarray) -> Any:
        local = np.nan_to_num(position - self._origin)
        return self._canvas.add_label(
            name, text, position=local, anchor="bottom-center", font_screen_scale=_LABEL_SCALE
        )


def _colours(item: SceneObject, shown: np.ndarray) -> np.ndarray:
    """The colours of the points with the indices `shown`, darker lower down to show the shape.

    They are the scan's own, or where that is all grey, a hue for each object.
    """
    if item.colours is not None and np.ptp(item.colours) > 0:
        colours = item.colours[shown].astype(float)
    else:
        is_grey = item.is_structure or item.id < 0
        saturation = 0.0 if is_grey else _OBJECT_SATURATION
        hue = item.id * _HUE_STEP % 1
        colours = np.array([colorsys.hsv_to_rgb(hue, saturation, _OBJECT_BRIGHTNESS)])
    heights = item.points[shown, 2]
    below_top_m = (heights.max() - heights).clip(0, 1)
    shade = 1 - _SHADE_SHARE * np.sqrt(below_top_m)
    return (colours * shade[:, None]).astype(np.uint8)
