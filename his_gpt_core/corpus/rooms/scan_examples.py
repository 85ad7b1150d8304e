"""Training examples for the segmenter and the scene encoder: one file for each scan of a generated room."""

import io
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import track
from scipy.spatial.transform import Rotation

from his_gpt_core.corpus.rooms.generator import generate_home, generate_room
from his_gpt_core.corpus.rooms.roughening import roughen_room, roughen_scan
from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.stored import version_1_classes
from his_gpt_core.model.scene.encoder import POINT_WIDTH
from his_gpt_core.perception.geometry import group_bounds
from his_gpt_core.perception.naming.object_points import SAMPLES, sample_object
from his_gpt_core.perception.segmentation.patch_graph import describe_patches
from his_gpt_core.world.kinds import FORMS
from his_gpt_core.world.scene import Scene

# New labels go last, so that a seed trains the same network whatever the order of the table.
LABELS = tuple(dict.fromkeys([*version_1_classes.LABELS, *(form.label for form in FORMS.values())]))
_FIRST_SEED = 1_000_000  # clear of the rooms that episodes and tests use
_STYLE_SHARES = {"fused": 0.27, "model": 0.25, "headset": 0.3, "view": 0.18}
_FEWEST_OBJECT_POINTS = 12
FIRST_ROUGH = 50_000  # scans from this number on are roughened


def scan_number(number: int, catalogue: bool = True) -> Scene:
    rng = np.random.default_rng([number, 4])
    seed, style = (
        _FIRST_SEED + number,
        str(rng.choice(list(_STYLE_SHARES), p=list(_STYLE_SHARES.values()))),
    )
    is_home = rng.random() < 0.12
    room = (
        generate_home(seed, int(rng.integers(2, 4)), catalogue)
        if is_home
        else generate_room(seed, None, catalogue)
    )
    spacing_m = rng.uniform(0.031, 0.042)
    if number < FIRST_ROUGH:
        return room.scan(seed, style, spacing_m)
    scan = roughen_room(room, rng).scan(seed, style, spacing_m, harshness=rng.uniform(1, 3))
    return Scene.from_labelled(roughen_scan(scan.to_cloud(), rng), floor_z=0.0)


def load_examples(
    folder: Path, numbers: range, catalogue: bool = True, workers: int = 1
) -> list[dict[str, np.ndarray]]:
    """Examples that the folder lacks are made first, so a killed run goes on."""
    paths = [folder / f"{number:05}.npz" for number in numbers]
    missing = [path for path in paths if not path.is_file()]
    write = partial(_write_example, catalogue=catalogue)
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        jobs = pool.map(write, missing) if workers > 1 else map(write, missing)
        for _ in track(
            jobs, "scanning rooms", len(missing), console=Console(stderr=True), disable=not missing
        ):
            pass
    examples = []
    for path in paths:
        with np.load(path) as arrays:
            examples.append(dict(arrays))
    return examples


def _write_example(path: Path, catalogue: bool) -> None:
    number = int(path.stem)
    scene, rng = scan_number(number, catalogue), np.random.default_rng([number, 5])
    objects = [item for item in scene.objects if len(item.points) >= _FEWEST_OBJECT_POINTS]
    arrays = {
        "object_points": np.array(
            [sample_object(item.points, item.colours, 0.0) for item in objects], np.float16
        ).reshape(-1, SAMPLES, POINT_WIDTH),
        "object_labels": np.array([item.label for item in objects]),
    }
    buffer = io.BytesIO()
    np.savez(buffer, **arrays, **_labelled_patches(scene, rng))  # type: ignore[arg-type]
    write_atomically(path, buffer.getvalue())


def _labelled_patches(scene: Scene, rng: np.random.Generator) -> dict[str, np.ndarray]:
    cloud = scene.to_cloud()
    if (
        cloud.instances is None or len(cloud) == 0
    ):  # a camera may stand too near a wall to see anything
        return {}
    # The room's frame is only ever estimated, walls are not always square, and furniture comes in all sizes.
    yaw = rng.uniform(0, np.pi / 2) if rng.random() < 0.15 else rng.normal(0, 0.02)
    turn = Rotation.from_rotvec([*rng.normal(0, 0.004, 2), yaw]).as_matrix()
    stretch = rng.uniform(0.92, 1.15) * np.array([1, 1, 0]) + [0, 0, rng.uniform(0.93, 1.1)]
    points = (
        (cloud.points - [*cloud.points[:, :2].mean(axis=0), rng.normal(0, 0.012)])
        * stretch
        @ turn.T
    )
    patches = describe_patches(points, cloud.colours)
    if patches is None:
        return {}
    ids, instance = np.unique(cloud.instances, return_inverse=True)
    votes = np.zeros((len(patches.sizes) + 1, len(ids)))
    np.add.at(votes, (patches.patch_of, instance), 1)
    owner = votes[:-1].argmax(axis=1)
    low, high = group_bounds(instance, points)
    graph = {
        field.name: getattr(patches.graph, field.name).numpy() for field in fields(patches.graph)
    }
    return graph | {
        "neighbours": graph["neighbours"].astype(np.int16),
        "pairs": graph["pairs"].astype(np.int16),
        "owners": owner,
        "purity": votes[:-1].max(axis=1) / votes[:-1].sum(axis=1),
        "owner_labels": np.array([cloud.labels[key] for key in ids]),
        "owner_centres": ((low + high) / 2).astype(np.float32),
        "sizes": patches.sizes,
    }
