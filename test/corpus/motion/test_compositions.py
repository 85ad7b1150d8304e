from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion_fixtures import body, small_library

from his_gpt_core.corpus.motion import gestures
from his_gpt_core.corpus.motion.augmentation import TrackerFaults, bone_lengths, mirrored, varied
from his_gpt_core.corpus.motion.bank import MotionBank
from his_gpt_core.corpus.motion.compositions import composed
from his_gpt_core.corpus.motion.editing import backwards
from his_gpt_core.corpus.motion.hard_negatives import hard_negative
from his_gpt_core.corpus.motion.kinematics import ARMS, with_limb_at
from his_gpt_core.corpus.motion.postures import held
from his_gpt_core.world.activities import Span
from his_gpt_core.world.skeleton import FEET, WRISTS, Joint, facing

CLIPS = small_library()
BANK = MotionBank(CLIPS)
SEEDS = st.integers(0, 10**6).map(np.random.default_rng)


@given(SEEDS)
def test_a_limb_gets_as_near_as_its_bones_allow(rng):
    joints = body(seconds=0.1)
    shoulder, _, wrist = ARMS[0]
    target = joints[:, shoulder] + rng.normal(0, 0.3, 3)
    moved = with_limb_at(joints, ARMS[0], target, np.zeros(3))
    np.testing.assert_allclose(bone_lengths(moved), bone_lengths(joints), atol=1e-6)
    too_far_m = (
        np.linalg.norm(target[0] - joints[0, shoulder])
        - bone_lengths(joints)[list(ARMS[0][1:])].sum()
    )
    assert np.linalg.norm(moved[0, wrist] - target[0]) == pytest.approx(max(too_far_m, 0), abs=0.04)


def test_a_gesture_recorded_standing_keeps_its_hand_at_the_head_when_seated():
    rng = np.random.default_rng(0)
    standing = gestures.phoning(CLIPS[0], rng)
    bank = MotionBank([*CLIPS, replace(standing, spans=(Span("drink", 0.5, 2.5),))])
    seated = gestures.borrowed(held("sit", 3, bank, rng), "drink", bank, rng)
    pose = seated.joints[len(seated) // 2]
    assert {span.activity for span in seated.spans} == {"sit", "drink"}
    assert np.linalg.norm(pose[WRISTS] - pose[Joint.HEAD], axis=1).min() < 0.2
    assert pose[Joint.PELVIS, 2] < 0.65


def test_standing_up_backwards_is_sitting_down():
    rising = backwards(CLIPS[2].cut(4, 6))
    assert set(rising.spans) == {Span("sit down", 0, 1), Span("sit", 1, 2)}


def test_a_mirrored_walker_still_faces_forwards():
    assert facing(mirrored(CLIPS[1]).joints)[:, 0].min() > 0.99


@given(SEEDS)
def test_varied_people_keep_their_feet_on_the_floor_and_their_labels_in_time(rng):
    clip = varied(CLIPS[1], rng)
    assert np.abs(clip.joints[:, FEET, 2].min(axis=1)).max() < 0.1
    assert clip.spans[0].end_s == pytest.approx(clip.seconds, abs=0.04)


@given(SEEDS, st.sampled_from([composed, hard_negative]))
def test_compositions_are_whole_labelled_bodies(rng, compose):
    clip = compose(BANK, rng)
    assert np.isfinite(clip.joints).all()
    assert all(0 <= span.start_s < span.end_s <= clip.seconds + 1e-6 for span in clip.spans)
    assert bone_lengths(clip.joints).sum() == pytest.approx(
        bone_lengths(CLIPS[0].joints).sum(), rel=0.08
    )


def test_a_tracker_has_its_rate_and_jitter():
    joints = body(seconds=10, speed=0)
    motion = TrackerFaults(fps=5, jitter_m=0.03).track(joints, np.random.default_rng(0))
    np.testing.assert_allclose(np.diff(motion.times), 0.2)
    assert (motion.joints - joints[0]).std() == pytest.approx(0.03, rel=0.15)
