"""Every kind of furniture: its label, its sizes, and where its shapes come from."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from his_gpt_core.corpus.furniture import fittings, seating, storage
from his_gpt_core.corpus.furniture.catalogue import load_model
from his_gpt_core.corpus.furniture.models import MODELS
from his_gpt_core.corpus.furniture.palette import finish
from his_gpt_core.corpus.furniture.shape import ColouredMesh


@dataclass(frozen=True)
class Kind:
    """Sizes are (least, most) in metres. A catalogue mesh keeps roughly its own size unless the kind `stretches`."""

    width: tuple[float, float] = (0.3, 0.5)
    depth: tuple[float, float] = (0.3, 0.5)
    height: tuple[float, float] = (0.3, 0.5)
    build: Callable[[np.random.Generator, float, float, float], ColouredMesh] | None = None
    stretches: bool = False
    label: str = ""


KINDS = {
    "chair": Kind((0.4, 0.56), (0.42, 0.56), (0.72, 1.05), seating.chair),
    "armchair": Kind((0.62, 1.05), (0.65, 0.95), (0.68, 1.1), seating.sofa),
    "office chair": Kind((0.55, 0.7), (0.55, 0.68), (0.82, 1.3), seating.office_chair),
    "stool": Kind((0.3, 0.55), (0.32, 0.48), (0.38, 0.78), seating.stool),
    "bench": Kind((0.9, 1.7), (0.32, 0.45), (0.42, 0.5), seating.bench),
    "sofa": Kind((1.4, 2.9), (0.78, 1.1), (0.66, 1.02), seating.sofa),
    "corner sofa": Kind((2.1, 3.4), (1.4, 2.4), (0.68, 0.95), seating.corner_sofa, label="sofa"),
    "bed": Kind((0.9, 2.1), (1.95, 2.3), (0.7, 1.35), seating.bed),
    "bunk bed": Kind(label="bed"),
    "dining table": Kind((0.85, 2.2), (0.72, 1.1), (0.7, 0.8), seating.table, True),
    "coffee table": Kind((0.6, 1.5), (0.5, 0.9), (0.3, 0.52), seating.table, True),
    "side table": Kind((0.36, 0.65), (0.36, 0.6), (0.42, 0.7), seating.table, True),
    "console table": Kind((0.8, 1.6), (0.3, 0.5), (0.7, 0.95), seating.table, label="table"),
    "desk": Kind((0.95, 2.2), (0.52, 0.9), (0.7, 0.8), seating.desk),
    "cabinet": Kind((0.4, 1.9), (0.35, 0.6), (0.6, 1.45), storage.cabinet),
    "wardrobe": Kind((0.75, 2.8), (0.48, 0.68), (1.75, 2.35), storage.cabinet, True),
    "dresser": Kind((0.7, 1.7), (0.4, 0.55), (0.72, 1.2), storage.cabinet, True),
    "nightstand": Kind((0.36, 0.7), (0.34, 0.52), (0.4, 0.7), storage.cabinet, True),
    "tv stand": Kind((0.9, 2.4), (0.35, 0.55), (0.35, 0.65), storage.tv_stand, True),
    "kitchen counter": Kind((0.6, 2.6), (0.58, 0.66), (0.86, 0.94), storage.counter, True),
    "wall cabinet": Kind((0.6, 2.4), (0.3, 0.4), (0.55, 0.85), storage.cabinet, True),
    "bookcase": Kind((0.5, 2.0), (0.26, 0.45), (0.9, 2.3), storage.bookcase),
    "wall unit": Kind((1.8, 4.2), (0.28, 0.45), (1.7, 2.4), storage.bookcase, label="bookcase"),
    "shelf": Kind((0.5, 1.6), (0.28, 0.5), (0.7, 2.0), storage.open_shelf),
    "shoe rack": Kind((0.5, 1.2), (0.25, 0.38), (0.4, 0.9), storage.open_shelf),
    "television": Kind((0.7, 1.65), (0.16, 0.3), build=fittings.screen),
    "wall television": Kind(
        (0.8, 1.7), (0.05, 0.12), build=fittings.flat_screen, label="television"
    ),
    "monitor": Kind((0.42, 0.85), (0.15, 0.24), build=fittings.screen),
    "laptop": Kind((0.3, 0.38), (0.2, 0.25), (0.2, 0.24), fittings.laptop),
    "refrigerator": Kind((0.55, 0.95), (0.6, 0.78), (1.4, 2.0), storage.refrigerator, True),
    "stove": Kind((0.5, 0.9), (0.58, 0.65), (0.85, 0.92), storage.stove, True),
    "microwave": Kind((0.44, 0.58), (0.32, 0.42), (0.25, 0.33), storage.microwave, True),
    "range hood": Kind((0.58, 0.95), (0.42, 0.52), (0.4, 0.8), storage.range_hood),
    "sink": Kind((0.5, 1.1), (0.42, 0.6), (0.8, 0.9), storage.sink),
    "wall sink": Kind(label="sink"),
    "toilet": Kind((0.36, 0.42), (0.6, 0.72), (0.7, 0.84), storage.toilet),
    "bathtub": Kind((1.5, 1.85), (0.7, 0.85), (0.5, 0.62), storage.bathtub),
    "washing machine": Kind((0.58, 0.62), (0.52, 0.62), (0.82, 0.88), storage.washing_machine),
    "fireplace": Kind((1.0, 1.7), (0.18, 0.45), (0.95, 1.35), storage.fireplace, True),
    "piano": Kind((1.35, 1.55), (0.52, 0.65), (0.95, 1.3), storage.piano, True),
    "grand piano": Kind(label="piano"),
    "radiator": Kind((0.5, 1.5), (0.07, 0.14), (0.45, 0.7), storage.radiator, True),
    "plant": Kind((0.35, 1.0), (0.4, 0.9), (0.6, 1.9), fittings.plant),
    "small plant": Kind((0.2, 0.45), (0.2, 0.45), (0.25, 0.6), fittings.plant, label="plant"),
    "trash can": Kind((0.22, 0.42), (0.22, 0.38), (0.28, 0.72), fittings.bin_, True),
    "floor lamp": Kind((0.28, 0.55), height=(1.3, 1.85), build=fittings.lamp),
    "table lamp": Kind((0.18, 0.38), height=(0.3, 0.65), build=fittings.lamp),
    "pendant lamp": Kind((0.25, 0.8), (0.3, 0.7), (0.5, 1.0), fittings.pendant, True),
    "wall lamp": Kind((0.14, 0.26), (0.12, 0.22), (0.15, 0.35), fittings.vase),
    "exercise ball": Kind((0.45, 0.8), build=fittings.ball),
    "exercise bench": Kind((0.5, 0.9), (1.1, 1.4), (0.5, 1.25), seating.exercise_bench),
    "barbell": Kind((0.9, 2.0), height=(0.22, 0.45), build=fittings.barbell),
    "box": Kind((0.22, 0.6), (0.2, 0.45), (0.12, 0.42), fittings.block),
    "bag": Kind((0.28, 0.55), (0.15, 0.35), (0.25, 0.5), fittings.soft),
    "cushion": Kind((0.35, 0.55), (0.12, 0.18), (0.3, 0.45), fittings.cushion),
    "vase": Kind((0.1, 0.25), height=(0.18, 0.5), build=fittings.vase),
    "bottle": Kind((0.07, 0.09), height=(0.2, 0.33), build=fittings.bottle),
    "cup": Kind((0.08, 0.1), (0.08, 0.1), (0.08, 0.13), fittings.bin_),
    "book": Kind((0.14, 0.24), (0.2, 0.3), (0.03, 0.12), fittings.block),
    "rug": Kind((1.2, 3.0), (0.9, 2.2), (0.008, 0.02), fittings.rug),
    "picture": Kind((0.3, 1.4), (0.015, 0.05), (0.3, 0.9), fittings.picture),
    "mirror": Kind((0.4, 1.1), (0.015, 0.04), (0.55, 1.0), fittings.mirror),
    "curtain": Kind((0.3, 0.8), (0.05, 0.12), (1.9, 2.25), fittings.curtain, True),
    "door": Kind(depth=(0.04, 0.04), height=(2.03, 2.03), build=fittings.door),
    "window": Kind(depth=(0.04, 0.07), build=fittings.window),
}
KINDS |= {name: Kind() for name in MODELS if name not in KINDS}


def label_of(kind: str) -> str:
    return KINDS[kind].label or kind


def make_shape(
    kind: str,
    rng: np.random.Generator,
    catalogue: bool,
    width: float | None = None,
    height: float | None = None,
) -> ColouredMesh | None:
    """A random shape of this kind, or None if it has only catalogue meshes and those are not wanted."""
    spec = KINDS[kind]
    size = np.array([rng.uniform(*extent) for extent in (spec.width, spec.depth, spec.height)])
    size[0], size[2] = width or size[0], height or size[2]
    models = MODELS.get(kind, "").split() if catalogue else []
    if not models or (spec.build and rng.random() > len(models) / (len(models) + 6)):
        return spec.build(rng, *size).fitted() if spec.build else None
    shape = load_model(models[rng.integers(len(models))])
    if not spec.stretches:
        size = shape.size * rng.uniform(0.9, 1.12, 3) * [1, 1, rng.uniform(0.97, 1.0)]
        size[0] = width or size[0]
    colours = shape.colours
    if label_of(kind) != "plant" and rng.random() < 0.5:
        brightness = colours.mean(axis=1, keepdims=True) + 20
        colours = (finish(rng) * brightness / brightness.mean()).clip(0, 255).astype(np.uint8)
    return replace(
        shape, vertices=shape.vertices * [rng.choice([-1, 1]), 1, 1], colours=colours
    ).fitted(size)
