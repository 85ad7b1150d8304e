"""A random mesh for any form in the table of kinds: procedural, or from the catalogue."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float, UInt8

from his_gpt_core.corpus.furniture import fittings, seating, storage
from his_gpt_core.corpus.furniture.catalogue import load_model
from his_gpt_core.corpus.furniture.palette import finish
from his_gpt_core.corpus.furniture.shape import ColouredMesh
from his_gpt_core.world.kinds import FORMS, Form

_BUILDER_MODULES = {"fittings": fittings, "seating": seating, "storage": storage}
_BUILDER_WEIGHT = 6  # A builder is drawn as often as this many catalogue meshes.
_MESH_SCALES = (0.9, 1.12)
_MESH_HEIGHT_SCALES = (0.97, 1.0)
_RECOLOURED_SHARE = 0.5
_LEAST_BRIGHTNESS = 20  # Of 255, so that black faces take the new colour too.


def label_of(form_name: str) -> str:
    return FORMS[form_name].label


def make_shape(
    form_name: str,
    rng: np.random.Generator,
    catalogue: bool,
    width: float | None = None,
    height: float | None = None,
) -> ColouredMesh | None:
    """A random mesh of this form, or None if it has only catalogue meshes and those are not wanted.

    Args:
        catalogue: Whether Sweet Home 3D's meshes may be used.
        width: In metres, in place of a random one. So is `height`.
    """
    form = FORMS[form_name]
    size_m = np.array([rng.uniform(*span) for span in (form.width_m, form.depth_m, form.height_m)])
    size_m[0] = width or size_m[0]
    size_m[2] = height or size_m[2]
    mesh_count = len(form.meshes) if catalogue else 0
    if not mesh_count:
        return _built(form, size_m, rng) if form.builder else None
    if form.builder and rng.random() > mesh_count / (mesh_count + _BUILDER_WEIGHT):
        return _built(form, size_m, rng)
    return _from_catalogue(form, size_m, width, rng)


def _built(form: Form, size_m: Float[np.ndarray, " 3"], rng: np.random.Generator) -> ColouredMesh:
    module, function = form.builder.split(".")
    build = getattr(_BUILDER_MODULES[module], function)
    return build(rng, *size_m).fitted()


def _from_catalogue(
    form: Form, size_m: Float[np.ndarray, " 3"], width_m: float | None, rng: np.random.Generator
) -> ColouredMesh:
    mesh = load_model(form.meshes[rng.integers(len(form.meshes))])
    if not form.stretches:
        size_m = mesh.size * rng.uniform(*_MESH_SCALES, 3)
        size_m[2] *= rng.uniform(*_MESH_HEIGHT_SCALES)
        size_m[0] = width_m or size_m[0]
    colours = mesh.colours
    if form.label != "plant" and rng.random() < _RECOLOURED_SHARE:
        colours = _recoloured(colours, rng)
    mirror = [rng.choice([-1, 1]), 1, 1]
    return replace(mesh, vertices=mesh.vertices * mirror, colours=colours).fitted(size_m)


def _recoloured(
    colours: UInt8[np.ndarray, "faces 3"], rng: np.random.Generator
) -> UInt8[np.ndarray, "faces 3"]:
    """Another finish, with the same light and dark faces."""
    brightness = colours.mean(axis=1, keepdims=True) + _LEAST_BRIGHTNESS
    return (finish(rng) * brightness / brightness.mean()).clip(0, 255).astype(np.uint8)
