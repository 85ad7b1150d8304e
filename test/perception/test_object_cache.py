"""A depth camera drives around a generated room, and the cache must keep up with what happens."""

import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from his_gpt_core.corpus.furniture.kinds import make_shape
from his_gpt_core.corpus.rooms.depth_camera import DepthCamera, look_at
from his_gpt_core.corpus.rooms.generator import generate_room
from his_gpt_core.corpus.rooms.piece import Piece
from his_gpt_core.formats.stored.saved_map import decode_scene, encode_scene
from his_gpt_core.perception.object_cache import Detection, ObjectCache, ObjectCacheConfig
from his_gpt_core.perception.segmentation import instances as segmentation
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.grid import FREE, FloorGrid
from his_gpt_core.world.kinds import family_of
from his_gpt_core.world.scene import Scene
from his_gpt_core.world.smpl import joints_from_smpl

pytest.importorskip("open3d")

SOFA, TABLE, CHAIR = 2, 3, 4
CAMERA = DepthCamera(200, 150, horizontal_fov_deg=85)
NEW_PLACE = np.array([3.9, 1.3, 0])


@pytest.fixture(scope="module")
def room():
    shell, rng = generate_room(12, "living room", catalogue=False), np.random.default_rng(2)
    layout = [
        ("sofa", (2.6, 4.0), -np.pi / 2),
        ("dining table", (1.5, 1.5), np.pi / 2),
        ("chair", (1.5, 2.3), -np.pi / 2),
    ]
    pieces = (
        Piece(key, kind, make_shape(kind, rng, False), np.array([*place, 0]), yaw)
        for key, (kind, place, yaw) in enumerate(layout, SOFA)
    )
    return replace(shell, furniture=tuple(pieces))


class Robot:
    def __init__(self, cache=None):
        self.cache, self.time_s, self.T_fixed_room = cache or ObjectCache(), 0.0, np.eye(4)

    def look(self, room, eye, target, frames=1, people=(), tracked=True):
        pose = look_at([*eye, 1.3], [*target[:2], 0.5])
        for _ in range(frames):
            self.time_s += 0.2
            cloud = CAMERA.capture(
                room.surfaces, pose, people, seed=int(10 * self.time_s)
            ).transformed(self.T_fixed_room @ pose)
            self.cache.integrate(
                cloud, self.time_s, self.T_fixed_room @ pose, people if tracked else ()
            )

    def tour(self, room, frames=1, walker=False):
        for stop, eye in enumerate([(3.2, 2.6), (0.5, 3.0), (3.0, 0.6), (4.6, 2.9)]):
            for step, target in enumerate([(1.5, 1.7), (2.6, 4.0), NEW_PLACE]):
                people = [person(2.8 + 0.1 * step + 0.3 * stop, 2.0)] if walker else []
                self.look(room, eye, target, frames, people)


def person(x, y):
    return joints_from_smpl(np.array([x, y, 1.15]), np.r_[np.pi / 2, np.zeros(65)])


def found_at(scene, piece):
    """The object that covers most of a piece of furniture."""

    def cover(item):
        inside = (
            np.abs((item.points - piece.position) @ piece.rotation)[:, :2] < piece.size[:2] / 2
        ).all(axis=1)
        return inside.mean() * inside.sum()

    return max(scene.things, key=cover)


def ghosts(scene, room):
    """How many of the map's points are nowhere near a real surface."""
    truth = KDTree(room.surfaces.sample(0.04, np.random.default_rng(0)).points)
    return int((truth.query(scene.to_cloud().points, distance_upper_bound=0.15)[0] > 0.15).sum())


@pytest.fixture(scope="module")
def mapped(room):
    robot = Robot()
    robot.tour(room, walker=True)
    return robot.cache.refresh()


@pytest.fixture
def robot(mapped):
    """A robot that has been restarted from its saved map."""
    robot = Robot()
    robot.cache.restore(decode_scene(encode_scene(mapped)))
    assert list(robot.cache.refresh().by_id) == list(mapped.by_id)
    return robot


def test_the_furniture_is_found_and_the_walker_leaves_no_trail(room, mapped):
    assert [family_of(found_at(mapped, piece).label) for piece in room.furniture] == [
        "sofa",
        "table",
        "chair",
    ]
    assert ghosts(mapped, room) == 0
    assert mapped.floor_z == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("new_place_first", [True, False])
@pytest.mark.slow
def test_a_moved_chair_keeps_its_id_and_name(room, mapped, robot, new_place_first):
    ids = [found_at(mapped, piece).id for piece in room.furniture]
    robot.cache.rename(ids[-1], "Grandma's chair")
    after = room.with_moved(CHAIR, NEW_PLACE, yaw=2.0)
    for target in [NEW_PLACE, room.by_id[CHAIR].position][:: 1 if new_place_first else -1]:
        for eye in [(2.8, 2.6), (2.7, 1.0)]:
            robot.look(after, eye, target, frames=3)
        robot.cache.refresh()
    scene = robot.cache.scene
    assert [found_at(scene, piece).id for piece in after.furniture] == ids
    assert scene.by_id[ids[-1]].name == "Grandma's chair"
    assert sum(family_of(item.label) == "chair" for item in scene.things) == 1
    assert ghosts(scene, after) < 5


def test_a_removed_chair_is_kept_until_its_place_is_seen_empty(room, mapped, robot):
    chair, after = found_at(mapped, room.by_id[CHAIR]), room.without(CHAIR)
    robot.look(after, (3.0, 2.6), (5, 2.6), frames=3)
    robot.cache.refresh()
    assert chair.id in robot.cache.scene.by_id
    robot.look(after, (3.0, 2.9), chair.centre, frames=3)
    assert chair.id not in robot.cache.refresh().by_id
    assert ghosts(robot.cache.scene, after) < 5


def test_an_occupied_chair_survives(room, mapped, robot):
    pose = np.zeros((22, 3))
    pose[[0, 1, 2, 4, 5], 0] = np.pi / 2 * np.array([1, -1, -1, 1, 1])
    sitter = joints_from_smpl(np.zeros(3), pose.ravel())
    sitter += room.by_id[CHAIR].seats[0].position + np.array([0, 0, 0.12]) - sitter[0]
    chair = found_at(mapped, room.by_id[CHAIR])
    robot.look(room, (3.0, 2.6), chair.centre, frames=5, people=[sitter])
    robot.cache.refresh()
    assert len(robot.cache.scene.by_id[chair.id].points) > 0.8 * len(chair.points)
    assert ghosts(robot.cache.scene, room) == 0


def test_a_person_seen_before_the_tracker_found_them_is_taken_back(room, robot):
    for tracked in (False, True):
        robot.look(room, (3.0, 0.6), (3.2, 2.5), people=[person(3.2, 2.5)], tracked=tracked)
    robot.cache.refresh()
    assert ghosts(robot.cache.scene, room) == 0


def test_only_what_changed_is_segmented_again(room, mapped, robot, monkeypatch):
    sizes, segment = [], segmentation.segment
    monkeypatch.setattr(
        segmentation,
        "segment",
        lambda cloud, names: sizes.append(len(cloud)) or segment(cloud, names),
    )
    robot.cache.integrate(mapped.to_cloud().without_labels(), 0.0)
    assert robot.cache.refresh() is None and not sizes
    box = np.random.default_rng(0).uniform((4.2, 0.6, 0), (4.5, 0.9, 0.3), (3000, 3))
    sofa = found_at(robot.cache.scene, room.by_id[SOFA])
    robot.cache.integrate(Cloud(box), 1.0)
    assert robot.cache.refresh().by_id[sofa.id] is sofa
    assert 0 < sizes[0] < 0.5 * robot.cache.voxel_count


def test_a_loop_closure_doubles_nothing(room, mapped, robot):
    robot.T_fixed_room[:3] = np.c_[Rotation.from_euler("z", 0.1).as_matrix(), [0.6, -0.4, 0]]
    robot.cache.shift(robot.T_fixed_room)
    robot.tour(room)
    scene = robot.cache.refresh()
    scene = Scene.from_labelled(scene.to_cloud().transformed(np.linalg.inv(robot.T_fixed_room)))
    assert [found_at(scene, piece).id for piece in room.furniture] == [
        found_at(mapped, p).id for p in room.furniture
    ]
    assert ghosts(scene, room) == 0


def test_a_detectors_name_wins_and_stays(room, mapped, robot):
    chair, T_fixed_box = found_at(mapped, room.by_id[CHAIR]), np.eye(4)
    T_fixed_box[:3, 3] = chair.bounds.mean(axis=0)
    robot.cache.set_detections(
        [Detection("Rocking_Chair", T_fixed_box, np.ptp(chair.bounds, axis=0), 0.9)]
    )
    assert robot.cache.refresh().by_id[chair.id].label == "rocking chair"
    robot.cache.restore(decode_scene(encode_scene(robot.cache.scene)))
    robot.look(room.without(TABLE), (3.0, 1.0), chair.centre, frames=3)
    assert robot.cache.refresh().by_id[chair.id].label == "rocking chair"


def test_a_detection_of_something_unsegmented_becomes_an_object(room, mapped, robot):
    sofa, T_fixed_box = found_at(mapped, room.by_id[SOFA]), np.eye(4)
    T_fixed_box[:3, 3] = sofa.points[len(sofa.points) // 2]
    robot.cache.set_detections([Detection("remote", T_fixed_box, np.full(3, 0.15))])
    scene = robot.cache.refresh()
    (new_id,) = set(scene.by_id) - set(mapped.by_id)
    assert (scene.by_id[new_id].label, scene.by_id[sofa.id].label) == ("remote", "sofa")


def test_a_box_around_part_of_a_sofa_names_it_and_one_around_a_person_names_nothing(
    room, mapped, robot
):
    sofa, T_fixed_box = found_at(mapped, room.by_id[SOFA]), np.eye(4)
    T_fixed_box[:3, 3] = sofa.centre
    for expected_change in (True, False):
        robot.cache.set_detections(
            [Detection(label, T_fixed_box, np.full(3, 0.6)) for label in ("couch", "Person")]
        )
        assert (robot.cache.refresh() is not None) == expected_change
    assert list(robot.cache.scene.by_id) == list(mapped.by_id)
    assert robot.cache.scene.by_id[sofa.id].label == "couch"


def test_a_labelled_map_keeps_its_ids_and_is_published_once(room):
    cache, cloud = ObjectCache(), room.scan(0, "model", spacing_m=0.06).to_cloud()
    assert cache.refresh() is None
    cache.integrate(cloud, 0.0)
    assert {item.id: item.label for item in cache.refresh().objects} == cloud.labels
    cache.integrate(cloud, 1.0)
    assert cache.refresh() is None
    cache.rename(CHAIR, "mine")
    cache.integrate(cloud.select(cloud.instances != TABLE), 2.0)
    scene = cache.refresh()
    assert (scene.revision, scene.by_id[CHAIR].name, TABLE in scene.by_id) == (2, "mine", False)


def test_labelled_frames_are_fused_under_their_own_ids(room):
    cache = ObjectCache()
    for time_s, target in enumerate([(1.5, 1.7, 0.5), (2.6, 4.0, 0.5)]):
        pose = look_at((3.6, 2.0, 1.3), target)
        cache.integrate(
            CAMERA.view(room.surfaces, pose, np.random.default_rng(0)).transformed(pose),
            time_s,
            pose,
        )
    assert {item.id: item.label for item in cache.refresh().things} == {
        p.id: p.label for p in room.furniture
    }


def test_an_occupancy_grid_is_passed_on_when_it_changes(robot):
    grid = FloorGrid(np.full((4, 4), FREE, np.int8), np.zeros(2), 0.5)
    assert robot.cache.scene.grid is None
    robot.cache.set_occupancy(grid)
    assert robot.cache.refresh().grid is grid
    robot.cache.set_occupancy(replace(grid))
    assert robot.cache.refresh() is None


def test_ids_are_not_used_again_after_clearing(room, mapped, robot):
    robot.cache.clear()
    assert robot.cache.refresh().objects == ()
    robot.look(room, (3.2, 2.6), (1.5, 1.7))
    assert min(robot.cache.refresh().by_id) > max(mapped.by_id)


def test_ids_are_not_used_again_after_a_restart(room, mapped, robot):
    robot.cache.clear()
    saved = encode_scene(robot.cache.refresh())
    robot.cache = ObjectCache(robot.cache.config)
    robot.cache.restore(decode_scene(saved))
    robot.look(room, (3.2, 2.6), (1.5, 1.7))
    assert min(robot.cache.refresh().by_id) > max(mapped.by_id)


def test_frames_that_arrive_during_a_refresh_are_not_lost(room, monkeypatch):
    robot, segment = Robot(), segmentation.segment

    def segment_while_a_frame_arrives(cloud, names):
        arrival = threading.Thread(target=robot.look, args=(room, (2.6, 2.2), (2.6, 4.0)))
        arrival.start()
        arrival.join()
        return segment(cloud, names)

    monkeypatch.setattr(segmentation, "segment", segment_while_a_frame_arrives)
    robot.look(room, (3.2, 2.6), (1.5, 0.7))
    assert "sofa" not in [item.label for item in robot.cache.refresh().things]
    assert found_at(robot.cache.refresh(), room.by_id[SOFA]).label == "sofa"


def test_bad_input_is_refused_and_changes_nothing(robot):
    count = robot.cache.voxel_count
    with pytest.raises(HisError, match="no object 999"):
        robot.cache.rename(999, "x")
    with pytest.raises(HisError, match="finite"):
        robot.cache.integrate(Cloud(np.ones((5, 3))), 0.0, np.full((4, 4), np.nan))
    with pytest.raises(HisError, match="voxel_m"):
        ObjectCacheConfig(voxel_m=0)
    robot.cache.integrate(Cloud(np.array([[np.nan, 0, 0], [1e30, 0, 0]])), 0.0, np.eye(4))
    assert robot.cache.voxel_count == count
    assert robot.cache.refresh() is None
