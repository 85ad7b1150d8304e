"""Scene files: PLY, PCD, meshes and ScanNet's folders in; a labelled PLY out."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.scenes import mesh, pcd, ply
from his_gpt_core.formats.scenes.axes import (
    UNITS,
    UP_AXES,
    require_room_sized,
    require_upright,
    to_metres_z_up,
)
from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.errors import ErrorCode, HisError, require_choice
from his_gpt_core.world.scene import NO_OBJECT, Scene

MESH_SUFFIXES = (".obj", ".stl", ".off", ".glb", ".gltf")
SUFFIXES = (".ply", ".pcd", *MESH_SUFFIXES)
LARGEST_FILE_BYTES = 2 * 1024**3
FORMAT_VERSION = 1
_PICKLE_SUFFIXES = (".pkl", ".pickle", ".pth", ".pt")
_COLOUR_FIELDS = (
    ("red", "green", "blue"),
    ("r", "g", "b"),
    ("diffuse_red", "diffuse_green", "diffuse_blue"),
)
_INSTANCE_FIELDS = ("instance", "instance_id", "object_id", "scalar_instance")
_SCANNET_MESH = "_vh_clean_2"


def read_cloud(path: Path | str, up: str = "z", unit: str = "m") -> Cloud:
    """The file's finite points in metres with Z up, and its labels if it has any. Meshes are sampled.

    `up="camera"` only turns an optical frame's axes; `perception.levelling` takes out the camera's tilt.
    """
    require_choice("up axis", up, UP_AXES)
    require_choice("unit", unit, UNITS)
    path = _scene_path(Path(path))
    try:
        cloud, faces = _read_vertices(path)
        cloud = _with_labels(cloud, path)
        finite = np.isfinite(cloud.points).all(axis=1)
        if not finite.any():
            raise ValueError("it has no finite points")
        with np.errstate(invalid="ignore"):
            cloud = to_metres_z_up(cloud, up, unit)
        require_room_sized(cloud.points[finite], str(path), unit)
        if faces is not None:
            cloud = mesh.sample_surface(cloud, faces)
            finite = np.isfinite(cloud.points).all(axis=1)
    except (ValueError, KeyError, IndexError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise HisError(ErrorCode.BAD_FILE, f"cannot read {path}: {cause}") from error
    cloud = cloud if finite.all() else cloud.select(finite)
    if up != "camera" and not is_camera_view(path, cloud):
        require_upright(cloud, str(path), up)
    return cloud


def is_camera_view(path: Path | str, cloud: Cloud) -> bool:
    """Whether this is an organised PCD still in its optical frame, where every point lies in a cone along z."""
    if Path(path).suffix.lower() != ".pcd" or not pcd.is_organised(Path(path)):
        return False
    return bool(
        (np.abs(cloud.points[:, :2]).max(axis=1) <= 2 * np.abs(cloud.points[:, 2])).mean() > 0.999
    )


def write_scene(scene: Scene, path: Path | str) -> None:
    """Write a binary PLY with an `instance` for each point, and the objects' names in the .json beside it."""
    path = Path(path)
    if path.suffix.lower() != ".ply":
        raise HisError(
            ErrorCode.BAD_REQUEST, f"a scene is written as a .ply file, not as {path.name!r}"
        )
    cloud = scene.to_cloud()
    far = (
        len(cloud) > 0 and np.abs(cloud.points).max() > 1000
    )  # where float32 would lose millimetres
    fields = [
        (axis, *(("double", "<f8") if far else ("float", "<f4")), cloud.points[:, i])
        for i, axis in enumerate("xyz")
    ]
    if cloud.colours is not None:
        fields += [
            (name, "uchar", "u1", cloud.colours[:, i]) for i, name in enumerate(_COLOUR_FIELDS[0])
        ]
    fields.append(("instance", "int", "<i4", np.asarray(cloud.instances)))
    rows = np.rec.fromarrays(
        [field[3] for field in fields], dtype=[(field[0], field[2]) for field in fields]
    )
    properties = "".join(f"property {kind} {name}\n" for name, kind, *_ in fields)
    header = f"ply\nformat binary_little_endian 1.0\nelement vertex {len(rows)}\n{properties}end_header\n"
    objects = [
        {"id": int(item.id), "label": item.label, "confidence": round(float(item.confidence), 3)}
        | ({"name": item.name} if item.name else {})
        for item in scene.objects
    ]
    write_atomically(path, header.encode() + rows.tobytes())
    listing = json.dumps({"format_version": FORMAT_VERSION, "objects": objects}, indent=1)
    write_atomically(path.with_suffix(".json"), f"{listing}\n".encode())


def read_names(path: Path | str) -> dict[int, str]:
    """What users call the objects of a scene file, by id."""
    return {
        key: str(entry["name"])
        for key, entry in _listing(_scene_path(Path(path))).items()
        if entry.get("name")
    }


def _scene_path(path: Path) -> Path:
    if path.is_dir():
        found = [*path.glob("scene.ply"), *sorted(path.glob(f"*{_SCANNET_MESH}.ply"))]
        if not found:
            raise HisError(
                ErrorCode.BAD_FILE,
                f"the folder {path} holds no scene.ply and no *{_SCANNET_MESH}.ply",
            )
        path = found[0]
    if not path.is_file():
        raise HisError(ErrorCode.BAD_FILE, f"there is no scene file {path}")
    if path.suffix.lower() in _PICKLE_SUFFIXES:
        raise HisError(
            ErrorCode.BAD_FILE,
            f"{path} is a pickle, which could run code, so it is not opened: if you trust it, load it yourself and "
            "save it with trimesh.PointCloud(points, colours).export('scene.ply')",
        )
    require_choice("kind of scene file", path.suffix.lower(), SUFFIXES, ErrorCode.BAD_FILE)
    if path.stat().st_size > LARGEST_FILE_BYTES:
        raise HisError(
            ErrorCode.OVER_LIMIT, f"{path} is over the limit of 2 GiB: thin it to about 1 cm first"
        )
    return path


def _read_vertices(path: Path) -> tuple[Cloud, np.ndarray | None]:
    if path.suffix.lower() == ".pcd":
        return _cloud_from_fields(pcd.read_pcd_fields(path)), None
    if path.suffix.lower() == ".ply":
        fields, faces = ply.read_ply_fields(path)
        return _cloud_from_fields(fields), faces
    return mesh.read_mesh(path)


def _cloud_from_fields(fields: dict[str, np.ndarray]) -> Cloud:
    points = np.column_stack([fields[axis] for axis in "xyz"])
    points = points.astype(np.float64 if points.dtype.itemsize > 4 else np.float32)
    colours = None
    if (packed := fields.get("rgb", fields.get("rgba"))) is not None and packed.dtype.itemsize == 4:
        bits = np.ascontiguousarray(packed).view(f"{packed.dtype.str[0]}u4")
        colours = np.column_stack([bits >> 16, bits >> 8, bits]).astype(np.uint8)
    for names in _COLOUR_FIELDS:
        if all(name in fields for name in names):
            channels = np.nan_to_num(np.column_stack([fields[name] for name in names]))
            brightest = channels.max(initial=0)
            scale = (
                255
                if channels.dtype.kind == "f" and brightest <= 1
                else 1 / 257
                if brightest > 255
                else 1
            )
            colours = np.round(channels * float(scale)).clip(0, 255).astype(np.uint8)
    instances = next((fields[name] for name in _INSTANCE_FIELDS if name in fields), None)
    if instances is not None:
        instances = (
            np.nan_to_num(instances, nan=NO_OBJECT)
            .astype(np.int64)
            .astype(np.int32)
            .clip(min=NO_OBJECT)
        )
    return Cloud(points, colours, instances)


def _with_labels(cloud: Cloud, path: Path) -> Cloud:
    scan = path.stem.removesuffix(".labels").removesuffix(_SCANNET_MESH)
    aggregation = path.with_name(f"{scan}.aggregation.json")
    if _SCANNET_MESH in path.stem and aggregation.is_file():
        segments = np.array(
            _read_json(path.with_name(f"{scan}{_SCANNET_MESH}.0.010000.segs.json"))["segIndices"]
        )
        if len(segments) != len(cloud):
            raise ValueError(
                f"it has {len(cloud)} vertices, but its segs.json lists {len(segments)}"
            )
        instances = np.full(len(cloud), NO_OBJECT, np.int32)
        groups = _read_json(aggregation)["segGroups"]
        for group in groups:
            instances[np.isin(segments, group["segments"])] = group["objectId"]
        return replace(
            cloud,
            instances=instances,
            labels={group["objectId"]: group["label"] for group in groups},
        )
    if cloud.instances is None:
        return cloud
    return replace(cloud, labels={key: entry["label"] for key, entry in _listing(path).items()})


def _listing(path: Path) -> dict[int, dict[str, Any]]:
    beside = path.with_suffix(".json")
    if not beside.is_file():
        return {}
    listing = _read_json(beside)
    try:
        entries = {
            int(entry["id"]): entry | {"label": entry["label"].strip("\0")}
            for entry in listing["objects"]
        }
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        form = '{"objects": [{"id": 0, "label": "floor"}, ...]}'
        raise HisError(ErrorCode.BAD_FILE, f"{beside} must have the form {form}") from error
    if len(entries) < len(listing["objects"]):
        raise HisError(ErrorCode.BAD_FILE, f"{beside} gives the same id to two objects")
    return entries


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise HisError(ErrorCode.BAD_FILE, f"{path} is not valid JSON: {error}") from error
