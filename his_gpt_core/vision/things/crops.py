"""Choosing, from a camera's frames, the few best pictures of each object."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float, UInt8

from his_gpt_core.model.image.siglip import PICTURE_PIXELS
from his_gpt_core.vision.things.sizes import Extent
from his_gpt_core.world.cloud import NO_COLOUR_LEVEL
from his_gpt_core.world.rgbd import Crop
from his_gpt_core.world.rigid import seen_from
from his_gpt_core.world.scene import Scene, SceneObject, has_given_label

if TYPE_CHECKING:
    from his_gpt_core.vision.room_camera import CameraView

_SAMPLE_POINTS = 300
_FEWEST_SHOWN_POINTS = 5
_DEPTH_SLACK_M = 0.15  # A point is shown if the depth at its pixel agrees this well.
_UNSEEN_SIDE_SHARE = 0.5  # Of an object's points, so many may face away in a perfect view.
_STRAY_PERCENT = 1
_SHARP_PIXELS = 120  # An object that spans fewer has lost detail.
_MARGIN = 1.05  # The crop's sides over the object's...
_CONTEXT_RAD = (
    0.08  # ...and this much more, since a small, far thing is known by what is around it.
)
_LEAST_ASPECT = 0.6  # The crop's shorter side over its longer, since it is stretched to a square.

_LEAST_QUALITY = 0.15
_FAR_BETTER_RATIO = 1.4
_MOST_SIDES = 3  # From which an object is shown, when no view is far better than the last.
_OTHER_SIDE_DEG = 35
_OTHER_SIDE_SHARE = 0.7  # Of the best quality so far.


@dataclass(eq=False)
class _Given:
    """The crops that were given of one object, since it last changed much."""

    extent: Extent
    quality: float = 0.0
    directions: list[Float[np.ndarray, " 3"]] = field(default_factory=list)

    def is_beaten_by(self, quality: float, direction: Float[np.ndarray, " 3"]) -> bool:
        if quality > _FAR_BETTER_RATIO * self.quality:
            return True
        nearest = max(float(direction @ earlier) for earlier in self.directions)
        is_other_side = nearest < np.cos(np.radians(_OTHER_SIDE_DEG))
        is_good = quality > _OTHER_SIDE_SHARE * self.quality
        return bool(is_other_side and is_good and len(self.directions) < _MOST_SIDES)


class CropPicker:
    """Remembers how good its crops of each object were, but not the crops."""

    def __init__(self) -> None:
        self._given: dict[int, _Given] = {}

    def pick(self, view: CameraView, scene: Scene) -> list[Crop]:
        """The crops that beat those already given. Objects whose labels were given need none.

        Args:
            scene: In the view's room frame.
        """
        self._given = {key: given for key, given in self._given.items() if key in scene.by_id}
        unsettled = [item for item in scene.things if not has_given_label(item)]
        crops = [self._crop_of(item, view, scene) for item in unsettled]
        return [crop for crop in crops if crop is not None]

    def _crop_of(self, item: SceneObject, view: CameraView, scene: Scene) -> Crop | None:
        box, quality = _box_and_quality(item, view)
        if quality < _LEAST_QUALITY:
            return None
        extent = Extent.of(item, scene.floor_z)
        given = self._given.get(item.id)
        if given is None or extent.differs_much(given.extent):
            given = self._given[item.id] = _Given(extent)

        offset = item.centre - view.T_room_camera[:3, 3]
        direction = offset / np.linalg.norm(offset)
        if not given.is_beaten_by(quality, direction):
            return None
        given.quality = max(given.quality, quality)
        given.directions.append(direction)
        return Crop(item.id, _cut(view, box), quality)


def _box_and_quality(item: SceneObject, view: CameraView) -> tuple[Float[np.ndarray, "2 2"], float]:
    """The corners of the object in the picture, and how whole, unhidden and large it is there."""
    frame = view.frame
    points = item.points[:: len(item.points) // _SAMPLE_POINTS + 1]
    in_camera = seen_from(points, view.T_room_camera)
    places = frame.pinhole.project(in_camera).round()
    in_frame = ((places >= 0) & (places < frame.depth_m.shape[::-1])).all(axis=1)
    columns, rows = places[in_frame].astype(int).T

    # Depth is missing on screens and glass, which still show in the picture.
    gaps_m = np.abs(frame.depth_m[rows, columns] - in_camera[in_frame, 2])
    is_clear = ~view.people_mask[rows, columns]
    confirmed = np.count_nonzero(is_clear & (gaps_m < _DEPTH_SLACK_M))
    if confirmed < _FEWEST_SHOWN_POINTS:
        return np.zeros((2, 2)), 0.0
    shown = confirmed + min(np.count_nonzero(is_clear & np.isnan(gaps_m)), confirmed)
    unhidden = min(shown / len(rows) / (1 - _UNSEEN_SIDE_SHARE), 1) * is_clear.mean()

    box = np.percentile(places[in_frame], [_STRAY_PERCENT, 100 - _STRAY_PERCENT], axis=0)
    sharpness = min(np.sqrt(np.prod(box[1] - box[0])) / _SHARP_PIXELS, 1)
    return box, float(in_frame.mean() ** 2 * unhidden * sharpness)


def _cut(view: CameraView, box: Float[np.ndarray, "2 2"]) -> UInt8[np.ndarray, "rows columns 3"]:
    """The box with a margin, people greyed out, and no larger than the image model reads."""
    from PIL import Image

    sides = _MARGIN * (box[1] - box[0]) + _CONTEXT_RAD * view.frame.pinhole.fx
    sides = sides.clip(min=_LEAST_ASPECT * sides.max())
    left, top = (box.mean(axis=0) - sides / 2).clip(min=0).astype(int)
    right, bottom = (box.mean(axis=0) + sides / 2).astype(int) + 1
    pixels = view.frame.colour[top:bottom, left:right].copy()
    pixels[view.people_mask[top:bottom, left:right]] = NO_COLOUR_LEVEL
    picture = Image.fromarray(pixels)
    picture.thumbnail((PICTURE_PIXELS, PICTURE_PIXELS))
    return np.asarray(picture)
