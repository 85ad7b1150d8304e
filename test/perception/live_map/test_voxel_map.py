import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from his_gpt_core.perception.live_map.fusion import Fusion
from his_gpt_core.perception.live_map.voxel_map import VoxelMap
from his_gpt_core.world.cloud import Cloud


def living(voxel_map):
    voxels = voxel_map.snapshot()
    return voxels.points.T[voxels.strength > 0]


def add(voxel_map, points, now_s):
    voxel_map.add(
        points.T.astype(np.float32),
        np.zeros(len(points), np.int32),
        np.ones(len(points), np.float32),
        now_s,
    )


def panel(x, half):
    y, z = np.meshgrid(*[np.linspace(-half, half, 120)] * 2)
    return np.column_stack([np.full(y.size, x), y.ravel(), z.ravel()])


@given(st.integers(0, 1000))
def test_the_map_is_the_set_of_cells_seen(seed):
    rng, voxel_map, cells = np.random.default_rng(seed), VoxelMap(0.25, 5000), set()
    for frame in range(4):
        points = rng.integers(-6, 6, (300, 3)) * 0.25 + 0.1
        add(voxel_map, points, frame)
        cells |= set(map(tuple, np.floor(points / 0.25)))
    assert sorted(map(tuple, np.floor(living(voxel_map) / 0.25))) == sorted(cells)


def test_a_full_map_forgets_what_it_saw_longest_ago():
    voxel_map, rng = VoxelMap(0.03, 2000), np.random.default_rng(0)
    for frame in range(20):
        add(voxel_map, rng.random((500, 3)) + np.array([frame, 0, 0]), frame)
        assert voxel_map.count <= 2000
    assert 15 < living(voxel_map)[:, 0].min() < 17
    add(voxel_map, rng.random((50_000, 3)), 20)
    assert 1000 < voxel_map.count <= 2000


def test_what_is_seen_through_goes_and_what_is_hidden_or_out_of_view_stays():
    fusion, eye = Fusion(0.03, 100_000, 6.0), np.zeros(3)
    gone, hidden, behind_the_sensor = panel(1.0, 0.2), panel(3.0, 0.2), panel(-1.0, 0.2)
    for stamp_s, points in zip(
        [5, 6, 7, 0, 1, 2], [hidden, behind_the_sensor, gone, *[panel(2.0, 0.6)] * 3], strict=True
    ):
        fusion.advance(stamp_s)  # the clock jumps back on the way
        fusion.add_view(Cloud(points), eye, ())
    assert set(living(fusion.map)[:, 0].round(2).tolist()) == {-1.0, 2.0, 3.0}
