"""What a robot's sensors see during a soak: a room, a walk in it, and two cameras' pictures."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from jaxtyping import Float
from scipy.spatial import KDTree

from his_gpt_core.corpus.demo import demo_motion
from his_gpt_core.corpus.demo_camera import camera_pose, demo_view
from his_gpt_core.corpus.filming.appearance import Appearance
from his_gpt_core.corpus.filming.body import SkinnedBody
from his_gpt_core.corpus.filming.demo_film import T_ROOM_CAMERA, demo_film_motion, demo_room_mesh
from his_gpt_core.corpus.filming.studio import Studio
from his_gpt_core.corpus.furniture.shape import ColouredMesh
from his_gpt_core.corpus.rooms.depth_camera import look_at
from his_gpt_core.space.planner import PERSON_RADIUS_M, Planner
from his_gpt_core.space.surfaces import sight_in
from his_gpt_core.vision.depth import organised_cloud
from his_gpt_core.world.cloud import NO_COLOUR_LEVEL, Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.rgbd import RgbdFrame
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.skeleton import Joint

IMAGE_SIZE = (640, 480)
FILM_RATE_HZ = 10.0
_FILM_S = 2.0  # It is played forwards and backwards in turn.
_DEMO_FILM_START_S = 0.7  # From here he walks across the picture.
_DEMO_CAMERA_POSITION_M = (3.4, 2.6, 1.3)
_CAMERA_HEIGHT_M = 1.3
_FILMING_RANGE_M = (2.3, 3.3)  # From the person, who then fits in the picture.
_DRAWN_RANGE_M = 7.0  # Beyond the scene node's `max_range_m`.
_NEIGHBOURS = 8  # They give a point's plane,
_PATCH_SIZE = 1.5  # and its patch reaches this many times as far as the last of them.
_TRIANGLE = np.array([(np.cos(angle), np.sin(angle)) for angle in np.radians([0, 120, 240])])


class Scenery:
    """The demo's room, which the scene node has yet to map. Pictures are drawn when first needed.

    Args:
        views: How many headings the depth camera turns through.
        motion: What the tracked people do. By default, the demo's.

    Attributes:
        known_map: What the scene node starts from.
        T_room_camera: The pose of the fixed RGB-D camera.
    """

    def __init__(self, views: int = 12, motion: Motion | None = None) -> None:
        self.known_map: Scene | None = None
        self.motion = motion or demo_motion()
        self.T_room_camera = T_ROOM_CAMERA
        self._turning_at_m: tuple[float, float, float] = _DEMO_CAMERA_POSITION_M
        self._view_count = views

    @cached_property
    def views(self) -> list[tuple[Float[np.ndarray, "4 4"], Cloud]]:
        """Each pose of the turning camera, and its organised cloud in the optical frame."""
        yaws_rad = np.linspace(0, 2 * np.pi, self._view_count, endpoint=False)
        poses = [camera_pose(self._turning_at_m, yaw_rad) for yaw_rad in yaws_rad]
        return [(T, self._view(T, seed)) for seed, T in enumerate(poses)]

    @cached_property
    def film(self) -> list[RgbdFrame]:
        """One person through the fixed camera, at FILM_RATE_HZ."""
        studio = Studio(self._mesh(), self.T_room_camera, *IMAGE_SIZE)
        body = SkinnedBody(Appearance())
        return [studio.film([(body, joints)], 0.0).frame for joints in self._filmed_joints()]

    def _view(self, T_room_camera: Float[np.ndarray, "4 4"], seed: int) -> Cloud:
        return demo_view(T_room_camera, *IMAGE_SIZE, seed)

    def _mesh(self) -> ColouredMesh:
        return demo_room_mesh()

    def _filmed_joints(self) -> Float[np.ndarray, "time 22 3"]:
        end_s = _DEMO_FILM_START_S + _FILM_S
        return demo_film_motion(FILM_RATE_HZ, _DEMO_FILM_START_S, end_s).joints


class MappedScenery(Scenery):
    """A user's own room, already mapped, and motion. Both cameras stand a few steps from it."""

    def __init__(self, scene: Scene, motion: Motion) -> None:
        super().__init__(motion=motion)
        self.known_map = scene
        pelvis = np.median(self._filmed_joints()[:, Joint.PELVIS], axis=0)
        x, y = _viewpoint(scene, pelvis).tolist()
        self._turning_at_m = (x, y, scene.floor_z + _CAMERA_HEIGHT_M)
        self.T_room_camera = look_at(self._turning_at_m, pelvis)
        cloud = scene.to_cloud()
        is_near = np.linalg.norm(cloud.points - self._turning_at_m, axis=1) < _DRAWN_RANGE_M
        self._patches = _patches_of(cloud.select(is_near))

    def _view(self, T_room_camera: Float[np.ndarray, "4 4"], seed: int) -> Cloud:
        frame = Studio(self._patches, T_room_camera, *IMAGE_SIZE, seed).film([], 0.0).frame
        return organised_cloud(frame)

    def _mesh(self) -> ColouredMesh:
        return self._patches

    def _filmed_joints(self) -> Float[np.ndarray, "time 22 3"]:
        joints = self.motion.resampled(FILM_RATE_HZ).joints
        whole = joints[np.isfinite(joints).all(axis=(1, 2))]
        if len(whole) == 0:
            message = "the motion cannot be filmed, since no frame has all 22 joints"
            raise HisError(ErrorCode.BAD_REQUEST, message)
        return whole[: round(_FILM_S * FILM_RATE_HZ)]


def _viewpoint(scene: Scene, person: Float[np.ndarray, " 3"]) -> Float[np.ndarray, " 2"]:
    """The most open floor from which the person can be filmed."""
    planner = Planner(scene)
    places = planner.walkways(PERSON_RADIUS_M).places
    distances_m = np.linalg.norm(places - person[:2], axis=1)
    nearest_m, farthest_m = _FILMING_RANGE_M
    places = places[(distances_m > nearest_m) & (distances_m < farthest_m)]
    places = places[~sight_in(scene).walls_between(person, places)]
    if len(places) == 0:
        message = f"there is no free floor for a camera {nearest_m} m or more from the person"
        raise HisError(ErrorCode.BAD_REQUEST, message)
    return places[planner.floor.sample(planner.floor.clearance_m, places).argmax()]


def _patches_of(cloud: Cloud) -> ColouredMesh:
    """A triangle around each point, in the plane of its neighbours, which it overlaps."""
    gaps_m, neighbours = KDTree(cloud.points).query(cloud.points, _NEIGHBOURS)
    around = cloud.points[neighbours]
    offsets = around - around.mean(axis=1, keepdims=True)
    _, axes = np.linalg.eigh(offsets.swapaxes(1, 2) @ offsets)
    in_plane = axes[..., 1:].swapaxes(1, 2)
    corners = cloud.points[:, None] + _PATCH_SIZE * gaps_m[:, -1:, None] * (_TRIANGLE @ in_plane)
    grey = np.full((len(cloud), 3), NO_COLOUR_LEVEL, np.uint8)
    colours = grey if cloud.colours is None else cloud.colours
    faces = np.arange(3 * len(cloud)).reshape(-1, 3)
    return ColouredMesh(corners.reshape(-1, 3), faces, colours)
