import numpy as np
from scipy.spatial import KDTree

from his_gpt_core.corpus.demo import demo_motion, demo_scene
from his_gpt_core.corpus.demo_camera import camera_pose, demo_view
from his_gpt_core.situation.situation import Situation


def test_the_person_walks_and_ends_on_the_sofa():
    situation = Situation(demo_scene(), demo_motion(), recogniser=None)
    assert "walk" in [span.activity for span in situation.postures]
    assert (situation.posture.activity, situation.support.label) == ("sit", "sofa")


def test_the_person_walks_through_no_furniture():
    furniture = np.concatenate([item.points[:, :2] for item in demo_scene().things])
    assert (
        KDTree(furniture).query(demo_motion().between(None, 10.0).joints[:, 0, :2])[0].min() > 0.15
    )


def test_the_camera_sees_the_rooms_own_surfaces():
    T_room_camera = camera_pose((3.4, 2.6, 1.3), -2.2)
    seen = demo_view(T_room_camera, 80, 60).transformed(T_room_camera).points
    seen = seen[np.isfinite(seen).all(axis=1)]
    assert len(seen) > 4000
    assert KDTree(demo_scene().to_cloud().points).query(seen)[0].max() < 0.04
