"""Exact joints from a user's own SMPL, SMPL-H or SMPL-X file, through `smplx`.

The package and the files are licensed for non-commercial research.
"""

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
# SMPL-X files have one of these numbers of shape directions, and then those of facial expressions.
_SMPLX_ALL_SHAPES = 300
_SMPLX_FEW_SHAPES = 10


class BodyModel:
    """Reads the `.npz` or `.pkl` as published. No pickle is executed, so chumpy is not needed."""

    def __init__(self, path: Path | str) -> None:
        path = Path(path)
        is_pickle = path.suffix.lower() == ".pkl"
        stored = read_plain_pickle(path) if is_pickle else read_arrays(path, _NEEDED)
        try:
            template, shapes, regressor, tree = (np.asarray(stored[key], float) for key in _NEEDED)
            if tree[0, 1:JOINT_COUNT].tolist() != list(PARENTS[1:]):
                raise ValueError("its joints are not SMPL's")
            if len(regressor) == _SMPLX_JOINTS:
                has_all = shapes.shape[-1] > _SMPLX_ALL_SHAPES
                shapes = shapes[..., : _SMPLX_ALL_SHAPES if has_all else _SMPLX_FEW_SHAPES]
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
        """As `world.smpl.joints_from_smpl`, for a body of the shape `betas`.

        `betas` is one shape, or one a frame. Values that the model lacks are dropped.
        """
        import torch

        transl = np.asarray(transl, float)
        pose = np.asarray(pose, float)
        is_pose = pose.ndim > 0 and pose.shape[-1] in POSE_LENGTHS
        if not is_pose or transl.shape != (*pose.shape[:-1], 3):
            raise HisError(
                ErrorCode.BAD_POSE,
                "a frame has 66, 72, 156 or 165 pose values and 3 of transl; "
                f"got {pose.shape} and {transl.shape}",
            )
        axis_angles = np.array(pose[..., : 3 * JOINT_COUNT]).reshape(-1, 3)
        frames = len(axis_angles) // JOINT_COUNT
        rest = torch.from_numpy(self._rest_joints(betas, frames))
        rotations = self._lbs.batch_rodrigues(torch.from_numpy(axis_angles))
        rotations = rotations.view(frames, JOINT_COUNT, 3, 3)
        posed, _ = self._lbs.batch_rigid_transform(rotations, rest, torch.tensor(PARENTS))
        return posed.numpy().reshape(*pose.shape[:-1], JOINT_COUNT, 3) + transl[..., None, :]

    def joints_of_mesh(
        self, vertices: Float[np.ndarray, "vertices 3"]
    ) -> Float[np.ndarray, "22 3"]:
        """The joints of a posed mesh of this model."""
        if len(vertices) != self._regressor.shape[1]:
            raise HisError(
                ErrorCode.BAD_FILE,
                f"the mesh has {len(vertices)} vertices, "
                f"but the body model has {self._regressor.shape[1]}",
            )
        return self._regressor @ vertices

    def _rest_joints(self, betas: ArrayLike | None, frames: int) -> Float[np.ndarray, "time 22 3"]:
        shape = np.atleast_2d(np.asarray([] if betas is None else betas, float))
        shape = shape[..., : self._shapes.shape[-1]]
        if shape.ndim != 2 or len(shape) not in (1, frames):
            raise HisError(
                ErrorCode.BAD_POSE, f"betas of shape {shape.shape} do not fit {frames} frames"
            )
        rest = self._rest + np.einsum("jab,tb->tja", self._shapes[..., : shape.shape[1]], shape)
        return np.broadcast_to(rest, (frames, JOINT_COUNT, 3)).copy()
