import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from his_gpt_core import Cloud, Scene


@given(st.lists(st.tuples(st.integers(-2, 4), st.integers(1, 3))))
def test_each_instance_gets_its_points_in_order_however_they_are_mixed(runs):
    instances = np.array([value for value, length in runs for _ in range(length)], int)
    points = np.arange(3.0 * len(instances)).reshape(-1, 3)
    scene = Scene.from_labelled(Cloud(points, instances=instances))
    assert list(scene.by_id) == sorted({value for value, _ in runs if value >= 0})
    for item in scene.objects:
        np.testing.assert_array_equal(item.points, points[instances == item.id])
    np.testing.assert_array_equal(scene.clutter.points, points[instances < 0])
