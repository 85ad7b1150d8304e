"""Exact joints from a user's own SMPL, SMPL-H or SMPL-X file, through `smplx`. Both are for non-commercial research."""

from pathlib import Path

import numpy as np
from jaxtyping import Float
from numpy.typing import ArrayLike

from his_gpt_core.formats.array_file import read_arrays, read_plain_pickle
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.skeleton import JOINT_COUNT, PARENTS
from his_gpt_core.world.smpl import POSE_LENGTHS

_NEEDED = ("v_template", "shapedirs", "J_regressor", "kintree_table")
_SMPLX_JOINTS = 55


class BodyModel:
    """Reads the `.npz` or `.pkl` as published. The pickle is not executed, so chumpy is not needed."""

    def __init__(self, path: Path | str) -> None:
        path = Path(path)
        stored = (
            read_plain_pickle(path) if path.suffix.lower() == ".pkl" else read_arrays(path, _NEEDED)
        )
        try:
            template, shapes, regressor, tree = (np.asarray(stored[key], float) for key in _NEEDED)
            if tree[0, 1:JOINT_COUNT].tolist() != list(PARENTS[1:]):
                raise ValueError("its joints are not SMPL's")
            if len(regressor) == _SMPLX_JOINTS:  # the last directions are facial expressions
                shapes = shapes[..., : 300 if shapes.shape[-1] > 300 else 10]
            self._regressor = regressor[:JOINT_COUNT]
            self._rest = self._regressor @ template
            self._shapes = np.tensordot(self._regressor, shapes, axes=1)
        except (KeyError, ValueError, IndexError, TypeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise HisError(
                ErrorCode.BAD_FILE, f"{path} is not an SMPL, SMPL-H or SMPL-X model: {cause}"
            ) from error
        try:
            from smplx import lbs
        except ImportError as error:
            raise HisError(
                ErrorCode.MODEL_UNAVAILABLE, "exact joints need smplx: pip install smplx"
            ) from error
        self._lbs = lbs

    def joints(
        self, transl: ArrayLike, pose: ArrayLike, betas: ArrayLike | None = None
    ) -> Float[np.ndarray, "*time 22 3"]:
        """As `world.smpl.joints_from_smpl`. `betas` is one shape, or one a frame; those the model lacks are dropped."""
        import torch

        transl, pose = np.asarray(transl, float), np.asarray(pose, float)
        if (
            pose.ndim == 0
            or pose.shape[-1] not in POSE_LENGTHS
            or transl.shape != (*pose.shape[:-1], 3)
        ):
            raise HisError(
                ErrorCode.BAD_POSE,
                f"a frame has 66, 72, 156 or 165 pose values and 3 of transl; got {pose.shape} and {transl.shape}",
            )
        rotations = np.array(pose[..., : 3 * JOINT_COUNT]).reshape(-1, 3)
        frames = len(rotations) // JOINT_COUNT
        shape = np.atleast_2d(np.asarray([] if betas is None else betas, float))[
            ..., : self._shapes.shape[-1]
        ]
        if shape.ndim != 2 or len(shape) not in (1, frames):
            raise HisError(
                ErrorCode.BAD_POSE, f"betas of shape {shape.shape} do not fit {frames} frames"
            )
        rest = self._rest + np.einsum("jab,tb->tja", self._shapes[..., : shape.shape[1]], shape)
        matrices = self._lbs.batch_rodrigues(torch.from_numpy(rotations)).view(
            frames, JOINT_COUNT, 3, 3
        )
        rest = np.broadcast_to(rest, (frames, JOINT_COUNT, 3)).copy()
        posed, _ = self._lbs.batch_rigid_transform(
            matrices, torch.from_numpy(rest), torch.tensor(PARENTS)
        )
        return posed.numpy().reshape(*pose.shape[:-1], JOINT_COUNT, 3) + transl[..., None, :]

    def joints_of_mesh(
        self, vertices: Float[np.ndarray, "vertices 3"]
    ) -> Float[np.ndarray, "22 3"]:
        """For a posed mesh of this model."""
        if len(vertices) != self._regressor.shape[1]:
            raise HisError(
                ErrorCode.BAD_FILE,
                f"the mesh has {len(vertices)} vertices, but the body model has {self._regressor.shape[1]}",
            )
        return self._regressor @ vertices
