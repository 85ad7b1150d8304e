from dataclasses import replace

import numpy as np
import pytest
from vision.film_sets import (
    FPS,
    MIDDLE,
    acted,
    aimed,
    body,
    camera,
    filmed,
    in_studio,
    motions_in,
    seen,
    story,
    studio,
    walked,
)

from his_gpt_core import Agent, AgentConfig, Motion
from his_gpt_core.corpus.furniture.shape import box
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.rgbd import Pinhole
from his_gpt_core.world.skeleton import ANKLES, KNEES, SHOULDERS, Joint

GREY = (120, 110, 100)
slow = pytest.mark.slow


def standing():
    return walked((3.4, 2.2), (3.5, 4))[:1]


def errors_m(view, film_set, true):
    (joints,) = view.people.values()
    return np.linalg.norm(in_studio(view, film_set, joints) - true, axis=1)


@pytest.mark.parametrize("size", [(320, 240), pytest.param((1280, 720), marks=slow)])
def test_a_still_gives_the_joints(size):
    film_set = studio(aimed(target=(3.4, 1.5, 0.9)), size=size)
    (view,) = seen(filmed(film_set, standing()))
    errors = errors_m(view, film_set, standing()[0])
    assert np.isfinite(errors).sum() >= 20
    assert np.nanmean(errors) < 0.07


def test_legs_behind_a_counter_are_hidden_and_not_guessed():
    film_set = studio(extras=[box((1.5, 0.3, 0.75), (3.4, 2.8, 0), GREY)])
    (view,) = seen(filmed(film_set, standing()))
    errors = errors_m(view, film_set, standing()[0])
    assert np.isnan(errors[[*KNEES, *ANKLES]]).all()
    assert errors[SHOULDERS].max() < 0.1


def test_someone_who_is_lying_already_is_found():
    (view,) = seen(filmed(studio(), acted("falls sideways", 90)[-1:]))
    (joints,) = view.people.values()
    assert np.nanmax(joints[:, 2]) < 0.5


def test_a_life_size_picture_is_nobody():
    screen = box((1.6, 0.02, 2.2), (3.4, 2.2, 0), GREY)
    (frame,) = filmed(studio(), standing())
    assert len(camera().see(frame).people) == 1
    flat = studio(extras=[screen]).film([], 0).frame.depth_m
    assert camera().see(replace(frame, depth_m=flat)).people == {}


@slow
@pytest.mark.parametrize("heading_deg", [0, 265], ids=["across", "away from the camera"])
def test_a_fall_is_followed_to_its_end_by_depth_alone(heading_deg):
    film_set = studio()
    true = acted("falls forwards", heading_deg)
    views = seen(filmed(film_set, true), dark_from_s=0.5)
    (motion,) = motions_in(views).values()
    assert "fall" in story(motion)
    assert story(motion)[-1] == "lie"
    errors = errors_m(views[-1], film_set, true[-1])
    assert errors[Joint.PELVIS] < 0.35
    assert np.isnan(errors[ANKLES]).all()


@slow
def test_someone_on_the_floor_is_kept_for_as_long_as_they_lie_there():
    film_set = studio()
    frames = filmed(film_set, acted("falls sideways", 90, seconds=2))
    frames += [replace(frames[-1], time_s=2 + 0.8 * step) for step in range(1, 16)]
    cat = studio(extras=[box((0.45, 0.2, 0.3), MIDDLE, GREY)])
    frames += [film_set.film([], 14.2).frame, cat.film([], 15).frame, cat.film([], 15.2).frame]
    views = seen(frames, dark_from_s=0.5)
    assert [list(view.people) for view in views[-5:]] == [["1"], ["1"], [], [], []]


@slow
@pytest.mark.parametrize("dark_from_s", [np.inf, 0.5])
def test_dropping_onto_a_bed_is_no_fall(dark_from_s):
    true = acted("drops onto a bed", 0, seconds=2.4)
    bed = box((1.7, 1.0, 0.48), (true[-1, 0, 0] - 0.1, MIDDLE[1], 0), GREY)
    frames = filmed(studio(aimed((3.6, 4.7, 1.6)), extras=[bed]), true)
    (motion,) = motions_in(seen(frames, dark_from_s)).values()
    assert "fall" not in story(motion)
    assert story(motion)[-1] == "lie"


@slow
def test_lying_down_in_the_dark_is_no_fall():
    frames = filmed(studio(), acted("lies down", 10, seconds=4.4))
    (motion,) = motions_in(seen(frames, dark_from_s=0.5)).values()
    assert "fall" not in story(motion)
    assert story(motion)[-1] == "lie"


@slow
@pytest.mark.parametrize("dark_from_s", [np.inf, 0.5])
def test_legs_under_a_shelf_are_no_fall(dark_from_s):
    shelf = box((1.8, 0.4, 1.4), (2.7, 3.0, 0.6), GREY)
    frames = filmed(studio(extras=[shelf]), walked((4.4, 2.3), (2.6, 2.3)))
    (motion,) = motions_in(seen(frames, dark_from_s)).values()
    assert set(story(motion)) <= {"stand", "walk"}


@slow
def test_a_bag_that_is_dragged_to_the_door_is_not_whoever_left():
    frames = []
    for index, joints in enumerate(walked((4.0, 2.6), (5.7, 3.0), seconds=2)):
        bag = box((0.5, 0.3, 0.35), (min(joints[0, 0] - 0.5, 4.7), 2.9, 0), GREY)
        frames.append(studio(extras=[bag]).film([(body(), joints)], index / FPS).frame)
    views = seen(frames)
    (motion,) = motions_in(views).values()
    assert set(story(motion)) <= {"stand", "walk"}
    assert views[-1].people == {}


@slow
def test_two_people_who_cross_keep_their_ids():
    film_set = studio()
    walks = [walked((4.3, 2.3), (2.6, 2.3)), walked((2.6, 1.6), (4.4, 1.6))]
    views = seen(filmed(film_set, *walks))
    motions = motions_in(views)
    assert len(motions) == len(views[-1].people) == 2
    for motion in motions.values():
        lanes_m = in_studio(views[0], film_set, motion.joints[:, Joint.NECK])[:, 1]
        assert np.ptp(lanes_m) < 0.4


@slow
def test_a_newcomer_who_hides_someone_lying_does_not_become_them():
    fall = acted("falls sideways", 80, seconds=2)
    lying = np.concatenate([fall, fall[-1:].repeat(14, axis=0)])
    passing = walked((5.6, 3.0), (2.2, 3.0), seconds=3.2)
    passing = np.concatenate([passing[:1].repeat(6, axis=0), passing])
    motions = motions_in(seen(filmed(studio(), lying, passing)))
    assert sorted(motions) == ["1", "2"]
    assert story(motions["1"])[-2:] == ["fall", "lie"]
    assert motions["1"].end_s == (len(lying) - 1) / FPS


@slow
def test_a_moving_camera_keeps_someone_who_fell_in_the_dark():
    true = acted("falls sideways", 90)
    frames = []
    for index, joints in enumerate(true):
        pose = aimed((3.9 - 0.04 * index, 4.7, 1.1), (3.3 + 0.02 * index, 1.5, 0.7))
        frame = studio(pose).film([(body(), joints)], index / FPS).frame
        frames.append(replace(frame, T_world_camera=pose))
    (motion,) = motions_in(seen(frames, dark_from_s=0.5, is_world_level=True)).values()
    assert story(motion)[-2:] == ["fall", "lie"]
    assert np.linalg.norm(motion.joints[-1, 0] - true[-1, 0]) < 0.35


@slow
@pytest.mark.parametrize("dark_from_s", [np.inf, 0.5])
def test_the_cloud_has_the_room_and_nothing_of_the_person(dark_from_s):
    film_set = studio()
    frames = filmed(film_set, acted("falls sideways", 90, seconds=2))
    for view in seen(frames, dark_from_s):
        cloud = view.cloud()
        points = in_studio(view, film_set, cloud.points)
        is_in_the_open = (np.abs(points - MIDDLE)[:, :2] < (1.0, 0.8)).all(axis=1)
        assert np.count_nonzero(is_in_the_open & (points[:, 2] > 0.1)) < 10
        assert len(cloud.colours) > 30_000


def test_a_camera_that_changes_its_mode_is_followed():
    watching = camera()
    for time_s, size in enumerate([(320, 240), (424, 240)]):
        (frame,) = filmed(studio(size=size), standing())
        assert len(watching.see(replace(frame, time_s=time_s / 10)).people) == 1


def test_a_recording_that_starts_again_is_searched_afresh():
    (frame,) = filmed(studio(), standing())
    watching = camera()
    assert watching.see(replace(studio().film([], 0).frame, time_s=50)).people == {}
    assert len(watching.see(frame).people) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"depth_m": np.ones((120, 160))}, "registered"),
        ({"colour": np.ones((240, 320, 3))}, "8-bit"),
        ({"pinhole": Pinhole(0, 0, 0, 0)}, "focal"),
        ({"T_world_camera": np.full((4, 4), np.nan)}, "finite"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(change, cause):
    with pytest.raises(HisError, match=cause):
        camera().see(replace(studio().film([], 0).frame, **change))


@pytest.mark.parametrize("depth_m", [np.nan, 0.0, np.inf])
def test_a_frame_with_no_depth_loses_nobody(depth_m):
    frames = filmed(studio(), standing().repeat(3, axis=0))
    frames[1] = replace(frames[1], depth_m=np.full_like(frames[1].depth_m, depth_m))
    views = seen(frames)
    assert [list(view.people) for view in views] == [["1"], [], ["1"]]
    assert len(views[1].cloud()) == 0


@pytest.mark.parametrize("start_s", [0, 1_780_315_200])
def test_a_newcomer_after_a_restart_does_not_get_a_known_name(start_s):
    pose = standing()[0]
    (frame,) = filmed(studio(), [pose])
    agent = Agent(AgentConfig(mode="facts"))

    def visit(time_s):
        (view,) = seen([replace(frame, time_s=time_s)])
        (person_id,) = view.people
        agent.observe_motion(Motion.at_rate(np.tile(pose, (10, 1, 1)), 5, time_s), person_id)
        return person_id

    agent.name_person(visit(start_s), "Anna")
    newcomer = visit(start_s + 60)
    answer = agent.query("who()")
    assert answer.value == [newcomer]
    assert "Anna" not in answer.text
