"""Depth images: their stray pixels, and the coarse grid on which whole things are found."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import ndimage

from his_gpt_core.world.cloud import Cloud
from his_gpt_core.world.rgbd import Pinhole, RgbdFrame

Depth = Float[np.ndarray, "rows columns"]
Mask = Bool[np.ndarray, "rows columns"]

NEAREST_M = 0.2
FARTHEST_M = 10.0
SQUARE_M = 0.1
_CELL_RAD = 1 / 130  # A cell of the grid is about 2 cm wide at 2.5 m.

# Stereo and structured light err with the square of the range.
_NOISE_M = 0.01
_NOISE_PER_M2 = 0.003
_STEEPEST_SLOPE = 8.0  # Depth over width. A surface that is seen more edge-on is a smeared edge.
_EDGE_NOISES = 2.0
_FEWEST_NEIGHBOURS = 3  # Of the four. A pixel with fewer is a speck, or on a hole's ragged rim.


def noise_m(depth_m: np.ndarray | float) -> np.ndarray:
    """How far off a consumer camera's depth is apt to be."""
    return _NOISE_M + _NOISE_PER_M2 * np.square(depth_m)


def usable(depth_m: np.ndarray) -> np.ndarray:
    """As float32, with NaN for the zeros, infinities and extremes that drivers send."""
    with np.errstate(over="ignore"):
        depth_m = depth_m.astype(np.float32, order="C")
    depth_m[(depth_m <= NEAREST_M) | (depth_m >= FARTHEST_M)] = np.nan
    return depth_m


def edge_step_m(depth_m: np.ndarray, focal: float) -> np.ndarray:
    """The least step between neighbouring pixels that parts two surfaces."""
    return _EDGE_NOISES * noise_m(depth_m) + _STEEPEST_SLOPE / focal * depth_m


def without_edges(depth_m: Depth, focal: float) -> Depth:
    """NaN at the specks, and on both sides of each edge, where pixels fly between two surfaces."""
    padded = np.pad(depth_m, 1, mode="edge")
    limit_m = edge_step_m(depth_m, focal)
    at_edge = np.zeros(depth_m.shape, bool)
    neighbours = np.zeros(depth_m.shape, np.uint8)
    for beside in (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]):
        steps_m = np.abs(beside - depth_m)
        at_edge |= steps_m > limit_m
        neighbours += steps_m <= limit_m
    return np.where(at_edge | (neighbours < _FEWEST_NEIGHBOURS), np.nan, depth_m)


def widened(mask: Mask, cells: int = 1) -> Mask:
    """A dilation by a square, several times quicker than SciPy's on grids this small."""
    rows, columns = mask.shape
    # With a margin on the right, shifts along the flat array do not spill into the next row.
    padded = np.zeros((rows, columns + cells), bool)
    padded[:, :columns] = mask
    flat = padded.reshape(-1)
    for step in (columns + cells, 1):
        original = flat.copy()
        for shift in range(step, (cells + 1) * step, step):
            flat[shift:] |= original[:-shift]
            flat[:-shift] |= original[shift:]
    return padded[:, :columns].copy()


@lru_cache(maxsize=8)
def rays_of(pinhole: Pinhole, shape: tuple[int, int]) -> Float[np.ndarray, "rows columns 3"]:
    """The point at each pixel that is 1 m along the optical axis."""
    pixels = np.indices(shape)[::-1].transpose(1, 2, 0)
    return pinhole.lift(pixels, np.ones(shape)).astype(np.float32)


def organised_cloud(frame: RgbdFrame) -> Cloud:
    """A point for each pixel, row by row, in the optical frame."""
    points = rays_of(frame.pinhole, frame.depth_m.shape) * frame.depth_m[..., None]
    return Cloud(points.reshape(-1, 3).astype(np.float32), frame.colour.reshape(-1, 3))


@dataclass(frozen=True, eq=False)
class DepthGrid:
    """Every `step`th pixel of a frame, so that the work is the same at any resolution.

    Attributes:
        pinhole: The grid's own.
        T_floor_camera: Into a frame that is Z up, with the floor at z = 0.
    """

    depth_m: Depth
    pinhole: Pinhole
    step: int
    T_floor_camera: Float[np.ndarray, "4 4"]

    @classmethod
    def of(cls, frame: RgbdFrame, T_floor_camera: Float[np.ndarray, "4 4"]) -> DepthGrid:
        full = frame.pinhole
        step = max(round(full.fx * _CELL_RAD), 1)
        first = step // 2
        pinhole = Pinhole(
            full.fx / step, full.fy / step, (full.cx - first) / step, (full.cy - first) / step
        )
        return cls(usable(frame.depth_m[first::step, first::step]), pinhole, step, T_floor_camera)

    @property
    def rays(self) -> Float[np.ndarray, "rows columns 3"]:
        return rays_of(self.pinhole, self.depth_m.shape)

    @property
    def eye(self) -> Float[np.ndarray, " 3"]:
        return self.T_floor_camera[:3, 3]

    @cached_property
    def heights_m(self) -> Depth:
        right, down, ahead, eye_m = self.T_floor_camera[2].tolist()
        rays = self.rays
        climbs = right * rays[0, :, 0] + (down * rays[:, :1, 1] + ahead)
        return climbs * self.depth_m + eye_m

    @cached_property
    def is_sound(self) -> Mask:
        """The cells that have depth, and are no specks or smeared edges."""
        return np.isfinite(without_edges(self.depth_m, self.pinhole.fx))

    def points(self, cells: Mask) -> Float[np.ndarray, "cells 3"]:
        """These cells in the floor's frame."""
        return self.to_floor(self.rays[cells] * self.depth_m[cells][:, None])

    def squares(self, cells: Mask) -> np.ndarray:
        """A key for the square of the floor, `SQUARE_M` wide, that each of these cells is over."""
        return np.floor((self.points(cells)[:, :2] - self.eye[:2]) / SQUARE_M) @ (1, 1j)

    def to_floor(self, optical: np.ndarray) -> np.ndarray:
        return optical @ self.T_floor_camera[:3, :3].T + self.eye

    def to_optical(self, points: np.ndarray) -> np.ndarray:
        return (points - self.eye) @ self.T_floor_camera[:3, :3]

    def depth_at(self, optical: np.ndarray) -> np.ndarray:
        """What the camera measures in line with these points. NaN outside the picture."""
        cells = np.rint(self.pinhole.project(optical))
        inside = ((cells >= 0) & (cells < self.depth_m.shape[::-1])).all(axis=-1)
        cells = np.where(inside[..., None], cells, 0).astype(int)
        return np.where(inside, self.depth_m[cells[..., 1], cells[..., 0]], np.nan)

    def is_in_view(self, optical: np.ndarray) -> np.ndarray:
        """Whether points are where there is depth, which often stops short of the picture's rim."""
        first, last = self._corners
        cells = self.pinhole.project(optical)
        return ((cells >= first) & (cells <= last)).all(axis=-1)

    @cached_property
    def _corners(self) -> Int[np.ndarray, "2 2"]:
        has_depth = np.isfinite(self.depth_m)
        lines = [has_depth.any(axis=0), has_depth.any(axis=1)]
        return np.array([(line.argmax(), len(line) - 1 - line[::-1].argmax()) for line in lines]).T

    def to_pixels(self, cells: np.ndarray) -> np.ndarray:
        """The frame's own columns or rows, for those of the grid."""
        return cells * self.step + self.step // 2

    def at_pixels(self, cells: Mask, columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """A mask of the grid, read at the frame's own columns and rows."""
        return cells.take(rows // self.step * cells.shape[1] + columns // self.step, mode="clip")

    def area_m2(self, cells: Mask) -> float:
        """The area that these cells turn to the camera."""
        return float(np.nansum(self.depth_m[cells] ** 2)) / (self.pinhole.fx * self.pinhole.fy)

    def enlarged(self, cells: Mask, shape: tuple[int, ...]) -> Mask:
        """A mask of the grid, at the frame's own size."""
        rows = (np.arange(shape[0]) // self.step).clip(max=cells.shape[0] - 1)
        columns = (np.arange(shape[1]) // self.step).clip(max=cells.shape[1] - 1)
        return cells[rows][:, columns]

    def pieces(self, cells: Mask) -> Int[np.ndarray, "rows columns"]:
        """Numbers from 1 the unbroken surfaces among these cells."""
        depth_m = np.where(cells, self.depth_m, np.nan)
        limit_m = edge_step_m(depth_m, self.pinhole.fx)
        # Cells and the links between them, on a lattice twice as fine.
        lattice = np.zeros((2 * cells.shape[0] - 1, 2 * cells.shape[1] - 1), bool)
        lattice[::2, ::2] = np.isfinite(depth_m)
        lattice[1::2, ::2] = np.abs(np.diff(depth_m, axis=0)) < limit_m[1:]
        lattice[::2, 1::2] = np.abs(np.diff(depth_m, axis=1)) < limit_m[:, 1:]
        return ndimage.label(lattice)[0][::2, ::2]
