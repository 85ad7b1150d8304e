from dataclasses import replace

import numpy as np
import pytest
from homes import boxes, rigid

from his_gpt_core import Cloud, ErrorCode, HisError, Scene, SceneObject, areas_of, name_area
from his_gpt_core.formats.stored.saved_map import decode_scene, encode_scene
from his_gpt_core.perception.object_cache import ObjectCache
from his_gpt_core.space.planner import Planner

BED = ("bed", 0.2, 2.2, 0.2, 1.6, 0.5)
STOVE = ("stove", 7.3, 7.9, 0.2, 0.8, 0.9)
FRIDGE = ("fridge", 7.3, 7.9, 1.0, 1.6, 1.8)
SOFA = ("sofa", 0.2, 1.1, 0.5, 2.5, 0.8)
COFFEE_TABLE = ("coffee table", 1.6, 2.1, 1.0, 2.0, 0.4)
WEST, EAST = (3.0, 3.0), (5.0, 1.0)
NOOK = [(0, 2.5), (1.5, 2.5), (1.5, 4), (0, 4)]


def wall(x0, x1, y0, y1):
    return ("wall", x0 - 0.04, x1 + 0.04, y0 - 0.04, y1 + 0.04, 2)


def hall(*rows, length=8, depth=4):
    sides = [wall(0, length, y, y) for y in (0, depth)]
    ends = [wall(x, x, 0, depth) for x in (0, length)]
    return boxes(("floor", 0, length, 0, depth, 0), *sides, *ends, *rows)


def flat(*rows):
    """Two rooms, with a doorway in the wall at x = 4."""
    return hall(wall(4, 4, 0, 2.5), wall(4, 4, 3.4, 4), *rows)


def titles(scene, *places):
    areas = areas_of(scene)
    return [areas.title_of(area_id) for area_id in areas.at(np.array(places))]


def moved(places, T_new_old):
    return np.array(places)[:, :2] @ T_new_old[:2, :2].T + T_new_old[:2, 3]


@pytest.fixture(scope="module")
def home():
    return flat(BED, STOVE, FRIDGE)


@pytest.mark.parametrize("yaw_rad", [0, 0.1, 0.8, 2.5])
def test_rooms_meet_at_the_doorway_however_the_home_is_turned(home, yaw_rad):
    T_new_old = rigid(yaw_rad, (30, -7, 0))
    scene = Scene.from_labelled(home.to_cloud().transformed(T_new_old))
    places = moved([(3.7, 2.95), (4.3, 2.95), (3.8, 0.3), (4.2, 0.3)], T_new_old)
    assert titles(scene, *places) == ["bedroom", "kitchen"] * 2
    assert len(areas_of(scene).areas) == 2


def test_places_on_furniture_and_walls_are_inside_and_others_outside(home):
    assert titles(home, (1, 1, 0.5), (8.2, 2, 1.8)) == ["bedroom", "kitchen"]
    outside = np.array([[[9.5, 2], [-1e30, 0]], [[np.nan, 1], [np.inf, 1]]])
    assert areas_of(home).at(outside).tolist() == [[-1, -1], [-1, -1]]


def test_anchors_are_on_open_floor_that_routes_reach(home):
    areas = areas_of(home)
    planner = Planner(home)
    for area in areas.areas:
        anchor = areas.anchor_of(area.id)
        assert areas.at(anchor) == area.id
        assert planner.floor.sample(planner.floor.clearance_m, anchor) > 1
        assert planner.route(np.array(WEST), anchor) is not None


@pytest.mark.parametrize("beside_fridge", [STOVE, ("counter", *STOVE[1:])])
def test_an_open_plan_room_is_split_by_its_furniture(beside_fridge):
    scene = hall(SOFA, COFFEE_TABLE, beside_fridge, FRIDGE)
    assert titles(scene, (3, 2), (6.5, 2)) == ["living room", "kitchen"]


def test_a_sofa_alone_makes_no_living_room_of_a_kitchen():
    assert titles(hall(SOFA, STOVE, FRIDGE), (3, 2), (6.5, 2)) == ["", "kitchen"]


def test_floor_far_from_the_furniture_has_no_label():
    assert titles(hall(BED, length=12), (3, 2), (10, 2)) == ["bedroom", ""]


def test_a_corridor_is_not_part_of_the_bedroom_that_opens_onto_it():
    scene = hall(wall(0, 1.5, 3, 3), wall(2.4, 8, 3, 3), wall(4, 4, 0, 3), BED, depth=4.1)
    assert titles(scene, (3, 2), (4.5, 3.55)) == ["bedroom", ""]


@pytest.mark.parametrize(
    ("rows", "label"),
    [
        ([], ""),
        ([("fridge", 1, 1.6, 0.2, 0.8, 1.8)], ""),
        ([("sink", 1, 1.6, 0.2, 0.8, 0.9), ("bathtub", 2, 3.7, 0.2, 0.9, 0.5)], "bathroom"),
        ([("desk", 0.2, 1.4, 2.2, 2.9, 0.75)], "study"),
        ([("desk", 0.2, 1.4, 2.2, 2.9, 0.75), BED], "bedroom"),
        ([("sofa", 0.2, 2.2, 2.0, 2.9, 0.8), BED], ""),
    ],
)
def test_a_label_needs_furniture_that_tells(rows, label):
    assert titles(flat(*rows), (2.5, 1.8)) == [label]


def test_a_doubtful_bed_makes_no_bedroom(home):
    doubtful = tuple(replace(item, confidence=0.5) for item in home.objects)
    assert titles(replace(home, objects=doubtful), WEST) == [""]


def test_bare_scenes_give_no_area_or_one():
    assert areas_of(Scene(())).areas == ()
    assert titles(Scene(()), (0, 0)) == [""]
    floor = boxes(("floor", 0, 5, 0, 4, 0))
    strays = Cloud(np.array([[1e5, -1e5, 0.0]]))
    assert len(areas_of(floor).areas) == len(areas_of(replace(floor, clutter=strays)).areas) == 1


def test_words_find_names_first_and_then_kinds_of_room(home):
    def found(scene, words):
        return [area.title for area in areas_of(scene).named(words)]

    assert found(home, "The Kitchenette") == ["kitchen"]
    assert found(home, "bedrooms") == ["bedroom"]
    assert found(home, "lounge") == found(home, "") == []
    office = name_area(home, WEST, "Anna's  office")
    assert found(office, "anna's OFFICE") == found(office, "study") == ["Anna's office"]
    assert found(office, "bedroom") == found(office, "Bob's office") == []


def test_an_area_is_named_by_id_renamed_by_place_and_forgotten(home):
    (kitchen,) = areas_of(home).named("kitchen")
    named = name_area(home, kitchen.id, "galley")
    assert areas_of(named).by_id[kitchen.id] == replace(kitchen, name="galley")
    renamed = name_area(named, EAST, "scullery")
    assert titles(renamed, WEST, EAST, (7, 3)) == ["bedroom", "scullery", "scullery"]
    assert name_area(renamed, kitchen.id, "").area_names == ()


def test_one_name_joins_two_areas_until_it_is_forgotten(home):
    joined = name_area(name_area(home, WEST, "studio"), EAST, "Studio")
    (area,) = areas_of(joined).areas
    assert (area.name, area.label) == ("Studio", "")
    assert titles(name_area(joined, WEST, "flat"), WEST, EAST) == ["flat", "flat"]
    assert titles(name_area(joined, WEST, ""), WEST, EAST) == ["bedroom", "kitchen"]


def test_a_drawn_area_takes_only_what_it_encloses(home):
    drawn = name_area(home, NOOK, "nook")
    assert titles(drawn, (1.3, 3), (1.7, 3)) == ["nook", "bedroom"]
    assert titles(name_area(drawn, WEST, "den"), (1.3, 3), (1.7, 3)) == ["nook", "den"]
    assert titles(name_area(drawn, (1, 3), ""), (1.3, 3)) == ["bedroom"]


def test_a_rough_outline_of_a_room_leaves_no_rim(home):
    drawn = name_area(home, [(0.2, 0.2), (3.8, 0.2), (3.8, 3.8), (0.2, 3.8)], "den")
    assert [area.title for area in areas_of(drawn).areas] == ["den", "kitchen"]
    assert titles(drawn, (-0.2, 2)) == ["den"]


def test_two_names_both_outlast_the_wall_between_them(home):
    named = name_area(name_area(home, WEST, "den"), EAST, "galley")
    knocked_through = replace(hall(), area_names=named.area_names)
    assert titles(knocked_through, (1, 2), (7, 2)) == ["den", "galley"]


@pytest.mark.parametrize(
    ("where", "name", "cause"),
    [
        (7, "den", r"no area 7; the ids are \[0, 1\]"),
        ((50, 50), "den", r"no area at \(50, 50\)"),
        ((np.nan, 1), "den", "finite"),
        ("kitchen", "den", "give an area's id"),
        ([], "den", "give an area's id"),
        ([WEST, EAST], "den", "at least 3 corners"),
        ([(1, 1), (2, 1), (3, 1)], "den", "enclose none"),
        (NOOK, " ", "needs a name"),
        (NOOK * 26, "den", "at most 100 corners"),
        (WEST, "x" * 101, "at most 100 characters"),
    ],
)
def test_a_bad_correction_is_refused(home, where, name, cause):
    with pytest.raises(HisError, match=cause):
        name_area(home, where, name)


def test_a_map_that_is_full_of_names_refuses_another(home):
    full = replace(home, area_names=name_area(home, WEST, "den").area_names * 100)
    with pytest.raises(HisError, match="at most 100 named places"):
        name_area(full, EAST, "galley")


@pytest.mark.parametrize("sends_new_map", [False, True])
def test_the_live_map_keeps_corrections_through_a_shift_and_a_restart(home, sends_new_map):
    cache = ObjectCache()
    with pytest.raises(HisError) as refusal:
        cache.name_area(WEST, "den")
    assert refusal.value.code == ErrorCode.NO_SCENE
    cache.restore(home)
    cache.name_area(WEST, "den")
    cache.name_area(NOOK, "nook")

    T_new_old = rigid(0.7, (5, -3, 0))
    cache.shift(T_new_old)
    if sends_new_map:
        cache.integrate(flat(STOVE).to_cloud().transformed(T_new_old), time_s=1.0)
    restarted = ObjectCache()
    restarted.restore(decode_scene(encode_scene(cache.refresh())))
    places = moved([WEST, (1, 3), (6, 1)], T_new_old)
    assert titles(restarted.refresh(), *places) == ["den", "nook", "kitchen"]
    restarted.clear()
    assert restarted.refresh().area_names == ()


@pytest.mark.parametrize("stray", [(500, 1, 1), (-500, -500, 1), (1, 1e9, 1)])
def test_stray_points_leave_the_rooms_as_they_are(home, stray):
    objects = [
        replace(item, points=np.vstack([item.points, stray]), colours=None) for item in home.objects
    ]
    far_off = SceneObject(99, "toilet", np.array([stray], float))
    scene = replace(home, objects=(*objects, far_off))
    assert titles(scene, WEST, EAST) == titles(home, WEST, EAST)
