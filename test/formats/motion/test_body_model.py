import pickle

import numpy as np
import pytest
import torch
from motion_fixtures import body_model_arrays, smpl_parameters
from scipy import sparse

from his_gpt_core.formats.motion.body_model import BodyModel
from his_gpt_core.formats.motion.motion_file import read_motion
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.smpl import joints_from_smpl

smplx = pytest.importorskip("smplx")
RNG = np.random.default_rng(0)
TRANSL, POSE, BETAS = RNG.normal(size=(5, 3)), RNG.normal(0, 0.7, (5, 72)), RNG.normal(size=(5, 10))


@pytest.fixture
def model_file(tmp_path):
    np.savez(tmp_path / "model.npz", **body_model_arrays())
    return tmp_path / "model.npz"


@pytest.mark.parametrize("kind", ["smpl", "smplh", "smplx"])
def test_the_licence_free_joints_agree_with_smplx_on_the_average_body(tmp_path, kind):
    np.savez(tmp_path / "model.npz", **body_model_arrays(kind), joint2num=np.array({}))
    exact = BodyModel(tmp_path / "model.npz").joints(TRANSL, POSE)
    np.testing.assert_allclose(exact, joints_from_smpl(TRANSL, POSE, kind), atol=1e-6)


def test_a_pickled_model_agrees_with_smplx_s_own_forward_pass_for_any_shape(tmp_path):
    arrays = body_model_arrays()
    (tmp_path / "model.pkl").write_bytes(
        pickle.dumps(arrays | {"J_regressor": sparse.csc_matrix(arrays["J_regressor"])}, 2)
    )
    reference = smplx.SMPL("", data_struct=smplx.utils.Struct(**arrays), dtype=torch.float64)
    reference.vertex_joint_selector.extra_joints_idxs.zero_()
    betas, body_pose, orient, transl = map(
        torch.from_numpy, (BETAS, POSE[:, 3:], POSE[:, :3], TRANSL)
    )
    expected = reference(betas, body_pose, orient, transl).joints[:, :22].detach()
    np.testing.assert_allclose(
        BodyModel(tmp_path / "model.pkl").joints(TRANSL, POSE, BETAS), expected, atol=1e-5
    )


def test_a_motion_file_s_betas_size_the_body(tmp_path, model_file):
    transl, pose = smpl_parameters()
    np.savez(tmp_path / "motion.npz", trans=transl, poses=pose, fps=30, betas=np.eye(16)[0])
    exact, average = (
        read_motion(tmp_path / "motion.npz", body_model_path=path).joints
        for path in (model_file, None)
    )
    np.testing.assert_allclose(
        exact - transl[:, None], 1.1 * (average - transl[:, None]), atol=1e-6
    )


def test_one_frame_with_no_betas(model_file):
    np.testing.assert_allclose(
        BodyModel(model_file).joints(TRANSL[0], POSE[0], []),
        joints_from_smpl(TRANSL[0], POSE[0]),
        atol=1e-6,
    )


def test_other_files_and_poses_are_refused(tmp_path, model_file):
    with pytest.raises(HisError, match="66, 72"):
        BodyModel(model_file).joints(TRANSL, POSE[:, :63])
    np.savez(tmp_path / "other.npz", poses=POSE)
    with pytest.raises(HisError, match="lacks 'v_template'"):
        BodyModel(tmp_path / "other.npz")
