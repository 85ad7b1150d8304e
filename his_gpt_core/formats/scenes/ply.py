"""PLY files in all three encodings.

trimesh refuses binary files that mix triangles with quads or end in a newline, and plyfile is GPL.
"""

import io
import struct
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from his_gpt_core.formats.scenes.fields import cloud_from_fields
from his_gpt_core.formats.scenes.mesh import Faces
from his_gpt_core.world.cloud import Cloud

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    "char": "i1", "uchar": "u1", "int8": "i1", "uint8": "u1",
    "short": "i2", "ushort": "u2", "int16": "i2", "uint16": "u2",
    "int": "i4", "uint": "u4", "int32": "i4", "uint32": "u4",
    "int64": "i8", "uint64": "u8",
    "float": "f4", "float32": "f4", "double": "f8", "float64": "f8",
}  # fmt: skip
_LONGEST_FIRST_LINE_BYTES = 20
_LONGEST_HEADER_LINES = 1000
_LONGEST_LIST = 1 << 24  # So that a damaged length cannot ask for all memory.
_LENGTH_SUFFIX = " length"  # No property's own name has a space in it.
_FARTHEST_FLOAT_M = 1000  # A scene that reaches farther from the origin is written as doubles.

# An element's values by property. They are a list where rows differ in length.
_Columns = dict[str, np.ndarray | list]


@dataclass(frozen=True)
class _Element:
    """A table, such as `vertex` or `face`.

    A scalar property has one type. A list has two: that of its length, and that of its items.
    """

    name: str
    count: int
    properties: dict[str, list[np.dtype]] = field(default_factory=dict)


def read_ply(path: Path) -> tuple[Cloud, Faces | None]:
    """The vertices, and the triangles if any. Raises ValueError with the cause."""
    tables = {}
    with path.open("rb") as file:
        encoding, elements = _read_header(file)
        read_element = _read_text if encoding == "ascii" else _read_binary
        for element in elements:
            tables[element.name] = read_element(file, element)
    scalars = {
        name: np.asarray(values)
        for name, values in tables["vertex"].items()
        if np.ndim(values[:1]) == 1
    }
    face_table = tables.get("face", {})
    polygons = face_table.get("vertex_indices", face_table.get("vertex_index", []))
    faces = _triangles(polygons) if len(polygons) else None
    return cloud_from_fields(scalars), faces


def encode_ply(cloud: Cloud) -> bytes:
    """A binary file of a cloud that has instances."""
    is_far = len(cloud) > 0 and np.abs(cloud.points).max() > _FARTHEST_FLOAT_M
    types = dict.fromkeys("xyz", "double" if is_far else "float")
    columns = list(cloud.points.T)
    if cloud.colours is not None:
        types |= dict.fromkeys(("red", "green", "blue"), "uchar")
        columns += list(cloud.colours.T[:3])
    types["instance"] = "int"
    columns.append(np.asarray(cloud.instances))

    record = [(name, f"<{_TYPES[kind]}") for name, kind in types.items()]
    rows = np.rec.fromarrays(columns, dtype=record)
    header = [
        "ply",
        "format binary_little_endian 1.0",
        f"element vertex {len(rows)}",
        *(f"property {kind} {name}" for name, kind in types.items()),
        "end_header",
    ]
    return "".join(f"{line}\n" for line in header).encode() + rows.tobytes()


def _read_header(file: BinaryIO) -> tuple[str, list[_Element]]:
    """The encoding and the elements, with all names in lower case."""
    first_line = file.readline(_LONGEST_FIRST_LINE_BYTES).decode("utf-8-sig", "replace")
    if first_line.strip().lower() != "ply":
        raise ValueError("it does not start with 'ply'")
    encoding = ""
    elements = []
    for line in islice(file, _LONGEST_HEADER_LINES):
        key, *words = line.decode("latin-1").lower().split() or ["comment"]
        if key == "format":
            encoding = words[0]
        elif key == "element":
            elements.append(_Element(words[0], int(words[1])))
        elif key == "property":
            elements[-1].properties[words[-1]] = _property_types(words, encoding)
        elif key == "end_header":
            return encoding, elements
    raise ValueError("its header has no end")


def _property_types(words: list[str], encoding: str) -> list[np.dtype]:
    """From `float x`, or from `list uchar int vertex_indices`."""
    if encoding not in _BYTE_ORDERS:
        raise ValueError(f"its format is {encoding!r}, not one of {', '.join(_BYTE_ORDERS)}")
    kinds = [word for word in words[:-1] if word != "list"]
    if not all(kind in _TYPES for kind in kinds):
        raise ValueError(f"the property {' '.join(words)!r} has an unknown type")
    return [np.dtype(_BYTE_ORDERS[encoding] + _TYPES[kind]) for kind in kinds]


def _is_list(types: list[np.dtype]) -> bool:
    return len(types) == 2


def _cut_short(element: _Element) -> ValueError:
    return ValueError(
        f"it is cut short: its header promises {element.count} whole {element.name} rows"
    )


def _read_text(file: BinaryIO, element: _Element) -> _Columns:
    lines = list(islice(filter(bytes.strip, file), element.count))
    if len(lines) < element.count:
        raise _cut_short(element)
    if lines and all(len(types) == 1 for types in element.properties.values()):
        return _parse_scalar_rows(lines, element)
    return _parse_rows_with_lists(lines, element)


def _parse_scalar_rows(lines: list[bytes], element: _Element) -> _Columns:
    table = np.loadtxt(lines, ndmin=2)
    if table.shape[1] != len(element.properties):
        raise ValueError(
            f"its header lists {len(element.properties)} values a row, "
            f"but there are {table.shape[1]}"
        )
    columns: _Columns = {}
    for (name, (dtype,)), column in zip(element.properties.items(), table.T, strict=True):
        # A float keeps every digit that was printed, unless it is the bits of a packed colour.
        is_number = dtype.kind == "f" and name not in ("rgb", "rgba")
        columns[name] = column if is_number else column.astype(dtype)
    return columns


def _parse_rows_with_lists(lines: list[bytes], element: _Element) -> _Columns:
    columns: dict[str, list] = {name: [] for name in element.properties}
    for line in lines:
        unread = [float(word) for word in reversed(line.split())]
        for name, types in element.properties.items():
            if _is_list(types):
                length = int(unread.pop())
                columns[name].append([unread.pop() for _ in range(length)])
            else:
                columns[name].append(unread.pop())
    return dict(columns)


def _read_binary(file: BinaryIO, element: _Element) -> _Columns:
    """In one piece where every list is as long as the first row's, and otherwise row by row."""
    if element.count <= 0:
        return {name: np.empty(0) for name in element.properties}
    start = file.tell()
    record = _record_like(_read_row(file, element), element)
    length_fields = [name for name in record.names or () if name.endswith(_LENGTH_SUFFIX)]
    available_bytes = file.seek(0, io.SEEK_END) - start
    needed_bytes = element.count * record.itemsize
    file.seek(start)
    if needed_bytes <= available_bytes:
        rows = np.frombuffer(file.read(needed_bytes), record)
        if all((rows[name] == rows[name][0]).all() for name in length_fields):
            return {name: rows[name] for name in element.properties}
    if not length_fields:
        raise _cut_short(element)

    file.seek(start)
    uneven_rows = [_read_row(file, element) for _ in range(element.count)]
    columns = zip(*uneven_rows, strict=True)
    return {name: list(column) for name, column in zip(element.properties, columns, strict=True)}


def _record_like(row: list, element: _Element) -> np.dtype:
    """The type of a row whose lists are as long as this one's."""
    fields: list[tuple] = []
    for (name, types), value in zip(element.properties.items(), row, strict=True):
        if _is_list(types):
            length_type, item_type = types
            fields += [(name + _LENGTH_SUFFIX, length_type), (name, item_type, (len(value),))]
        else:
            fields.append((name, *types))
    return np.dtype(fields)


def _read_row(file: BinaryIO, element: _Element) -> list:
    """A number for each scalar property, and a tuple for each list."""
    row = []
    try:
        for types in element.properties.values():
            (value,) = _read_values(file, types[0], 1)
            if _is_list(types):
                value = _read_values(file, types[1], min(value, _LONGEST_LIST))
            row.append(value)
    except struct.error as error:
        raise _cut_short(element) from error
    return row


def _read_values(file: BinaryIO, dtype: np.dtype, count: int) -> tuple:
    byte_order = dtype.str[0].replace("|", "<")  # NumPy gives single bytes no order.
    code = dtype.char.replace("l", "q").replace("L", "Q")  # To `struct`, `l` is only 32 bits.
    return struct.unpack(f"{byte_order}{count}{code}", file.read(count * dtype.itemsize))


def _triangles(polygons: np.ndarray | list) -> Faces:
    """Each polygon as a triangle fan."""
    groups = [polygons] if isinstance(polygons, np.ndarray) else _grouped_by_length(polygons)
    triangles = [np.empty((0, 3))]
    for group in groups:
        triangles += [group[:, [0, corner, corner + 1]] for corner in range(1, group.shape[1] - 1)]
    return np.concatenate(triangles).astype(np.int64)


def _grouped_by_length(polygons: list) -> list[np.ndarray]:
    lengths = sorted(set(map(len, polygons)))
    return [np.array([each for each in polygons if len(each) == length]) for length in lengths]
