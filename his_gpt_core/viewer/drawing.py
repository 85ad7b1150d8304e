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

_BODY, _CONTACT, _FORECAST, _ROUTE, _LIT = (
    (255, 122, 0),
    (230, 20, 60),
    (140, 70, 230),
    (0, 160, 70),
    (255, 214, 0),
)
_MAX_POINTS = 400_000
_WALL_HEIGHT_M = 0.35  # walls are cut low, so that the room can be seen into


class Drawing:
    def __init__(self, server: viser.ViserServer) -> None:
        self._server, self._canvas = server, server.scene
        self._scene: Scene | None = None
        self._groups: dict[str, dict[str, Any]] = {}
        self._lit_ids: tuple[int, ...] = ()
        self._origin = np.zeros(
            3
        )  # drawn about the room's middle, since a browser's floats are short

    def show_scene(self, scene: Scene | None) -> None:
        if scene is None or scene is self._scene:
            return
        if self._scene is None or not self._scene.objects:
            self._frame_the_room(scene)
        self._scene = scene
        step = (
            1
            + (len(scene.clutter) + sum(len(item.points) for item in scene.objects)) // _MAX_POINTS
        )
        handles = []
        for item in (
            *scene.objects,
            SceneObject(-1, "", scene.clutter.points, scene.clutter.colours),
        ):
            heights = item.points[:, 2] - scene.floor_z
            is_shown = heights < (_WALL_HEIGHT_M if item.label in WALL_LABELS else 2.4)
            if item.label != "ceiling" and len(shown := np.flatnonzero(is_shown)[::step]):
                handles.append(
                    self._points(
                        f"/room/{item.id}",
                        item.points[shown],
                        _colours(item, shown),
                        0.022 * step**0.5,
                    )
                )
        for item in scene.things:
            top = np.array([*item.centre[:2], item.bounds[1, 2] + 0.08])
            handles.append(self._label(f"/names/{item.id}", item.name or item.label, top))
        self._replace("scene", handles)
        self._light_up()

    def show_people(self, situations: Mapping[str, Situation]) -> None:
        handles = []
        for index, (person_id, situation) in enumerate(situations.items()):
            name, joints = f"/people/{index}", situation.joints
            handles.append(self._lines(f"{name}/bones", joints[np.array(BONES)], _BODY, 0.045))
            handles.append(
                self._points(f"{name}/head", joints[[Joint.HEAD]] + [0, 0, 0.07], _BODY, 0.11)
            )
            if person_id:
                handles.append(
                    self._label(f"{name}/id", person_id, joints[Joint.HEAD] + [0, 0, 0.3])
                )
            if touching := sorted(
                {joint for found in situation.contacts.values() for joint in found}
            ):
                handles.append(self._points(f"{name}/contacts", joints[touching], _CONTACT, 0.06))
            if situation.posture.activity == "walk":
                path = np.vstack([situation.position, situation.forecast.path])
                handles.append(self._on_floor(f"{name}/forecast", path, _FORECAST))
        self._replace("people", handles)

    def show_answer(self, answer: Answer) -> None:
        self._lit_ids = answer.object_ids
        self._light_up()
        self._replace(
            "route",
            [self._on_floor("/route", np.array(answer.route), _ROUTE)]
            if len(answer.route) > 1
            else [],
        )

    def _light_up(self) -> None:
        objects = self._scene.by_id if self._scene else {}
        lit = [
            objects[key]
            for key in self._lit_ids
            if key in objects and not objects[key].is_structure
        ]
        self._replace(
            "lit", [self._points(f"/lit/{item.id}", item.points, _LIT, 0.03) for item in lit]
        )

    def _frame_the_room(self, scene: Scene) -> None:
        if len(points := scene.to_cloud().points):
            low, high = np.percentile(points[:, :2], [1, 99], axis=0)
            self._origin = np.array([*(low + high) / 2, scene.floor_z])
            position = max(np.linalg.norm(high - low), 3.0) * np.array([0.2, 0.55, 1.15])
            cameras: list[Any] = [client.camera for client in self._server.get_clients().values()]
            for camera in (self._server.initial_camera, *cameras):
                camera.position, camera.look_at, camera.fov = position, np.zeros(3), np.radians(42)

    def _replace(self, group: str, handles: list[Any]) -> None:
        """What has the same name was already replaced, which does not flicker; remove only the rest."""
        new = {handle.name: handle for handle in handles}
        for name, handle in self._groups.get(group, {}).items():
            if name not in new:
                handle.remove()
        self._groups[group] = new

    def _points(self, name: str, points: np.ndarray, colours: Any, size_m: float) -> Any:
        local = np.nan_to_num(points - self._origin, nan=-1e3).astype(np.float32)
        return self._canvas.add_point_cloud(
            name, local, colours, point_size=size_m, point_shape="circle"
        )

    def _lines(
        self, name: str, segments: np.ndarray, colour: tuple[int, int, int], thickness_m: float
    ) -> Any:
        local = segments[np.isfinite(segments).all(axis=(1, 2))] - self._origin
        return self._canvas.add_line_segments(name, local, colour, thickness=thickness_m)

    def _on_floor(self, name: str, path: np.ndarray, colour: tuple[int, int, int]) -> Any:
        corners = np.column_stack([path, np.full(len(path), self._origin[2] + 0.07)])
        return self._lines(name, np.stack([corners[:-1], corners[1:]], axis=1), colour, 0.06)

    def _label(self, name: str, text: str, position: np.ndarray) -> Any:
        local = np.nan_to_num(position - self._origin)
        return self._canvas.add_label(
            name, text, position=local, anchor="bottom-center", font_screen_scale=0.85
        )


def _colours(item: SceneObject, shown: np.ndarray) -> np.ndarray:
    """The scan's own, or a hue for each object where it is all grey; darker lower down, which shows the shape."""
    if item.colours is not None and np.ptp(item.colours) > 0:
        colours = item.colours[shown].astype(float)
    else:
        saturation = 0.0 if item.is_structure or item.id < 0 else 0.5
        colours = np.array([colorsys.hsv_to_rgb(item.id * 0.618 % 1, saturation, 215)])
    heights = item.points[shown, 2]
    depth_m = (heights.max() - heights).clip(0, 1)
    return (colours * (1 - 0.4 * np.sqrt(depth_m))[:, None]).astype(np.uint8)
