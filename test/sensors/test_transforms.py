import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation, Slerp
from sensors.plain_messages import rigid, transform

from his_gpt_core.sensors.transforms import HISTORY_S, TransformBuffer
from his_gpt_core.world.errors import ErrorCode, HisError

angles = st.tuples(*[st.floats(-170, 170)] * 3)


def buffer_of(*transforms, static=()):
    buffer = TransformBuffer()
    for message in transforms:
        buffer.add(message)
    for message in static:
        buffer.add(message, is_static=True)
    return buffer


def test_a_chain_goes_through_the_common_ancestor():
    base, camera, dock = (
        rigid((1, 2, 0), (0, 0, 90)),
        rigid((0, 0, 1), (-90, 0, -90)),
        rigid((4, 0, 0), (0, 0, 10)),
    )
    buffer = buffer_of(
        transform("/map", "base", base),
        static=[transform("base", "camera", camera), transform("map", "dock", dock)],
    )
    np.testing.assert_allclose(
        buffer.lookup("dock", "camera", 1.0), np.linalg.inv(dock) @ base @ camera, atol=1e-9
    )


@given(angles, angles, st.floats(0.01, 0.99))
def test_interpolation_agrees_with_scipy(first, second, share):
    start, end = rigid((0, 0, 0), first), rigid((2, 0, 0), second)
    rotations = Rotation.from_matrix([start[:3, :3], end[:3, :3]])
    if (rotations[0].inv() * rotations[1]).magnitude() < 3.1:
        buffer = buffer_of(
            transform("map", "base", end, 11.0), transform("map", "base", start, 10.0)
        )
        found = buffer.lookup("map", "base", 10 + share)
        np.testing.assert_allclose(
            found[:3, :3], Slerp([0, 1], rotations)(share).as_matrix(), atol=1e-6
        )
        assert found[0, 3] == pytest.approx(2 * share)


def test_nothing_is_extrapolated():
    buffer = buffer_of(
        transform("map", "base", rigid(), 10.0), transform("map", "base", rigid(), 11.0)
    )
    with pytest.raises(HisError, match=r"from 10\.00 to 11\.00 s") as refusal:
        buffer.lookup("map", "base", 11.5)
    assert refusal.value.code == ErrorCode.NO_TRANSFORM


def test_the_localisers_correction_steps_and_holds():
    buffer = buffer_of(
        transform("map", "odom", rigid(), 10.0), transform("map", "odom", rigid((1, 0, 0)), 11.0)
    )
    assert [buffer.lookup("map", "odom", time_s)[0, 3] for time_s in (9, 10.9, 11, 99)] == [
        0,
        0,
        1,
        1,
    ]


def test_time_that_jumps_back_starts_afresh_but_keeps_static_frames():
    old = [
        transform("map", frame, rigid(), time_s)
        for frame in ("base", "other")
        for time_s in (5.0, 15.0)
    ]
    buffer = buffer_of(*old, static=[transform("base", "camera", rigid())])
    buffer.add(transform("map", "base", rigid((3, 0, 0)), 6.0))
    assert buffer.lookup("map", "camera", 6.0)[0, 3] == 3
    assert "other" not in buffer


def test_history_is_bounded():
    buffer = buffer_of(
        *(transform("map", "base", rigid(), float(second)) for second in range(1, 100))
    )
    buffer.lookup("map", "base", 99 - HISTORY_S)
    with pytest.raises(HisError):
        buffer.lookup("map", "base", 50.0)


def test_an_unknown_frame_and_a_loop_are_refused():
    buffer = buffer_of(transform("a", "b", rigid()), transform("b", "a", rigid()))
    for frame in ("a", "camera"):
        with pytest.raises(HisError, match=f"no transform from '{frame}' to 'map'"):
            buffer.lookup("map", frame, 1.0)


@pytest.mark.parametrize("w", [0.0, float("nan")])
def test_a_bad_quaternion_changes_nothing(w):
    buffer, bad = (
        buffer_of(transform("map", "base", rigid((1, 0, 0)))),
        transform("map", "base", rigid()),
    )
    bad.transform.rotation.w = w
    with pytest.raises(HisError, match="unit quaternion"):
        buffer.add(bad)
    assert buffer.lookup("map", "base", 1.0)[0, 3] == 1
