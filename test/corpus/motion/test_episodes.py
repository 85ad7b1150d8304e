"""Generated people are checked against the room's points, not against what the generator meant."""

import numpy as np
import pytest
from motion_fixtures import small_library
from scipy.spatial import KDTree

from his_gpt_core.corpus.motion.bank import MotionBank
from his_gpt_core.corpus.motion.episodes import perform, with_chairs_drawn_out
from his_gpt_core.corpus.rooms.generator import generate_room
from his_gpt_core.corpus.store import Episode
from his_gpt_core.formats.motion.library import FPS, read_library
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import NO_OBJECT
from his_gpt_core.world.skeleton import WRISTS, Joint


@pytest.fixture(scope="module", params=["made", pytest.param("real", marks=pytest.mark.slow)])
def bank(request):
    if request.param == "made":
        return MotionBank(small_library())
    clips = read_library(request.getfixturevalue("shared") / "data/motion", ["train"])
    return MotionBank([clip for clip in clips if not clip.is_share_alike])


@pytest.fixture(scope="module")
def room_and_scene():
    room = with_chairs_drawn_out(
        generate_room(1, "bedroom", catalogue=False), np.random.default_rng(0)
    )
    return room, room.scan(0, "model")


@pytest.fixture(scope="module")
def episodes(bank, room_and_scene):
    room, scene = room_and_scene
    made = [perform(room, scene, bank, np.random.default_rng(seed), "") for seed in range(14)]
    return [
        Episode.split_at(
            scene, Motion.at_rate(one.clip.joints, FPS), list(one.clip.spans), one.now_s
        )
        for one in made
    ]


def doing(episodes, activity):
    found = [
        (
            episode.whole.between(span.start_s, span.end_s).joints,
            episode.scene.by_id[span.object_id],
        )
        for episode in episodes
        for span in episode.whole_spans
        if span.activity == activity and span.object_id != NO_OBJECT and span.start_s > 0
    ]
    assert found
    return found


@pytest.mark.parametrize("activity", ["sit", "lie"])
def test_people_rest_on_the_furniture(episodes, activity):
    for joints, item in doing(episodes, activity):
        pelvis, neck = joints[len(joints) // 2, [Joint.PELVIS, Joint.NECK]]
        beneath = item.points[np.linalg.norm(item.points[:, :2] - pelvis[:2], axis=1) < 0.06, 2]
        assert 0.0 < pelvis[2] - beneath.max() < 0.22
        assert (neck[2] - pelvis[2] < 0.25) == (activity == "lie")


def test_a_reaching_hand_gets_to_its_object(episodes):
    gaps = [
        KDTree(item.points).query(joints[:, WRISTS])[0].min()
        for joints, item in doing(episodes, "reach")
    ]
    assert np.median(gaps) < 0.1
    assert max(gaps) < 0.25


def test_walks_keep_clear_of_things_and_end_at_their_goal(episodes):
    points = np.concatenate([item.points for item in episodes[0].scene.objects])
    obstacles = KDTree(points[(points[:, 2] > 0.15) & (points[:, 2] < 1.4), :2])
    for joints, goal in doing(episodes, "walk"):
        assert obstacles.query(joints[:, Joint.PELVIS, :2])[0].min() > 0.08
        assert KDTree(goal.points[:, :2]).query(joints[-1, Joint.PELVIS, :2])[0] < 1.2


def test_the_joins_do_not_jump(episodes):
    for episode in episodes:
        assert (
            np.linalg.norm(np.diff(episode.whole.joints[:, Joint.PELVIS], axis=0), axis=1).max()
            * FPS
            < 4.5
        )


def test_on_the_way_the_goal_is_where_the_walk_leads(episodes):
    for episode in episodes:
        assert episode.future.start_s == pytest.approx(episode.motion.end_s + 1 / FPS)
        for walk in (
            span
            for span in episode.whole_spans
            if span.activity == "walk" and span.object_id != NO_OBJECT
        ):
            halfway = episode.at((walk.start_s + walk.end_s) / 2)
            assert halfway.goal_id == walk.object_id
            assert max(span.end_s for span in halfway.spans) == pytest.approx(halfway.motion.end_s)
