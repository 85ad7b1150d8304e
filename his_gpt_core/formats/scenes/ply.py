"""PLY files in all three encodings.

trimesh refuses binary files that mix triangles with quads or end in a newline, and plyfile is GPL.
"""

import struct
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
from jaxtyping import Int

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "float": "f4",
}
_TYPES |= {"double": "f8"} | {
    np.dtype(code).name: code for code in (*_TYPES.values(), "f8", "i8", "u8")
}
_LONGEST_HEADER_LINES = 1000


@dataclass(frozen=True)
class _Element:
    """A property's types are its value's, or a list's length's and its items'."""

    name: str
    count: int
    properties: dict[str, list[np.dtype]] = field(default_factory=dict)


def read_ply_fields(path: Path) -> tuple[dict[str, np.ndarray], Int[np.ndarray, "faces 3"] | None]:
    """The vertices' properties by lower-case name, and the triangles if any. Raises ValueError with the cause."""
    tables = {}
    with path.open("rb") as file:
        encoding, elements = _read_header(file)
        for element in elements:
            tables[element.name] = (_read_text if encoding == "ascii" else _read_binary)(
                file, element
            )
    fields = {
        name: np.asarray(values)
        for name, values in tables["vertex"].items()
        if np.ndim(values[:1]) == 1
    }
    faces = tables.get("face", {})
    polygons = faces.get("vertex_indices", faces.get("vertex_index", []))
    return fields, _triangles(polygons) if len(polygons) else None


def _read_header(file: BinaryIO) -> tuple[str, list[_Element]]:
    if file.readline(20).decode("utf-8-sig", "replace").strip().lower() != "ply":
        raise ValueError("it does not start with 'ply'")
    encoding, elements = "", []
    for line in islice(file, _LONGEST_HEADER_LINES):
        key, *words = line.decode("latin-1").lower().split() or ["comment"]
        if key == "format":
            encoding = words[0]
        elif key == "element":
            elements.append(_Element(words[0], int(words[1])))
        elif key == "property":
            if encoding not in _BYTE_ORDERS:
                raise ValueError(
                    f"its format is {encoding!r}, not one of {', '.join(_BYTE_ORDERS)}"
                )
            if not set(words[:-1]) <= {"list", *_TYPES}:
                raise ValueError(f"the property {' '.join(words)!r} has an unknown type")
            types = [
                np.dtype(_BYTE_ORDERS[encoding] + _TYPES[word])
                for word in words[:-1]
                if word != "list"
            ]
            elements[-1].properties[words[-1]] = types
        elif key == "end_header":
            return encoding, elements
    raise ValueError("its header has no end")


def _cut_short(element: _Element) -> ValueError:
    return ValueError(
        f"it is cut short: its header promises {element.count} whole {element.name} rows"
    )


def _read_text(file: BinaryIO, element: _Element) -> dict[str, np.ndarray | list]:
    lines = list(islice(filter(bytes.strip, file), element.count))
    if len(lines) < element.count:
        raise _cut_short(element)
    if lines and all(len(types) == 1 for types in element.properties.values()):
        table = np.loadtxt(lines, ndmin=2)
        if table.shape[1] != len(element.properties):
            raise ValueError(
                f"its header lists {len(element.properties)} values a row, but there are {table.shape[1]}"
            )
        return dict(zip(element.properties, table.T, strict=True)) | {
            name: column.astype(dtype)
            for (name, (dtype,)), column in zip(element.properties.items(), table.T, strict=True)
            if dtype.kind != "f" or name in ("rgb", "rgba")
        }
    columns: dict[str, list] = {name: [] for name in element.properties}
    for line in lines:
        values = [float(word) for word in reversed(line.split())]
        for name, types in element.properties.items():
            columns[name].append(
                [values.pop() for _ in range(int(values.pop()))]
                if len(types) == 2
                else values.pop()
            )
    return dict(columns)


def _read_binary(file: BinaryIO, element: _Element) -> dict[str, np.ndarray | list]:
    """In one piece where every list is as long as the first row's, and otherwise row by row."""
    if element.count <= 0:
        return {name: np.empty(0) for name in element.properties}
    start = file.tell()
    first = _read_row(file, element)
    layout: list[tuple] = []
    for (name, types), value in zip(element.properties.items(), first, strict=True):
        layout += (
            [(f"{name} length", types[0]), (name, types[1], (len(value),))]
            if len(types) == 2
            else [(name, *types)]
        )
    record, available = np.dtype(layout), file.seek(0, 2) - start
    lengths = [name for name, *_ in layout if name.endswith(" length")]
    file.seek(start)
    if element.count * record.itemsize <= available:
        rows = np.frombuffer(file.read(element.count * record.itemsize), record)
        if all((rows[name] == rows[name][0]).all() for name in lengths):
            return {name: rows[name] for name in element.properties}
    if not lengths:
        raise _cut_short(element)
    file.seek(start)
    columns = zip(*(_read_row(file, element) for _ in range(element.count)), strict=True)
    return {name: list(column) for name, column in zip(element.properties, columns, strict=True)}


def _read_row(file: BinaryIO, element: _Element) -> list:
    def take(dtype: np.dtype, count: int) -> tuple:
        code = dtype.char.replace("l", "q").replace("L", "Q")
        return struct.unpack(
            f"{dtype.str[0].replace('|', '<')}{count}{code}", file.read(count * dtype.itemsize)
        )

    try:
        return [
            take(types[1], min(take(types[0], 1)[0], 1 << 24))
            if len(types) == 2
            else take(types[0], 1)[0]
            for types in element.properties.values()
        ]
    except struct.error as error:
        raise _cut_short(element) from error


def _triangles(polygons: np.ndarray | list) -> Int[np.ndarray, "faces 3"]:
    """Each polygon as a fan."""
    if isinstance(polygons, np.ndarray):
        groups = [polygons]
    else:
        groups = [
            np.array([each for each in polygons if len(each) == n])
            for n in sorted(set(map(len, polygons)))
        ]
    fans = [
        group[:, [0, corner, corner + 1]]
        for group in groups
        for corner in range(1, group.shape[1] - 1)
    ]
    return np.concatenate([np.empty((0, 3)), *fans]).astype(np.int64)
