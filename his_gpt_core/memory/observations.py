"""From a Situation to records: what is worth keeping once the poses have gone."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from jaxtyping import Bool

from his_gpt_core.memory import records as channels
from his_gpt_core.memory.records import PASSING, PLACE_DECIMALS, STOPPED, Record
from his_gpt_core.situation.contact import contacts
from his_gpt_core.situation.posture import WALKING_M_PER_S
from his_gpt_core.situation.situation import Situation
from his_gpt_core.situation.track import FPS
from his_gpt_core.space.areas import areas_of
from his_gpt_core.world.activities import POSTURES, Span
from his_gpt_core.world.intervals import INSTANT_S, Intervals
from his_gpt_core.world.scene import NO_OBJECT
from his_gpt_core.world.skeleton import BODY_PARTS, WRISTS, Joint

PART_NAMES = tuple(dict.fromkeys(BODY_PARTS))
_PART_OF_JOINT = np.array([[part == name for name in PART_NAMES] for part in BODY_PARTS])
_FEET = [PART_NAMES.index("left foot"), PART_NAMES.index("right foot")]

_FLOOR_PELVIS_M = 0.3  # Someone at rest this low, on nothing else, is on the floor.
_AT_REST_S = 0.5  # This long before a rest ends, the getting up has not lifted them far.
_TOUCH_FLICKER_S = 1.0  # A contact that breaks for less than this is tracker noise.
_SHORTEST_TOUCH_S = 0.25
_MOVED_M = 0.18  # in a second; over three times the smoothed jitter of a poor tracker
_MOVING_JOINTS = [Joint.PELVIS, Joint.HEAD, *WRISTS]
_PAUSE_IN_MOVING_S = 1.0
_NEW_STOP_M = 0.5  # Someone who stops this far from their last stop is in another place,
_LEFT_STOP_M = 1.0  # and so is someone who has walked this far from it.


class Observations:
    """The records of one Situation from `start_s` to `end_s`, a channel at a time.

    Args:
        last_place: The record of where the person was just before, which may be continued.
    """

    def __init__(
        self, situation: Situation, start_s: float, end_s: float, last_place: Record | None
    ) -> None:
        self._situation = situation
        self._start_s = max(start_s, situation.motion.start_s)
        self._end_s = end_s
        self._last_place = last_place
        self._by_channel: dict[str, list[Record]] = {}

    def of(self, channel: str) -> list[Record]:
        """By their start."""
        if channel not in self._by_channel:
            measure = {
                channels.SEEN: self._seen,
                channels.POSTURE: self._postures,
                channels.ACTIVITY: self._activities,
                channels.TOUCH: self._touches,
                channels.MOVING: self._moving,
                channels.PLACE: self._places,
            }[channel]
            clipped = map(self._clipped, measure())
            kept = [record for record in clipped if record.duration_s > 0]
            self._by_channel[channel] = sorted(kept, key=lambda record: record.start_s)
        return self._by_channel[channel]

    def _clipped(self, record: Record) -> Record:
        """What holds in the last frame holds to the end, which may be a moment after it."""
        goes_on = record.end_s >= self._situation.now_s - INSTANT_S
        end_s = self._end_s if goes_on else min(record.end_s, self._end_s)
        return record._replace(start_s=max(record.start_s, self._start_s), end_s=end_s)

    def _seen(self) -> Iterator[Record]:
        yield Record(channels.SEEN, "", self._start_s, self._end_s)

    def _postures(self) -> Iterator[Record]:
        for index, span in enumerate(self._situation.postures):
            # Resampling may put the first measured frame just after the first pose.
            start_s = span.start_s - 1 / FPS if index == 0 else span.start_s
            record = self._from_span(channels.POSTURE, span)._replace(start_s=start_s)
            yield record._replace(label="floor") if self._is_on_bare_floor(span) else record

    def _is_on_bare_floor(self, span: Span) -> bool:
        if span.activity not in ("sit", "lie") or span.object_id != NO_OBJECT:
            return False
        track = self._situation.track
        frame = track.frame_at(span.end_s - _AT_REST_S)
        height_m = track.pelvis[frame, 2] - self._situation.scene.floor_z
        return bool(height_m < _FLOOR_PELVIS_M)

    def _activities(self) -> Iterator[Record]:
        going_on = self._situation.actions
        for span in self._situation.timeline:
            if span.activity not in POSTURES:
                record = self._from_span(channels.ACTIVITY, span)
                yield record._replace(end_s=self._end_s) if span in going_on else record

    def _from_span(self, channel: str, span: Span) -> Record:
        item = self._situation.scene.by_id.get(span.object_id)
        label = item.label if item else ""
        return Record(channel, span.activity, span.start_s, span.end_s, span.object_id, label)

    def _frames(self, margin_s: float) -> slice:
        """Those from the start to the end, with a margin on either side. There is at least one."""
        times_s = self._situation.track.times
        first, stop = np.searchsorted(times_s, [self._start_s - margin_s, self._end_s + margin_s])
        first = min(first, len(times_s) - 1)
        return slice(first, max(stop, first + 1))

    def _while(self, frames: slice, holds: Bool[np.ndarray, " time"], gap_s: float) -> Intervals:
        times_s = self._situation.track.times[frames][holds]
        return Intervals.of(np.column_stack([times_s, times_s + 1 / FPS]), gap_s)

    def _touches(self) -> Iterator[Record]:
        scene = self._situation.scene
        frames = self._frames(_TOUCH_FLICKER_S)
        touching = contacts(scene, self._situation.track.joints[frames]) @ _PART_OF_JOINT
        for column, part in np.argwhere(touching.any(axis=0)).tolist():
            item = scene.objects[column]
            name = PART_NAMES[part]
            if item.is_floor and part in _FEET:
                continue  # The posture says as much, and each step would be a record.
            for start_s, end_s in self._while(frames, touching[:, column, part], _TOUCH_FLICKER_S):
                if end_s - start_s > _SHORTEST_TOUCH_S:
                    yield Record(channels.TOUCH, name, start_s, end_s, item.id, item.label)

    def _moving(self) -> Iterator[Record]:
        frames = self._frames(1 + _PAUSE_IN_MOVING_S)
        joints = self._situation.track.joints[frames][:, _MOVING_JOINTS]
        a_second_before = joints[(np.arange(len(joints)) - FPS).clip(min=0)]
        moved = (np.linalg.norm(joints - a_second_before, axis=-1) > _MOVED_M).any(axis=1)
        moved |= self._situation.track.speed[frames] > WALKING_M_PER_S
        for start_s, end_s in self._while(frames, moved, _PAUSE_IN_MOVING_S):
            yield Record(channels.MOVING, "", start_s, end_s)

    def _places(self) -> Iterator[Record]:
        """A record for each stop, and for each area that a walk passes through."""
        first, *later = self._place_in_each_frame()
        place = first
        if self._last_place is not None and not _is_elsewhere(first, self._last_place):
            place = self._last_place._replace(start_s=self._start_s)
        for here in later:
            if _is_elsewhere(here, place):
                yield place._replace(end_s=here.start_s)
                place = here
        yield place._replace(end_s=self._end_s)

    def _place_in_each_frame(self) -> Iterator[Record]:
        track = self._situation.track
        frames = self._frames(0)
        positions = track.pelvis[frames, :2].astype(float).round(PLACE_DECIMALS)
        areas = areas_of(self._situation.scene)
        area_ids = areas.at(positions).tolist()
        is_walking = (track.speed[frames] > WALKING_M_PER_S).tolist()
        times_s = [self._start_s, *track.times[frames][1:].tolist()]
        for frame, (x, y) in enumerate(positions.tolist()):
            value = PASSING if is_walking[frame] else STOPPED
            title = areas.title_of(area_ids[frame])
            time_s = times_s[frame]
            yield Record(channels.PLACE, value, time_s, time_s, NO_OBJECT, title, x, y)


def _is_elsewhere(here: Record, place: Record) -> bool:
    apart_m = math.hypot(here.x - place.x, here.y - place.y)
    if here.label != place.label:
        return here.value == PASSING or apart_m > _NEW_STOP_M  # Not for swaying on a threshold.
    if here.value == STOPPED:
        return place.value == PASSING or apart_m > _NEW_STOP_M
    return place.value == STOPPED and apart_m > _LEFT_STOP_M
