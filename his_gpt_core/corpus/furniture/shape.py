"""Coloured triangle meshes, and the solids that procedural furniture is made of.

A piece of furniture stands on z = 0 around the origin, with its width along x and its front
towards -y. A solid has a `size` along x, y and z, and `at` is the middle of its underside.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from jaxtyping import Float, Int, UInt8
from numpy.typing import ArrayLike

ORIGIN = (0, 0, 0)
SIDES = (-1, 1)  # The signs of the two ends of an axis.

_BOX_CORNERS = np.array([[x, y, z] for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])
_BOX_SIDES = np.array(
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4], [1, 5, 7, 3]]
)
_BOX_FACES = np.concatenate([_BOX_SIDES[:, :3], _BOX_SIDES[:, [0, 2, 3]]])
_UNIT_CUBE_BASE = (0.5, 0.5, 0)  # The middle of its underside.

_SEGMENTS = 14  # Around each ring of a round solid.
_FIRST_VERTEX_SEGMENTS = 0.25  # How far round from +x a ring starts.
_PADDED_RINGS = 9

_ROD_REFERENCE = (0, 1, 0.01)  # A rod's cross-section is squared up to this direction, nearly y...
_ROD_ALONG_Y_COSINE = 0.9  # ...or to x, if the rod itself runs this closely along y.

# These guard divisions.
_MIN_EXTENT_M = 1e-6
_MIN_NORM = 1e-9
_MIN_PLAN_AREA_M2 = 1e-7  # Seen from above, an upright triangle has none.


@dataclass(frozen=True, eq=False)
class ColouredMesh:
    """Triangles in metres, each of one colour."""

    vertices: Float[np.ndarray, "vertices 3"]
    faces: Int[np.ndarray, "faces 3"]
    colours: UInt8[np.ndarray, "faces 3"]

    @cached_property
    def size(self) -> Float[np.ndarray, " 3"]:
        """The sides of the axis-aligned bounding box."""
        return np.ptp(self.vertices, axis=0)

    def moved(self, offset: ArrayLike = ORIGIN, turn: float = 0.0) -> ColouredMesh:
        """Turned about z by `turn` radians, then shifted."""
        return replace(self, vertices=self.vertices @ turn_about_z(turn).T + np.asarray(offset))

    def fitted(self, size: ArrayLike | None = None) -> ColouredMesh:
        """Centred over the origin and stood on z = 0, stretched to `size` if one is given."""
        from_corner = self.vertices - self.vertices.min(axis=0)
        unit = from_corner / self.size.clip(min=_MIN_EXTENT_M) - _UNIT_CUBE_BASE
        return replace(self, vertices=unit * (self.size if size is None else np.asarray(size)))

    def leaning(self, slope: float) -> ColouredMesh:
        """Sheared backwards by `slope` metres for each metre of height, as a backrest is."""
        rise = self.vertices[:, 2:] - self.vertices[:, 2].min()
        return replace(self, vertices=self.vertices + rise * [0, slope, 0])

    def heights_at(
        self, xy: Float[np.ndarray, "places 2"], below: float = np.inf
    ) -> Float[np.ndarray, " places"]:
        """The highest surface over each place that is lower than `below`, or 0."""
        a, b, c = self.vertices[self.faces].transpose(1, 0, 2)
        area = _cross(b - a, c - a)
        has_area = np.abs(area) > _MIN_PLAN_AREA_M2
        a, b, c, area = (values[has_area] for values in (a, b, c, area))

        # The barycentric coordinates of each place in each triangle.
        offset = xy[:, None] - a[:, :2]
        u = _cross(offset, c - a) / area
        v = _cross(b - a, offset) / area
        is_inside = (u >= 0) & (v >= 0) & (u + v <= 1)

        z = a[:, 2] + u * (b - a)[:, 2] + v * (c - a)[:, 2]
        return np.where(is_inside & (z < below), z, 0).max(axis=1, initial=0)


def turn_about_z(angle: float) -> Float[np.ndarray, "3 3"]:
    """The matrix of an anticlockwise rotation by `angle` radians."""
    cos = np.cos(angle)
    sin = np.sin(angle)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def centred_steps(count: int) -> Float[np.ndarray, " count"]:
    """Positions one apart and centred on zero: -1, 0 and 1 for a count of three."""
    return np.arange(count) - (count - 1) / 2


def joined(shapes: Iterable[ColouredMesh]) -> ColouredMesh:
    """One mesh of all the triangles, in the order given."""
    parts = list(shapes)
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    return ColouredMesh(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([part.colours for part in parts]),
    )


def box(size: ArrayLike, at: ArrayLike, colour: ArrayLike) -> ColouredMesh:
    """An axis-aligned box of eight vertices."""
    return _painted(_BOX_CORNERS * np.asarray(size) + np.asarray(at), _BOX_FACES, colour)


def lathed(
    size: ArrayLike,
    at: ArrayLike,
    colour: ArrayLike,
    radii: ArrayLike = (1, 1),
    closed: bool = True,
) -> ColouredMesh:
    """A solid of revolution whose relative radius runs through `radii` from bottom to top.

    Unless it is `closed`, it is a tube with no top or bottom.
    """
    profile = np.asarray(radii, float)
    levels = np.linspace(0, 1, len(profile))
    if closed:
        profile = np.r_[0, profile, 0]
        levels = np.r_[0, levels, 1]
    return _rings(profile, levels, 1.0, size, at, colour)


def padded(
    size: ArrayLike, at: ArrayLike, colour: ArrayLike, roundness: float = 0.3
) -> ColouredMesh:
    """A superellipsoid: a box at roundness 0, a cushion at 0.3 and a ball at 1."""
    latitude = np.linspace(-np.pi / 2, np.pi / 2, _PADDED_RINGS)
    profile = _signed_power(np.cos(latitude), roundness)
    profile[[0, -1]] = 0
    levels = (_signed_power(np.sin(latitude), roundness) + 1) / 2
    return _rings(profile, levels, roundness, size, at, colour)


def rod(start: ArrayLike, end: ArrayLike, thickness: float, colour: ArrayLike) -> ColouredMesh:
    """A square bar between two points."""
    along = np.asarray(end, float) - np.asarray(start)
    is_clear_of_y = abs(along[1]) < _ROD_ALONG_Y_COSINE * np.linalg.norm(along)
    across = np.cross(along, _ROD_REFERENCE if is_clear_of_y else (1, 0, 0))
    sides = np.array([across, np.cross(along, across)])
    sides *= thickness / np.linalg.norm(sides, axis=1, keepdims=True).clip(min=_MIN_NORM)
    vertices = _BOX_CORNERS @ np.vstack([sides, along]) + np.asarray(start)
    return _painted(vertices, _BOX_FACES, colour)


def _rings(
    profile: np.ndarray,
    levels: np.ndarray,
    roundness: float,
    size: ArrayLike,
    at: ArrayLike,
    colour: ArrayLike,
) -> ColouredMesh:
    """A skin over a stack of superellipses, of relative radii `profile` at heights `levels`."""
    angle = (np.arange(_SEGMENTS) + _FIRST_VERTEX_SEGMENTS) * 2 * np.pi / _SEGMENTS
    x = 0.5 * np.outer(profile, _signed_power(np.cos(angle), roundness))
    y = 0.5 * np.outer(profile, _signed_power(np.sin(angle), roundness))
    unit = np.column_stack([x.ravel(), y.ravel(), np.repeat(levels, _SEGMENTS)])
    return _painted(unit * np.asarray(size) + np.asarray(at), _ring_faces(len(profile)), colour)


@cache
def _ring_faces(rings: int) -> Int[np.ndarray, "faces 3"]:
    here = np.arange((rings - 1) * _SEGMENTS)
    beside = here - here % _SEGMENTS + (here + 1) % _SEGMENTS
    lower = np.column_stack([here, beside, beside + _SEGMENTS])
    upper = np.column_stack([here, beside + _SEGMENTS, here + _SEGMENTS])
    return np.concatenate([lower, upper])


def _painted(vertices: np.ndarray, faces: np.ndarray, colour: ArrayLike) -> ColouredMesh:
    colours = np.broadcast_to(np.asarray(colour).astype(np.uint8), (len(faces), 3))
    return ColouredMesh(vertices, faces, colours)


def _signed_power(values: np.ndarray, power: float) -> np.ndarray:
    return np.sign(values) * np.abs(values) ** power


def _cross(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The z of the cross product."""
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]
