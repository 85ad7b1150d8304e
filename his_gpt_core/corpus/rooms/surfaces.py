"""A room's triangles, and rays cast at them."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

from his_gpt_core.corpus.furniture.shape import ColouredMesh, joined
from his_gpt_core.formats.scenes.mesh import sample_triangles
from his_gpt_core.world.cloud import Cloud


class Surfaces:
    def __init__(self, parts: Mapping[int, tuple[str, ColouredMesh]]) -> None:
        """`parts` gives each object's label and shape, by id."""
        self.labels = {key: label for key, (label, _) in parts.items()}
        self.mesh = joined(shape for _, shape in parts.values())
        self.owners = np.repeat(
            np.array(list(parts), np.int32), [len(shape.faces) for _, shape in parts.values()]
        )

    @cached_property
    def _tracer(self) -> Any:
        import open3d

        tracer: Any = open3d.t.geometry.RaycastingScene(nthreads=1)
        tracer.add_triangles(
            self.mesh.vertices.astype(np.float32), self.mesh.faces.astype(np.uint32)
        )
        return tracer

    def sample(self, spacing_m: float, rng: np.random.Generator) -> Cloud:
        """Points on every surface, hidden or not."""
        corners = self.mesh.vertices.astype(np.float32)[self.mesh.faces]
        face, weights = sample_triangles(corners, spacing_m, rng)
        return self.cloud_on(
            face, np.einsum("sc,scd->sd", weights.astype(np.float32), corners[face])
        )

    def cloud_on(
        self, faces: Int[np.ndarray, " points"], points: Float[np.ndarray, "points 3"]
    ) -> Cloud:
        return Cloud(points, self.mesh.colours[faces], self.owners[faces], self.labels)

    def are_visible(
        self, eyes: Float[np.ndarray, "rays 3"], points: Float[np.ndarray, "rays 3"]
    ) -> Bool[np.ndarray, " rays"]:
        rays = np.hstack([points, eyes - points]).astype(np.float32)
        return ~self._tracer.test_occlusions(rays, tnear=1e-4, tfar=1.0, nthreads=1).numpy()

    def cast(
        self, eye: Float[np.ndarray, " 3"], directions: Float[np.ndarray, "rays 3"]
    ) -> tuple[Float[np.ndarray, " rays"], Int[np.ndarray, " rays"], Float[np.ndarray, "rays 3"]]:
        """How far each ray gets, in lengths of its direction (inf for a miss), the face it hits and its normal."""
        rays = np.hstack([np.broadcast_to(eye, directions.shape), directions]).astype(np.float32)
        hits = self._tracer.cast_rays(rays, nthreads=1)
        return (
            hits["t_hit"].numpy(),
            hits["primitive_ids"].numpy(),
            hits["primitive_normals"].numpy(),
        )
