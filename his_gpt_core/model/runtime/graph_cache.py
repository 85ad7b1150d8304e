"""Networks are converted to ONNX graphs once, and read from a cache at every later start."""

from __future__ import annotations

import fcntl
import hashlib
import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.stored.weights_file import weights_files
from his_gpt_core.model.runtime.checksums import remembered_sha256
from his_gpt_core.model.runtime.sessions import open_session
from his_gpt_core.world.errors import ErrorCode, HisError

if TYPE_CHECKING:
    from his_gpt_core.model.runtime.graph_writer import GraphWriter

_GRAPH = "graph.onnx"
_SIZES = "sizes.json"  # Written last, so it shows that an entry is whole.
_KEY_DIGITS = 16
_QUICKLY_READ_BYTES = 2**20
_KEPT_UNUSED_S = 30 * 24 * 3600  # Then an entry makes way for a newer one of its network.
_WRITERS = [Path(__file__).with_stem(name) for name in ("graph_writer", "layer_writer")]


class Converted:
    """One network's graphs and arrays, by name: in a folder, or with none, in memory."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder
        self._arrays: dict[str, np.ndarray] = {}
        self._graphs: dict[str, tuple[bytes, dict[str, np.ndarray]]] = {}

    def new_graph(self, name: str) -> GraphWriter:
        """An empty graph, for `add_graph` to finish."""
        from his_gpt_core.model.runtime.graph_writer import GraphWriter

        if self.folder is None:
            return GraphWriter()
        (self.folder / name).mkdir()
        return GraphWriter(self.folder / name)

    def add_graph(self, name: str, graph: GraphWriter, outputs: Sequence[str]) -> None:
        if self.folder is None:
            self._graphs[name] = (graph.serialised(outputs), graph.large)
        else:
            (self.folder / name / _GRAPH).write_bytes(graph.serialised(outputs))

    def add_array(self, name: str, array: np.ndarray) -> None:
        if self.folder is None:
            self._arrays[name] = array
        else:
            np.save(self.folder / f"{name}.npy", array, allow_pickle=False)

    def session(self, name: str, threads: int | None = None, keeps_buffers: bool = False) -> Any:
        """A new session of a graph, with the options of `open_session`."""
        if self.folder is None:
            return open_session(*self._graphs[name], threads, keeps_buffers)
        return open_session(self.folder / name / _GRAPH, None, threads, keeps_buffers)

    def array(self, name: str) -> np.ndarray:
        """It is mapped from disk, so only the rows that are read take memory."""
        if self.folder is None:
            return self._arrays[name]
        return np.asarray(np.load(self.folder / f"{name}.npy", mmap_mode="r"))


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser() / "his-gpt"


def converted(
    name: str, sources: Sequence[Path], convert: Callable[[Converted], None]
) -> Converted:
    """A network from the cache. Where that cannot be written, it is converted in memory.

    Args:
        name: The network's.
        sources: Every file that the result depends on: weights, settings and the converting code.
        convert: Fills an empty `Converted`. Of several processes that start at once, one calls it.
    """
    folder = _entry_folder(name, sources)
    try:
        if not _is_whole(folder):
            _fill(folder, convert)
    except OSError as error:
        logging.getLogger(__name__).warning(
            f"cannot cache {name} in {cache_folder()}, so each start is slower and takes more "
            f"memory (XDG_CACHE_HOME moves the cache): {error}"
        )
        in_memory = Converted()
        convert(in_memory)
        return in_memory
    with suppress(OSError):  # A cache that is filled may be read-only.
        os.utime(folder)
    return Converted(folder)


def converted_weights(
    name: str, folder: Path, sources: Sequence[Path], convert: Callable[[Converted], None]
) -> Converted:
    """`converted`, for a network that was trained into `folder`. `sources` are its other files."""
    try:
        return converted(name, [*weights_files(folder), *sources], convert)
    except KeyError as error:
        message = f"the weights in {folder} are not those of {name}: they lack {error}"
        raise HisError(ErrorCode.MODEL_UNAVAILABLE, message) from error


def is_cached(name: str, sources: Sequence[Path]) -> bool:
    """Whether `converted` would return at once."""
    return _is_whole(_entry_folder(name, sources))


def _entry_folder(name: str, sources: Sequence[Path]) -> Path:
    """Named after contents, so that a cache may be filled on one computer and copied to another."""
    digests = "".join(_digest(path.resolve()) for path in [*sources, *_WRITERS])
    key = hashlib.sha256(digests.encode()).hexdigest()[:_KEY_DIGITS]
    return cache_folder() / "graphs" / name / key


def _digest(path: Path) -> str:
    if path.parent.name == "blobs":  # Hugging Face's cache names each file after its contents.
        return path.name
    return file_sha256(path)


def file_sha256(path: Path) -> str:
    """That of a large file is remembered in the cache."""
    status = path.stat()
    if status.st_size <= _QUICKLY_READ_BYTES:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    # Unlike the time of modification, that of the last change cannot be set back.
    note = f"{path.name}-{status.st_size}-{status.st_ino}-{status.st_ctime_ns}"
    return remembered_sha256(path, cache_folder() / "checksums" / note)


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / _SIZES).read_bytes())
        return all((folder / file).stat().st_size == size for file, size in sizes.items())
    except (OSError, ValueError):
        return False


def _fill(folder: Path, convert: Callable[[Converted], None]) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with folder.parent.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if _is_whole(folder):  # Another process held the lock, and filled it.
            return
        _remove_unused(folder.parent)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            convert(Converted(folder))
            _seal(folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise


def _seal(folder: Path) -> None:
    files = [path for path in folder.rglob("*") if path.is_file()]
    for path in files:
        with path.open("rb") as file:
            os.fsync(file.fileno())  # Robots are switched off without warning.
    sizes = {str(path.relative_to(folder)): path.stat().st_size for path in files}
    write_atomically(folder / _SIZES, json.dumps(sizes).encode())


def _remove_unused(network_folder: Path) -> None:
    for entry in network_folder.iterdir():
        if time.time() - entry.stat().st_mtime > _KEPT_UNUSED_S:
            shutil.rmtree(entry, ignore_errors=True)
