import numpy as np
import pytest
from homes import AT_THE_FRIDGE_S, SEATED_S, WALKING_S, boxes, held, ids, person, room, situation_at

from his_gpt_core import Motion, open_scene, read_motion
from his_gpt_core.evaluation.path_error import path_errors
from his_gpt_core.situation.contact import PAPER, contacts
from his_gpt_core.situation.situation import Situation
from his_gpt_core.world.skeleton import FEET, KNEES, Joint


def story(motion):
    return [
        (span.activity, span.object_id)
        for span in Situation(room(), motion, None).story
        if span.activity not in ("stand", "reach")
    ]


WALK_THEN_SIT = [("walk", -1), ("walk", -1), ("sit", *ids("sofa"))]


@pytest.mark.parametrize("fps", [5, 10, 30, 120])
def test_postures_hold_at_any_rate_with_jitter_and_hovering_feet(fps):
    motion = person().resampled(fps)
    joints = motion.joints + np.random.default_rng(fps).normal(0, 0.03, motion.joints.shape)
    joints[:, FEET, 2] += 0.2
    assert story(Motion(joints, motion.times)) == WALK_THEN_SIT
    assert set(FEET) & set(
        Situation(room(), Motion(joints, motion.times), None).contacts[ids("floor")[0]]
    )


def test_a_hand_at_an_object_is_a_reach_and_a_hand_up_in_the_air_is_a_wave():
    assert [(span.activity, span.object_id) for span in situation_at(AT_THE_FRIDGE_S).actions] == [
        ("reach", *ids("refrigerator"))
    ]
    motion = held(0, 2)
    motion.joints[:, Joint.LEFT_ELBOW] = motion.joints[:, Joint.LEFT_SHOULDER] + np.array(
        [0, 0.22, -0.1]
    )
    motion.joints[:, Joint.LEFT_WRIST] = motion.joints[:, Joint.LEFT_ELBOW] + np.array(
        [0, 0.03, 0.25]
    )
    assert [span.activity for span in Situation(room(), motion, None).actions] == ["wave"]


def test_hidden_legs_and_a_gap_change_nothing():
    joints = person().joints.copy()
    joints[:, [*KNEES, *FEET]] = np.nan
    joints[180:240] = np.nan
    assert story(Motion(joints, person().times)) == WALK_THEN_SIT


def test_a_jump_of_the_map_is_not_a_walk():
    before, after = (
        held(AT_THE_FRIDGE_S, 3),
        held(AT_THE_FRIDGE_S, 3, start_s=3, shift=(-1.5, 0, 0)),
    )
    motion = Motion(np.concatenate([before.joints, after.joints]), np.r_[before.times, after.times])
    assert [span.activity for span in Situation(room(), motion, None).postures] == ["stand"]


def test_lying_on_the_floor():
    standing = held(0, 3)
    lying = (standing.joints - standing.joints[0, 0] * [1, 1, 0])[..., [2, 1, 0]] * [-1, 1, 1] + [
        4.0,
        2.8,
        0.12,
    ]
    situation = Situation(room(), Motion(lying, standing.times), None)
    assert (situation.posture.activity, situation.support.label) == ("lie", "floor")


def test_the_papers_contact_rule_is_the_nearest_point_within_ten_centimetres():
    joints, sofa = person().joints[-1:], room().by_id[ids("sofa")[0]]
    nearest = np.linalg.norm(joints[0, :, None] - sofa.points, axis=-1).min(axis=1)
    assert (contacts(room(), joints, PAPER)[0, room().objects.index(sofa)] == (nearest < 0.1)).all()
    assert Joint.PELVIS in situation_at(SEATED_S).contacts[sofa.id]
    assert Joint.HEAD not in situation_at(SEATED_S).contacts[sofa.id]


@pytest.mark.parametrize(
    ("places", "expected"),
    [
        (
            [(1.5, 0), (-1.5, 0), (0, 1.5), (0, -1.5)],
            ["facing towards", "facing away", "left", "right"],
        ),
        ([(0, 0.7), (0, -0.7), (0.3, 0), (4, 0)], ["between", "between", "at", "other"]),
        ([(0, 0.6)], ["besides"]),
    ],
)
def test_relations_are_the_persons_own(places, expected):
    scene = boxes(
        ("floor", 3, 6, 3, 4, 0),
        *(("box", 4.6 + x, 4.8 + x, 3.65 + y, 3.85 + y, 0.5) for x, y in places),
    )
    assert list(Situation(scene, held(AT_THE_FRIDGE_S, 1), None).relations.values())[1:] == expected


def test_focus_skips_what_a_wall_hides():
    floor, shelf = ("floor", 3, 8, 3, 4.5, 0), ("shelf", 6.5, 6.7, 3.3, 4.2, 1.8)
    assert Situation(boxes(floor, shelf), held(AT_THE_FRIDGE_S, 1), None).focus.label == "shelf"
    assert (
        Situation(
            boxes(floor, shelf, ("wall", 6, 6.1, 2, 5.5, 2.3)), held(AT_THE_FRIDGE_S, 1), None
        ).focus
        is None
    )


def test_the_forecast_favours_what_the_person_walks_towards():
    forecast = situation_at(WALKING_S).forecast
    assert forecast.goals[0].item.label == "refrigerator"
    assert 0.3 < sum(goal.probability for goal in forecast.goals) <= 1 + 1e-6
    assert forecast.route.points[-1] == pytest.approx([4.8, 3.75], abs=0.3)


def test_real_tracking_gives_three_sits_and_a_forecast_that_beats_constant_velocity(shared):
    folder = shared / "data/scenes/i3db_10"
    scene, motion = open_scene(folder / "scene.ply"), read_motion(folder / "motion.npz")
    seats = [
        span.object_id for span in Situation(scene, motion, None).story if span.activity == "sit"
    ]
    assert [scene.by_id[seat].label for seat in seats] == ["couch"] * 3
    ours, constant = path_errors(scene, motion).mean(axis=(0, 2))
    assert ours < constant
