import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from his_gpt_core import HisError, Motion, joints_from_smpl
from his_gpt_core.world.kinds import is_a, kind_of
from his_gpt_core.world.skeleton import PARENTS, Joint, facing, to_person_frame
from his_gpt_core.world.smpl import rest_offsets


@pytest.mark.parametrize("length", [66, 72, 156, 165])
def test_joints_agree_with_a_chain_of_scipy_rotations(length):
    rng = np.random.default_rng(length)
    pose, transl, offsets = rng.normal(0, 0.6, length), rng.normal(size=3), rest_offsets("smplx")
    turns, joints = [Rotation.from_rotvec(pose[:3])], [transl + offsets[0]]
    for joint in range(1, 22):
        joints.append(joints[PARENTS[joint]] + turns[PARENTS[joint]].apply(offsets[joint]))
        turns.append(turns[PARENTS[joint]] * Rotation.from_rotvec(pose[3 * joint : 3 * joint + 3]))
    assert joints_from_smpl(transl, pose, "smplx") == pytest.approx(np.array(joints))


def test_a_pose_of_another_length_is_refused_with_the_valid_ones():
    with pytest.raises(HisError, match="66, 72, 156 or 165"):
        joints_from_smpl(np.zeros(3), np.zeros(69))


def test_the_left_hand_is_on_the_left_of_where_the_body_faces():
    joints = joints_from_smpl(np.zeros(3), np.zeros(66))[:, [2, 0, 1]]
    assert facing(joints) == pytest.approx([1, 0])
    assert to_person_frame(joints[Joint.LEFT_WRIST], joints[0], facing(joints))[1] > 0.5


def test_resampling_bridges_a_short_gap_and_leaves_a_long_one_hidden():
    times = np.array([0.0, 0.2, 0.4, 3.0, 3.2])
    even = Motion(np.tile(times[:, None, None], (1, 22, 3)), times).resampled(10)
    assert even.joints[:5, 0, 0] == pytest.approx([0, 0.1, 0.2, 0.3, 0.4])
    assert np.isnan(even.joints[5:30]).all()
    assert even.end_s == 3.2


def test_kinds_cover_synonyms_plurals_and_wider_words():
    assert [kind_of(label) for label in ("leather couch", "bookshelves", "desk lamp", "harp")] == [
        "sofa",
        "bookcase",
        "lamp",
        "harp",
    ]
    assert is_a("desk", "table")
    assert not is_a("table", "desk")
