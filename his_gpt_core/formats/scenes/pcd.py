"""The Point Cloud Library's PCD files: ascii, binary and binary_compressed."""

import io
import struct
from pathlib import Path
from typing import BinaryIO

import numpy as np

_KINDS = {"F": "f", "I": "i", "U": "u"}
_LONGEST_HEADER_LINES = 200


def read_pcd_fields(path: Path) -> dict[str, np.ndarray]:
    """Each single-valued field, by its lower-case name. Raises ValueError with the cause."""
    with path.open("rb") as file:
        header = _read_header(file)
        body = file.read()
    names = [name.lower() for name in header["FIELDS"]]
    repeats = [int(value) for value in header.get("COUNT", ["1"] * len(names))]
    types = [
        np.dtype(f"<{_KINDS[kind]}{size}")
        for kind, size in zip(header["TYPE"], header["SIZE"], strict=True)
    ]
    # Numbered, because PCL names every padding field "_".
    record = np.dtype(
        [
            (str(i), *field)
            for i, field in enumerate(zip(types, [(n,) for n in repeats], strict=True))
        ]
    )
    count = (
        int(header["POINTS"][0])
        if "POINTS" in header
        else int(header["WIDTH"][0]) * int(header["HEIGHT"][0])
    )
    encoding = header["DATA"][0].lower()
    if count == 0:
        columns = [np.empty((0, 1), dtype) for dtype in types]
    elif encoding == "ascii":
        table = np.loadtxt(io.BytesIO(body), ndmin=2)
        if table.shape != (count, sum(repeats)):
            raise ValueError(
                f"its header promises {count} rows of {sum(repeats)} values, but it has {table.shape}"
            )
        columns = np.split(table, np.cumsum(repeats)[:-1], axis=1)
    elif encoding == "binary":
        _require_length(len(body), count * record.itemsize)
        rows = np.frombuffer(body, record, count)
        columns = [rows[str(i)] for i in range(len(names))]
    elif encoding == "binary_compressed":
        _require_length(len(body), 8)
        packed_length, _ = struct.unpack_from("<II", body)
        _require_length(len(body), 8 + packed_length)
        data = _lzf_decompress(body[8 : 8 + packed_length])
        _require_length(len(data), count * record.itemsize)
        starts = np.cumsum(
            [0, *(count * n * dtype.itemsize for n, dtype in zip(repeats, types, strict=True))]
        )
        columns = [
            np.frombuffer(data, dtype, count * n, start).reshape(count, n)
            for dtype, n, start in zip(types, repeats, starts[:-1], strict=True)
        ]
    else:
        raise ValueError(f"unknown DATA {encoding!r}; choose from ascii, binary, binary_compressed")
    fields = {
        name: column[:, 0]
        for name, column in zip(names, columns, strict=True)
        if column.shape[1] == 1
    }
    if encoding == "ascii":
        for name in {"rgb", "rgba"} & fields.keys():
            # PCL prints packed colour as an integer; older versions print the float that has the same bits.
            value = np.nan_to_num(fields[name])
            whole = (value == np.round(value)).all() and (value >= 0).all() and value.max() < 2**32
            fields[name] = value.astype(np.uint32 if whole else np.float32)
    return fields


def is_organised(path: Path) -> bool:
    """Whether the points are the pixels of an image."""
    with path.open("rb") as file:
        return int(_read_header(file).get("HEIGHT", ["1"])[0]) > 1


def _read_header(file: BinaryIO) -> dict[str, list[str]]:
    header = {}
    for _ in range(_LONGEST_HEADER_LINES):
        key, *values = file.readline().decode("utf-8-sig", "replace").split() or ["#"]
        header[key.upper()] = values
        if "DATA" in header:
            for needed in ("FIELDS", "SIZE", "TYPE", "DATA"):
                if not header.get(needed):
                    raise ValueError(f"its header has no {needed}")
            return header
    raise ValueError("it has no PCD header")


def _require_length(found: int, needed: int) -> None:
    if found < needed:
        raise ValueError(f"it is cut short: {found} bytes of data where {needed} are needed")


def _lzf_decompress(packed: bytes) -> bytearray:
    """LZF, which the standard library lacks: literal runs, and copies of what came before."""
    out = bytearray()
    at = 0
    while at < len(packed):
        control = packed[at]
        at += 1
        if control < 32:
            out += packed[at : at + control + 1]
            at += control + 1
            continue
        length = (control >> 5) + 2
        if length == 9:
            length += packed[at]
            at += 1
        back = ((control & 31) << 8) + packed[at] + 1
        at += 1
        start = len(out) - back
        if start < 0:
            raise ValueError("its compressed data is damaged")
        out += (
            out[start : start + length]
            if back >= length
            else (out[start:] * (length // back + 1))[:length]
        )
    return out
