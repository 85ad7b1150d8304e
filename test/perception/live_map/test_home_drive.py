"""A depth camera does two laps of a generated home, while a person walks and a chair is moved."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from his_gpt_core.corpus.rooms.depth_camera import DepthCamera, look_at
from his_gpt_core.corpus.rooms.generator import generate_home
from his_gpt_core.perception.object_cache import ObjectCache
from his_gpt_core.world.grid import FREE
from his_gpt_core.world.kinds import family_of
from his_gpt_core.world.smpl import joints_from_smpl

pytest.importorskip("open3d")

CAMERA = DepthCamera(128, 96, horizontal_fov_deg=87)
FURNITURE = ("sofa", "bed", "chair", "table", "cabinet", "shelf", "refrigerator")


def free_places(home, radius_m):
    grid = home.free_floor(radius_m)
    return grid.centre_of(np.argwhere(grid.cells == FREE))


def spread_out(places, count):
    stops = [places[0]]
    while len(stops) < count:
        stops.append(places[KDTree(stops).query(places)[0].argmax()])
    return sorted(stops, key=lambda stop: stop[0])


def drive(cache, home, stops, start_s):
    """Turn on the spot at each stop. The walker crosses the view, and is tracked 3 cm off."""
    places = free_places(home, 0.5)
    for index, stop in enumerate(stops):
        for step, heading in enumerate(np.arange(10) * 2 * np.pi / 10 + start_s):
            ahead = stop + 1.5 * np.array([np.cos(heading), np.sin(heading)])
            place = places[np.linalg.norm(places - ahead + 0.5, axis=1).argmin()]
            walker = joints_from_smpl(np.array([*place, 1.15]), np.r_[np.pi / 2, np.zeros(65)])
            pose, time_s = look_at([*stop, 1.25], [*ahead, 0.8]), start_s + 2 * index + 0.2 * step
            cloud = CAMERA.capture(home.surfaces, pose, [walker], seed=step).transformed(pose)
            cache.integrate(cloud, time_s, pose, [walker + 0.03])
        if index % 3 == 2:
            cache.refresh()
    return cache.refresh() or cache.scene


def judge(scene, home):
    """The id of each piece that is found (IoU over a half) and rightly named; the ghosts' count."""
    truth, cloud = home.surfaces.sample(0.035, np.random.default_rng(0)), scene.to_cloud()
    distances, nearest = KDTree(truth.points).query(cloud.points)
    ids = {}
    for piece in home.furniture:
        mine = truth.instances[nearest] == piece.id
        if family_of(piece.label) in FURNITURE and (cloud.instances[mine] >= 0).any():
            key = np.bincount(cloud.instances[mine & (cloud.instances >= 0)]).argmax()
            overlap = np.sum(mine & (cloud.instances == key)) / np.sum(
                mine | (cloud.instances == key)
            )
            if overlap > 0.5 and family_of(scene.by_id[key].label) == family_of(piece.label):
                ids[piece.id] = int(key)
    return ids, int((distances > 0.2).sum())


def two_laps(seed):
    home, cache = generate_home(seed, rooms=2, catalogue=False), ObjectCache()
    stops = spread_out(free_places(home, 0.4), 9)
    before, _ = judge(drive(cache, home, stops, 0.0), home)
    chair = next(
        piece
        for piece in home.furniture
        if piece.label in ("chair", "office chair") and piece.id in before
    )
    places = free_places(home, 0.6)
    place = places[
        (
            KDTree(stops).query(places)[0].clip(max=1)
            + np.hypot(*(places - chair.position[:2]).T).clip(max=2)
        ).argmax()
    ]
    home = home.with_moved(chair.id, [*place, 0], chair.yaw + 1)
    scene = drive(cache, home, stops, 100.0)
    return home, chair, scene, before, *judge(scene, home)


@pytest.mark.slow
def test_the_map_ends_with_the_right_objects_stable_ids_the_moved_chair_and_no_ghosts():
    home, chair, scene, before, after, ghosts = two_laps(seed=5)
    wanted = [piece for piece in home.furniture if family_of(piece.label) in FURNITURE]
    claimed = [item for item in scene.things if family_of(item.label) in FURNITURE]
    assert len(after) >= 0.8 * max(len(wanted), len(claimed))
    assert all(after[key] == before[key] for key in before.keys() & after.keys())
    assert (
        np.linalg.norm(scene.by_id[before[chair.id]].centre[:2] - home.by_id[chair.id].position[:2])
        < 0.25
    )
    assert ghosts == 0


@pytest.mark.slow
def test_a_chair_that_is_first_seen_later_does_not_take_the_moved_ones_id():
    _, chair, _, before, after, _ = two_laps(seed=13)
    assert after[chair.id] == before[chair.id]
    assert all(after[key] == before[key] for key in before.keys() & after.keys())
