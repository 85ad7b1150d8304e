import contextlib
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensors.plain_messages import cloud, columns_of

from his_gpt_core.sensors.point_cloud import decode_cloud, encode_cloud
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError

POINTS = np.random.default_rng(0).uniform(-3, 3, (24, 3)).astype(np.float32)
XYZ = columns_of(POINTS)
PLAIN = {"x": (0, "f4"), "y": (4, "f4"), "z": (8, "f4")}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"point_step": 32},
        {"layout": {"z": (0, "f4"), "x": (12, "f4"), "y": (4, "f4")}},
        {"layout": {"x": (2, "f4"), "y": (7, "f4"), "z": (13, "f4")}, "point_step": 22},
        {"layout": {"x": (0, "f8"), "y": (8, "f8"), "z": (16, "f8")}},
        {"order": ">"},
        {"layout": PLAIN | {"ring": (12, "u2"), "t": (14, "f8")}},
        {"height": 4, "row_step": 0},
        {"height": 4, "row_step": 24 * 12},
        {"height": 4, "row_padding": 10},
    ],
)
def test_every_layout_gives_the_same_points(options):
    extra = {name: np.arange(24) for name in options.get("layout", {}) if name not in XYZ}
    decoded = decode_cloud(cloud(XYZ | extra, **options))
    np.testing.assert_array_equal(decoded.points, POINTS)
    assert decoded.colours is None and decoded.instances is None


@pytest.mark.parametrize("order", "<>")
def test_colour_whose_bits_read_as_nan_stays(order):
    packed = np.full(24, 0xFFC81E0A, np.uint32)
    assert np.isnan(packed.view(np.float32)).all()
    message = cloud(XYZ | {"rgb": packed}, PLAIN | {"rgb": (16, "u4")}, order=order)
    message.fields[-1].datatype = 7
    assert decode_cloud(message).colours.tolist() == [[200, 30, 10]] * 24


@pytest.mark.parametrize(("kind", "values"), [("u1", (255, 51, 0)), ("f4", (1.0, 0.2, 0.0))])
def test_colour_in_separate_fields(kind, values):
    channels = {name: np.full(24, value) for name, value in zip("rgb", values, strict=True)}
    layout = PLAIN | {name: (12 + 4 * index, kind) for index, name in enumerate("rgb")}
    assert decode_cloud(cloud(XYZ | channels, layout)).colours[0].tolist() == [255, 51, 0]


def test_points_that_are_not_finite_are_dropped_though_is_dense():
    points = POINTS.copy()
    points[[1, 5, 9], [0, 1, 2]] = np.nan, np.inf, -np.inf
    decoded = decode_cloud(cloud(columns_of(points), height=4))
    np.testing.assert_array_equal(decoded.points, np.delete(POINTS, [1, 5, 9], axis=0))


def test_a_stray_point_and_a_cameras_zeros_are_dropped():
    points = np.vstack([np.tile(POINTS, (5, 1)), [[1e30, 0, 0], [0, 0, 0]]])
    assert len(decode_cloud(cloud(columns_of(points)))) == 121
    assert len(decode_cloud(cloud(columns_of(points)), from_sensor=True)) == 120


def test_an_empty_cloud_is_no_error():
    assert len(decode_cloud(cloud(columns_of(POINTS[:0])))) == 0


@pytest.mark.parametrize(
    ("changes", "code", "cause"),
    [
        ({"data": bytes(100)}, ErrorCode.BAD_CLOUD, "100 bytes"),
        ({"fields": []}, ErrorCode.BAD_CLOUD, "no field 'x'"),
        ({"width": 20_000_000}, ErrorCode.OVER_LIMIT, "10,000,000"),
    ],
)
def test_a_refusal_names_the_cause(changes, code, cause):
    with pytest.raises(HisError, match=cause) as refusal:
        decode_cloud(cloud(XYZ, **changes))
    assert refusal.value.code == code


def test_millimetres_are_right_with_the_option_and_named_without():
    message = cloud(columns_of(POINTS * 1000))
    np.testing.assert_allclose(
        decode_cloud(message, metres_per_unit=0.001).points, POINTS, atol=1e-5
    )
    with pytest.raises(HisError, match="millimetres"):
        decode_cloud(message)


def test_each_instance_takes_the_name_of_its_commonest_label():
    ids = {"instance": np.repeat([7, 9, 0xFFFFFFFF], 8), "label": [1] * 7 + [2] * 9 + [0] * 8}
    message = cloud(XYZ | ids, PLAIN | {"instance": (12, "u4"), "label": (16, "u2")})
    decoded = decode_cloud(message, {1: "sofa", 2: "lamp"})
    assert decoded.labels == {7: "sofa", 9: "lamp"}
    assert decoded.instances.tolist() == [7] * 8 + [9] * 8 + [-1] * 8


def test_without_labels_the_table_names_instances():
    message = cloud(XYZ | {"instance": np.repeat([3, -1], 12)}, PLAIN | {"instance": (12, "i4")})
    assert decode_cloud(message, {3: "bed"}).labels == {3: "bed"}


def test_classes_alone_are_split_where_they_do_not_touch():
    points = np.repeat([[0, 0, 0], [2, 0, 0], [2, 0, 0.01]], 8, axis=0) + POINTS / 100
    message = cloud(
        columns_of(points) | {"label": [1] * 16 + [2] * 8}, PLAIN | {"label": (12, "u1")}
    )
    decoded = decode_cloud(message, {1: "chair", 2: "cushion"})
    assert [decoded.labels[key] for key in decoded.instances[::8]] == ["chair", "chair", "cushion"]
    assert len(set(decoded.instances)) == 3


def test_a_cloud_far_from_the_origin_is_encoded_without_loss():
    far = Cloud(POINTS.astype(float) + np.array([500_000, 4_000_000, 0]))
    np.testing.assert_array_equal(encode_cloud(far)["y"], far.points[:, 1])


@given(
    st.permutations("xyz"),
    st.lists(st.integers(0, 5), min_size=4, max_size=4),
    st.sampled_from("<>"),
    st.integers(0, 9),
)
def test_any_offsets_and_padding_give_the_same_points(names, gaps, order, row_padding):
    offsets = np.cumsum(np.add(gaps, [0, 4, 4, 4])).tolist()
    layout = {name: (offset, "f4") for name, offset in zip(names, offsets, strict=False)}
    message = cloud(XYZ, layout, offsets[-1], order, height=3, row_padding=row_padding)
    np.testing.assert_array_equal(decode_cloud(message).points, POINTS)


@given(st.data())
def test_any_message_is_decoded_to_finite_points_or_refused(data):
    small = st.integers(0, 12)
    fields = [
        SimpleNamespace(
            name=name, offset=data.draw(small), datatype=data.draw(st.integers(1, 9)), count=1
        )
        for name in ("x", "y", "z", "rgb", "instance", "label")
    ]
    sizes = {name: data.draw(st.integers(0, 4)) for name in ("height", "width")}
    steps = {
        "point_step": data.draw(st.integers(14, 24)),
        "row_step": data.draw(st.integers(0, 200)),
    }
    message = cloud(XYZ)
    vars(message).update(
        sizes, **steps, fields=fields, data=data.draw(st.binary(min_size=300, max_size=400))
    )
    with contextlib.suppress(HisError):
        assert np.isfinite(decode_cloud(message, {0: "sofa"}).points).all()


def test_clouds_that_sensor_msgs_py_creates_decode_the_same():
    point_cloud2 = pytest.importorskip("sensor_msgs_py.point_cloud2")
    from std_msgs.msg import Header

    np.testing.assert_array_equal(
        decode_cloud(point_cloud2.create_cloud_xyz32(Header(), POINTS)).points, POINTS
    )
