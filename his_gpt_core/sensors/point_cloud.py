"""`sensor_msgs/PointCloud2`, read through NumPy views of its bytes."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Bool, Float, Int, UInt8

from his_gpt_core.sensors.messages import Message
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError

MAX_POINTS = 10_000_000
MAX_EXTENT_M = 150.0
DATATYPES = {
    1: "i1",
    2: "u1",
    3: "i2",
    4: "u2",
    5: "i4",
    6: "u4",
    7: "f4",
    8: "f8",
    9: "i8",
    10: "u8",
}
_PIECE_GAP_M = 0.1


def decode_cloud(
    message: Message,
    label_names: Mapping[int, str] | None = None,
    metres_per_unit: float = 1.0,
    from_sensor: bool = False,
) -> Cloud:
    """The finite points, in the message's own frame.

    `label_names` names the values of the `label` field or, without one, of `instance`. `from_sensor` also drops the
    points at the origin, which is how some depth cameras write a pixel with no depth.
    """
    fields = CloudFields(message)
    axes = [fields.values(axis) for axis in "xyz"]
    kept = np.flatnonzero(_usable(axes, metres_per_unit, from_sensor))
    points = np.empty((len(kept), 3), np.result_type(np.float32, *axes))
    for index, axis in enumerate(axes):
        points[:, index] = axis.take(kept)
    if metres_per_unit != 1:
        points *= metres_per_unit
    instances, labels = _instances(fields, kept, points, label_names or {})
    return Cloud(points, _colours(fields, kept), instances, labels)


class CloudFields:
    """A message's fields as arrays. Making one checks the layout, and reads no point."""

    def __init__(self, message: Message) -> None:
        self._data = np.frombuffer(message.data, np.uint8)
        self._fields = {field.name.lower(): field for field in message.fields}
        self._shape = rows, columns = int(message.height), int(message.width)
        self._point_step = int(message.point_step)
        self._order = ">" if message.is_bigendian else "<"
        if rows * columns > MAX_POINTS:
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"the cloud has {rows * columns:,} points, and the limit is {MAX_POINTS:,}",
            )
        row_bytes = columns * self._point_step
        if len(self._data) < rows * row_bytes:
            raise HisError(
                ErrorCode.BAD_CLOUD,
                f"the cloud has {len(self._data)} bytes of data, but {columns} x {rows} points of "
                f"{self._point_step} bytes need {rows * row_bytes}",
            )
        # Publishers also write 0 or the whole size as row_step, so it counts only where the data has room for it.
        row_step = int(message.row_step)
        is_padded = row_step > row_bytes and len(self._data) >= (rows - 1) * row_step + row_bytes
        self._row_step = row_step if is_padded else row_bytes
        for axis in "xyz":
            self._locate(axis)

    def __contains__(self, name: str) -> bool:
        return name in self._fields

    def values(self, name: str, as_type: str | None = None) -> np.ndarray:
        """One value a point. `as_type` reads the field's bits as another type."""
        offset, dtype = self._locate(name, as_type)
        if 0 in self._shape:
            return np.empty(0, dtype.newbyteorder("="))
        view: np.ndarray = np.ndarray(
            self._shape, dtype, self._data, offset, (self._row_step, self._point_step)
        )
        return view.astype(dtype.newbyteorder("="), order="C").reshape(-1)

    def _locate(self, name: str, as_type: str | None = None) -> tuple[int, np.dtype]:
        if name not in self._fields:
            known = ", ".join(self._fields) or "none"
            raise HisError(
                ErrorCode.BAD_CLOUD,
                f"the cloud has no field {name!r}; its fields are: {known:.200}",
            )
        field = self._fields[name]
        if field.datatype not in DATATYPES:
            raise HisError(
                ErrorCode.BAD_CLOUD,
                f"the cloud's field {name!r} has the unknown type {field.datatype}",
            )
        dtype = np.dtype(self._order + (as_type or DATATYPES[field.datatype]))
        if field.offset + dtype.itemsize > self._point_step:
            raise HisError(
                ErrorCode.BAD_CLOUD,
                f"the cloud's field {name!r} at byte {field.offset} does not fit a point_step of {self._point_step}",
            )
        return int(field.offset), dtype


def _usable(
    axes: list[np.ndarray], metres_per_unit: float, from_sensor: bool
) -> Bool[np.ndarray, " points"]:
    """Finite, and not a stray value far outside the rest."""
    with np.errstate(invalid="ignore", over="ignore"):
        usable = np.isfinite(axes[0]) & np.isfinite(axes[1]) & np.isfinite(axes[2])
        if from_sensor:
            usable &= (axes[0] != 0) | (axes[1] != 0) | (axes[2] != 0)
        found = np.flatnonzero(usable)
        if len(found) == 0:
            return usable
        sample = np.sort(
            [axis[found[:: 1 + len(found) // 1000]].astype(float) for axis in axes], axis=1
        )
        margin = sample.shape[1] // 50
        extent_m = (sample[:, -1 - margin] - sample[:, margin]).max() * metres_per_unit
        if not extent_m <= MAX_EXTENT_M:
            raise HisError(
                ErrorCode.OVER_LIMIT,
                f"the cloud is {extent_m:.4g} m across, and the limit is {MAX_EXTENT_M:.0f} m: if it is in "
                "millimetres or centimetres, set cloud_unit to mm or cm",
            )
        reach = MAX_EXTENT_M / metres_per_unit
        for axis, middle in zip(axes, sample[:, sample.shape[1] // 2].tolist(), strict=True):
            usable &= (axis >= middle - reach) & (axis <= middle + reach)
    return usable


def _colours(
    fields: CloudFields, kept: Int[np.ndarray, " points"]
) -> UInt8[np.ndarray, "points 3"] | None:
    for name in ("rgb", "rgba"):
        if name in fields:
            packed = fields.values(name, "u4").take(kept).astype("<u4", copy=False)
            blue_green_red = packed.view(np.uint8).reshape(-1, 4)
            return np.stack([blue_green_red[:, channel] for channel in (2, 1, 0)], axis=1)
    for names in (("r", "g", "b"), ("red", "green", "blue")):
        if all(name in fields for name in names):
            channels = np.nan_to_num(
                np.stack([fields.values(name).take(kept) for name in names], axis=1)
            )
            is_fraction = channels.dtype.kind == "f" and channels.max(initial=0) <= 1
            return (
                (channels.clip(0, 1) * 255 if is_fraction else channels.astype(float))
                .round()
                .clip(0, 255)
                .astype("u1")
            )
    return None


def _instances(
    fields: CloudFields,
    kept: Int[np.ndarray, " points"],
    points: Float[np.ndarray, "points 3"],
    names: Mapping[int, str],
) -> tuple[Int[np.ndarray, " points"] | None, dict[int, str]]:
    instances, kinds = (
        _ids(fields.values(name).take(kept)) if name in fields else None
        for name in ("instance", "label")
    )
    if instances is None:
        if kinds is None or not names:
            return None, {}
        instances = _connected_pieces(points, np.where(np.isin(kinds, list(names)), kinds, -1))
    pairs, counts = np.unique(
        instances.astype(np.int64) << 32
        | (instances if kinds is None else kinds).astype(np.uint32),
        return_counts=True,
    )
    # Rarest first, so that the commonest label of an instance is the one that stays.
    voted = {
        pair >> 32: pair & 0xFFFFFFFF for pair in pairs[np.argsort(counts)].tolist() if pair >= 0
    }
    return instances, {instance: names[kind] for instance, kind in voted.items() if names.get(kind)}


def _ids(values: np.ndarray) -> Int[np.ndarray, " points"]:
    """-1 for whatever cannot be an id, such as an unsigned field's all-ones."""
    limit = min(np.iinfo(values.dtype).max, 2**31 - 1) if values.dtype.kind == "u" else 2**31 - 1
    return np.where((values >= 0) & (values < limit), values.astype(float), -1).astype(np.int32)


def _connected_pieces(
    points: Float[np.ndarray, "points 3"], kinds: Int[np.ndarray, " points"]
) -> np.ndarray:
    """Instances for a cloud that has only classes: the parts of each class that do not touch."""
    from scipy import ndimage

    instances = np.full(len(points), -1, np.int32)
    for kind in np.unique(kinds[kinds >= 0]):
        members = kinds == kind
        offsets = points[members] - points[members].min(axis=0)
        cells = (offsets / max(_PIECE_GAP_M, offsets.max() / 300)).astype(int)
        occupied = np.zeros(cells.max(axis=0) + 1, bool)
        occupied[tuple(cells.T)] = True
        instances[members] = (
            instances.max() + ndimage.label(occupied, np.ones((3, 3, 3)))[0][tuple(cells.T)]
        )
    return instances


def encode_cloud(cloud: Cloud) -> np.ndarray:
    """A record for each point, whose bytes and fields are those of a little-endian `PointCloud2`."""
    is_far = len(cloud) > 0 and np.abs(cloud.points).max() > 1e4
    columns = {
        axis: values.astype("<f8" if is_far else "<f4")
        for axis, values in zip("xyz", cloud.points.T, strict=True)
    }
    if cloud.colours is not None:
        columns["rgb"] = (cloud.colours @ [1 << 16, 1 << 8, 1]).astype("<u4").view("<f4")
    if cloud.instances is not None:
        columns["instance"] = cloud.instances.astype("<i4")
    records = np.empty(len(cloud), [(name, values.dtype) for name, values in columns.items()])
    for name, values in columns.items():
        records[name] = values
    return records
