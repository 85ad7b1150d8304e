"""Named arrays from `.npz`, `.npy` and `.pkl` files, with nothing in them ever executed."""

import io
import pickle
import zipfile
import zlib
from collections import OrderedDict
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from his_gpt_core.world.errors import ErrorCode, HisError

LARGEST_ARRAY_BYTES = 2**31
_DAMAGE = (ValueError, EOFError, zipfile.BadZipFile, zlib.error, MemoryError)
_HOW_TO_CONVERT = "if you trust it, load it yourself and save plain arrays with numpy.savez"


def read_arrays(path: Path, wanted: Collection[str] | None = None) -> dict[str, np.ndarray]:
    """The arrays of an `.npz`, or a `.npy` under the name "". Only the `wanted` are opened."""
    reading = path.name  # What a message blames.
    with path.open("rb") as stream:
        try:
            loaded = np.load(stream, allow_pickle=False)
            if isinstance(loaded, np.ndarray):
                return {"": loaded}
            arrays = {}
            for member in loaded.zip.infolist():
                key = member.filename.removesuffix(".npy")
                if wanted is not None and key not in wanted:
                    continue
                reading = f"{key!r} in {path.name}"
                if member.file_size > LARGEST_ARRAY_BYTES:
                    raise HisError(
                        ErrorCode.OVER_LIMIT, f"{reading} is larger than the limit of 2 GiB"
                    )
                arrays[key] = np.asarray(loaded[member.filename])
            return arrays
        except _DAMAGE as error:
            raise HisError(ErrorCode.BAD_FILE, f"{reading} {_cause(error)}") from error


def _cause(error: Exception) -> str:
    if "pickle" in str(error):
        return (
            "is a pickle or object array, or not NumPy data at all, "
            f"and pickles are never executed; {_HOW_TO_CONVERT}"
        )
    return f"is damaged or cut short: {error}"


class _Inert:
    """Stands in for a class that a pickle names: it only records what it is given.

    A subclass's `value` then builds the plain value from that record.
    """

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Dtype(_Inert):
    def value(self) -> np.dtype:
        return np.dtype(self.arguments[0]).newbyteorder(self.state[1])


def _from_bytes(data: Any, dtype: _Dtype) -> np.ndarray:
    if dtype.value().hasobject:  # Then `data` is a list of values that were read in the same way.
        return np.array(_plain(data), dtype=object)
    if isinstance(data, str):  # Python 2's bytes.
        data = data.encode("latin1")
    return np.frombuffer(data, dtype.value())


class _Array(_Inert):
    def value(self) -> np.ndarray:
        shape, dtype, column_major, data = self.state[-4:]
        return _from_bytes(data, dtype).reshape(shape, order="F" if column_major else "C").copy()


class _Buffer(_Inert):
    def value(self) -> np.ndarray:
        data, dtype, shape, order = self.arguments[:4]
        return _from_bytes(data, dtype).reshape(shape, order=order).copy()


class _Scalar(_Inert):
    def value(self) -> Any:
        dtype, data = self.arguments
        return _from_bytes(data, dtype)[0]


class _Chumpy(_Inert):
    def value(self) -> Any:
        return _plain(self.state.get("x"))


class _SparseColumns(_Inert):
    def value(self) -> np.ndarray:
        parts = _plain(self.state)
        dense = np.zeros(parts["_shape"])
        columns = np.repeat(np.arange(dense.shape[1]), np.diff(parts["indptr"]))
        dense[parts["indices"], columns] = parts["data"]
        return dense


class _Tensor(_Inert):
    def value(self) -> np.ndarray:
        import torch

        holder, offset, shape, strides = self.arguments[:4]
        storage = torch.load(io.BytesIO(holder.arguments[0]), map_location="cpu", weights_only=True)
        tensor = torch.empty(0, dtype=storage.dtype).set_(storage, offset, shape, strides)
        return tensor.numpy().copy()


# All that a pickle may name, by its top-level package and its own name.
_STAND_INS: dict[tuple[str, str], Any] = {
    ("numpy", "dtype"): _Dtype,
    ("numpy", "ndarray"): _Inert,
    ("numpy", "_reconstruct"): _Array,
    ("numpy", "_frombuffer"): _Buffer,
    ("numpy", "scalar"): _Scalar,
    ("chumpy", "Ch"): _Chumpy,
    ("scipy", "csc_matrix"): _SparseColumns,
    ("torch", "_rebuild_tensor_v2"): _Tensor,
    ("torch", "_load_from_bytes"): _Inert,
    ("collections", "OrderedDict"): OrderedDict,
    ("_codecs", "encode"): lambda text, _encoding: text.encode("latin1"),
    ("copy_reg", "_reconstructor"): lambda kind, _base, _state: kind(),
    ("__builtin__", "object"): _Inert,
    ("__builtin__", "set"): list,
    ("__builtin__", "bytes"): lambda: b"",
}


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        key = (module.split(".")[0], name)
        if key not in _STAND_INS:
            raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
        return _STAND_INS[key]


def _plain(item: Any) -> Any:
    """The item with every stand-in inside it replaced by its value."""
    if isinstance(item, dict):
        return {key: _plain(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return [_plain(value) for value in item]
    return item.value() if isinstance(item, _Inert) and hasattr(item, "value") else item


def read_plain_pickle(path: Path) -> Any:
    """Plain values and arrays from a pickle or an object `.npy`. Nothing it names is called."""
    with path.open("rb") as stream:
        try:
            if path.suffix == ".npy":  # The pickle follows the header.
                np.lib.format.read_magic(stream)
                np.lib.format.read_array_header_1_0(stream)
            return _plain(_InertUnpickler(stream, encoding="latin1").load())
        except Exception as error:  # A damaged pickle can raise nearly anything.
            raise HisError(
                ErrorCode.BAD_FILE,
                f"{path.name} is not a pickle of plain arrays ({error}); {_HOW_TO_CONVERT}",
            ) from error
