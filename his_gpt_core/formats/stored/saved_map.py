"""A `Scene` as bytes: a zip of plain arrays and one JSON header, with checksums and no pickle."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.grid import FloorGrid
from his_gpt_core.world.scene import Scene, SceneObject

SUFFIX = ".hismap"
FORMAT_VERSION = 1


def encode_scene(scene: Scene) -> bytes:
    arrays = {"clutter/points": scene.clutter.points, "clutter/colours": scene.clutter.colours}
    for item in scene.objects:
        arrays |= {
            f"{item.id}/{field}": getattr(item, field)
            for field in ("points", "colours", "embedding")
        }
    header = {
        "format_version": FORMAT_VERSION,
        "revision": int(scene.revision),
        "next_id": int(scene.next_id),
        "floor_z": float(scene.floor_z),
        "objects": [
            {
                "id": int(item.id),
                "label": item.label,
                "name": item.name,
                "confidence": float(item.confidence),
            }
            for item in scene.objects
        ],
    }
    if scene.grid is not None:
        arrays["grid/cells"] = scene.grid.cells
        header["grid"] = {"origin": scene.grid.origin.tolist(), "cell_m": float(scene.grid.cell_m)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("map.json"), json.dumps(header))
        for name, array in arrays.items():
            if array is not None:
                with archive.open(f"{name}.npy", "w") as entry:
                    np.save(entry, array, allow_pickle=False)
    return buffer.getvalue()


def decode_scene(data: bytes, source: str = "the saved map") -> Scene:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            header = json.loads(archive.read("map.json"))
            if header["format_version"] > FORMAT_VERSION:
                raise HisError(
                    ErrorCode.BAD_FILE,
                    f"{source} has format version {header['format_version']}, and this release reads up to "
                    f"{FORMAT_VERSION}: upgrade his-gpt",
                )
            arrays = {
                name.removesuffix(".npy"): np.load(
                    io.BytesIO(archive.read(name)), allow_pickle=False
                )
                for name in archive.namelist()
                if name.endswith(".npy")
            }
        objects = tuple(
            SceneObject(
                entry["id"],
                entry["label"],
                arrays[f"{entry['id']}/points"],
                arrays.get(f"{entry['id']}/colours"),
                entry["confidence"],
                entry["name"],
                arrays.get(f"{entry['id']}/embedding"),
            )
            for entry in header["objects"]
        )
        for item in objects:
            if len(Cloud(item.points, item.colours)) == 0:
                raise ValueError(f"object {item.id} has no points")
        grid = None
        if "grid" in header:
            grid = FloorGrid(
                arrays["grid/cells"], np.array(header["grid"]["origin"]), header["grid"]["cell_m"]
            )
        clutter = Cloud(arrays["clutter/points"], arrays.get("clutter/colours"))
        return Scene(
            objects, clutter, header["floor_z"], grid, header["revision"], header.get("next_id", 0)
        )
    except HisError as error:
        if error.code != ErrorCode.BAD_CLOUD:
            raise
        raise HisError(ErrorCode.BAD_FILE, f"{source} is damaged: {error}") from error
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, RuntimeError) as error:
        raise HisError(
            ErrorCode.BAD_FILE, f"{source} is damaged, or is not a saved map: {error}"
        ) from error


def save_scene(scene: Scene, path: Path | str) -> None:
    write_atomically(Path(path), encode_scene(scene))


def load_scene(path: Path | str) -> Scene:
    return decode_scene(Path(path).read_bytes(), str(path))
