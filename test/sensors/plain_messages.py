"""Objects with the fields of ROS messages, for the layer that needs no ROS."""

from types import SimpleNamespace as Fields

import numpy as np
from scipy.spatial.transform import Rotation

from his_gpt_core.sensors.cloud_fields import DATATYPES


def header(frame="map", time_s=1.0):
    return Fields(frame_id=frame, stamp=Fields(sec=int(time_s), nanosec=round(time_s % 1 * 1e9)))


def vector(values):
    return Fields(**dict(zip("xyzw", map(float, values), strict=False)))


def rigid(position=(0, 0, 0), degrees=(0, 0, 0)):
    T = np.eye(4)
    T[:3, :3], T[:3, 3] = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), position
    return T


def moved(T, points):
    return points @ T[:3, :3].T + T[:3, 3]


def pose(T):
    return Fields(
        position=vector(T[:3, 3]), orientation=vector(Rotation.from_matrix(T[:3, :3]).as_quat())
    )


def transform(parent, child, T, time_s=1.0):
    placed = pose(T)
    return Fields(
        header=header(parent, time_s),
        child_frame_id=child,
        transform=Fields(translation=placed.position, rotation=placed.orientation),
    )


def tf(*transforms):
    return Fields(transforms=transforms)


def smpl_pose(joints=(), frame="map", time_s=1.0, **fields):
    empty = dict.fromkeys(
        ("transl", "global_orient", "body_pose", "betas", "joint_names", "confidences"), ()
    )
    given = {"person_id": "", "body_model": "", **empty, **fields}
    return Fields(header=header(frame, time_s), joints=[vector(joint) for joint in joints], **given)


def cloud(
    columns,
    layout=None,
    point_step=None,
    order="<",
    height=1,
    row_padding=0,
    frame="map",
    time_s=1.0,
    **changes,
):
    """`layout` gives each column's offset and type; by default they are packed float32."""
    layout = layout or {name: (4 * index, "f4") for index, name in enumerate(columns)}
    point_step = point_step or max(offset + int(kind[1]) for offset, kind in layout.values())
    count = len(next(iter(columns.values())))
    data = np.full((count, point_step), 0xAB, np.uint8)
    for name, (offset, kind) in layout.items():
        raw = np.asarray(columns[name]).astype(order + kind).view(np.uint8)
        data[:, offset : offset + int(kind[1])] = raw.reshape(count, int(kind[1]))
    rows = np.pad(
        data.reshape(height, count // height * point_step),
        [(0, 0), (0, row_padding)],
        constant_values=0xFF,
    )
    codes = {kind: code for code, kind in DATATYPES.items()}
    message = {
        "header": header(frame, time_s),
        "height": height,
        "width": count // height,
        "fields": [
            Fields(name=name, offset=at, datatype=codes[kind], count=1)
            for name, (at, kind) in layout.items()
        ],
        "is_bigendian": order == ">",
        "point_step": point_step,
        "row_step": rows.shape[1],
        "data": rows.tobytes(),
        "is_dense": True,
    }
    return Fields(**message | changes)


def columns_of(points):
    return dict(zip("xyz", np.transpose(points), strict=True))
