"""A simulated structured-light depth camera."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.corpus.furniture.shape import ColouredMesh, joined, padded, rod
from his_gpt_core.corpus.rooms.surfaces import Surfaces
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.scene import NO_OBJECT
from his_gpt_core.world.skeleton import BODY_PARTS, BONES, Joint


def look_at(eye: ArrayLike, target: ArrayLike) -> Float[np.ndarray, "4 4"]:
    """`T_room_camera` for an optical frame: x to the right, y down, z ahead."""
    ahead = np.asarray(target, float) - np.asarray(eye)
    right = np.cross(ahead, [0, 0, 1]) if ahead[:2].any() else np.array([1.0, 0, 0])
    axes = np.column_stack([right, np.cross(ahead, right), ahead])
    T_room_camera = np.eye(4)
    T_room_camera[:3] = np.column_stack([axes / np.linalg.norm(axes, axis=0), np.asarray(eye)])
    return T_room_camera


@dataclass(frozen=True)
class DepthCamera:
    """Depth error and depth steps grow with the square of range; both are given at one metre."""

    width: int = 320
    height: int = 240
    horizontal_fov_deg: float = 70.0
    max_range_m: float = 6.0
    noise_m: float = 0.001
    step_m: float = 0.0015

    def capture(
        self,
        surfaces: Surfaces,
        T_room_camera: Float[np.ndarray, "4 4"],
        people: Sequence[Float[np.ndarray, "22 3"]] = (),
        seed: int = 0,
    ) -> Cloud:
        """What the camera reports, in its optical frame: points and colours, with no labels."""
        return self.view(
            surfaces, T_room_camera, np.random.default_rng(seed), people
        ).without_labels()

    def view(
        self,
        surfaces: Surfaces,
        T_room_camera: Float[np.ndarray, "4 4"],
        rng: np.random.Generator,
        people: Sequence[Float[np.ndarray, "22 3"]] = (),
    ) -> Cloud:
        """The same with each point's true object. People belong to none."""
        focal = self.width / 2 / np.tan(np.radians(self.horizontal_fov_deg) / 2)
        rows, columns = np.indices((self.height, self.width)).reshape(2, -1) + 0.5
        pixels = (
            np.column_stack(
                [columns - self.width / 2, rows - self.height / 2, np.full(len(rows), focal)]
            )
            / focal
        )
        eye, directions = T_room_camera[:3, 3], pixels @ T_room_camera[:3, :3].T
        depth, faces, normals = surfaces.cast(eye, directions)
        seen = surfaces.cloud_on(np.where(np.isfinite(depth), faces, 0), pixels)
        assert seen.colours is not None and seen.instances is not None
        if len(people):
            bodies = Surfaces(
                {NO_OBJECT: ("person", joined(body_shape(joints) for joints in people))}
            )
            body_depth, _, body_normals = bodies.cast(eye, directions)
            nearer = body_depth < depth
            depth[nearer], normals[nearer] = body_depth[nearer], body_normals[nearer]
            seen.colours[nearer], seen.instances[nearer] = bodies.mesh.colours[0], NO_OBJECT
        incidence = np.abs(np.einsum("rd,rd->r", normals, directions)) / np.linalg.norm(
            directions, axis=1
        )
        returned = (
            (depth > 0.3)
            & (depth < self.max_range_m)
            & (incidence > rng.uniform(0.04, 0.16, len(depth)))
        )
        seen, depth = seen.select(returned), depth[returned]
        disparity = 1 / depth + rng.normal(0, self.noise_m, len(depth))
        if self.step_m:
            disparity = np.round(disparity / self.step_m) * self.step_m
        return replace(seen, points=(seen.points / disparity[:, None]).astype(np.float32))


def body_shape(joints: Float[np.ndarray, "22 3"]) -> ColouredMesh:
    """A mannequin around the joints that are not NaN."""
    cloth = (70, 90, 140)
    thickness = {"back": 0.24, "hips": 0.2, "left knee": 0.14, "right knee": 0.14}
    parts = [
        rod(joints[parent], joints[child], thickness.get(BODY_PARTS[child], 0.09), cloth)
        for parent, child in BONES
        if np.linalg.norm(joints[child] - joints[parent]) > 0
    ]
    if np.isfinite(head := joints[Joint.HEAD]).all():
        parts.append(padded((0.18, 0.2, 0.24), head - [0, 0, 0.07], cloth, 1.0))
    return joined(parts)
