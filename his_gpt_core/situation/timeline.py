"""Joining measured postures and recognised activities into one account."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from his_gpt_core.situation.hands import (
    measure_hand_to_mouth,
    measure_reaches,
    measure_waves,
    strokes,
)
from his_gpt_core.situation.track import FPS, Track
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import ACTIVITY_TABLE, MOVES, POSTURES, UNSURE, Span
from his_gpt_core.world.kinds import facts_about
from his_gpt_core.world.scene import NO_OBJECT, Scene
from his_gpt_core.world.skeleton import WRISTS, to_person_frame

_TOLD_BY_POSTURES = MOVES | {"kneel", "other", UNSURE}
ON_OBJECTS = frozenset(name for name, row in ACTIVITY_TABLE.items() if row.acts_on_object)
_FALLING_M_PER_S = 1.7
_HAND_RANGE_M = 0.7
_SHORTEST_ACTION_S = 0.5
_SAME_ACTION_GAP_S = 1.0
_LONGEST_PAUSE_S = 4.0


def attach_objects(
    scene: Scene, track: Track, postures: Sequence[Span], recognised: Sequence[Span]
) -> list[Span]:
    """The recognised activities that add to the postures, each with its object, and measured gestures."""
    actions: list[Span] = []
    for span in sorted(recognised, key=lambda span: (span.activity, span.start_s)):
        if span.activity in _TOLD_BY_POSTURES:
            continue
        if (
            actions
            and actions[-1].activity == span.activity
            and span.start_s - actions[-1].end_s < _SAME_ACTION_GAP_S
        ):
            actions[-1] = replace(actions[-1], end_s=span.end_s)
        else:
            actions.append(span)
    seats = [span for span in postures if span.object_id != NO_OBJECT]
    kept = []
    for span in actions:
        if span.duration_s < _SHORTEST_ACTION_S and span.end_s < track.times[-1] - 0.2:
            continue
        if span.activity in ON_OBJECTS and span.object_id == NO_OBJECT:
            seat_ids = {
                seat.object_id for seat in seats if overlap_s(seat, span) > span.duration_s / 2
            }
            span = replace(span, object_id=_object_at_hands(scene, track, span, seat_ids))
        if _borne_out(scene, track, span):
            kept.append(span)
    at_hand = list(scene.near(track.joints[:, WRISTS], _HAND_RANGE_M).values())
    for wave in measure_waves(at_hand, track, postures):
        if all(span.activity in ("wipe", "reach") for span in kept if overlap_s(span, wave)):
            kept = [*(span for span in kept if not overlap_s(span, wave)), wave]
    # People also put a hand out to steady themselves, as they sit down or get up.
    around_seats = [replace(seat, start_s=seat.start_s - 1, end_s=seat.end_s + 1) for seat in seats]
    things = [item for item in at_hand if not item.is_structure]
    kept += _apart_from(kept + around_seats, measure_reaches(things, track, postures))
    kept += _apart_from(kept, measure_hand_to_mouth(track, postures))
    return sorted((_reach_or_wipe(track, span) for span in kept), key=lambda span: span.start_s)


def _apart_from(taken: Sequence[Span], spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if not any(overlap_s(span, other) for other in taken)]


def _reach_or_wipe(track: Track, span: Span) -> Span:
    if span.activity == "reach" and strokes(track, span) >= 4:
        return replace(span, activity="wipe")
    if span.activity == "wipe" and strokes(track, replace(span, start_s=span.start_s - 0.5)) <= 2:
        return replace(span, activity="reach")
    return span


def _borne_out(scene: Scene, track: Track, span: Span) -> bool:
    """Washing takes a tap and falling takes speed. Joints do not show talking at all."""
    if span.activity == "wash":
        place = track.pelvis[track.frame_at(span.end_s)]
        return any(
            "wash" in facts_about(item.label).uses and shape_of(item).gap_m(place) < 1.0
            for item in scene.things
        )
    if span.activity == "fall":
        heights = track.pelvis[
            track.frame_at(span.start_s - 1) : track.frame_at(span.end_s + 1) + 1, 2
        ]
        return bool(-np.diff(heights).min(initial=0) * FPS > _FALLING_M_PER_S)
    return span.activity != "talk"


def _object_at_hands(scene: Scene, track: Track, span: Span, seat_ids: set[int]) -> int:
    frames = slice(track.frame_at(span.start_s), track.frame_at(span.end_s) + 1)
    wrists = track.joints[frames][:, WRISTS]
    ahead = np.nan_to_num(
        to_person_frame(wrists, track.pelvis[frames, None], track.forward[frames, None])[..., 0],
        nan=-9,
    )
    leading = wrists[np.arange(len(wrists)), ahead.argmax(axis=1)]
    tips = leading + 0.1 * np.pad(track.forward[frames], ((0, 0), (0, 1)))
    tips = tips[np.isfinite(tips).all(axis=1)]
    best, best_gap = NO_OBJECT, _HAND_RANGE_M
    for item in scene.near(tips, _HAND_RANGE_M).values():
        near = (tips > item.bounds[0] - _HAND_RANGE_M) & (tips < item.bounds[1] + _HAND_RANGE_M)
        if (
            item.id not in seat_ids
            and not (item.is_structure or item.is_floor)
            and near.all(axis=1).any()
        ):
            gap = float(np.quantile(shape_of(item).surface.query(tips)[0], 0.3))
            if gap < best_gap:
                best, best_gap = item.id, gap
    return best


def overlap_s(first: Span, second: Span) -> float:
    return max(0.0, min(first.end_s, second.end_s) - max(first.start_s, second.start_s))


def continued(earlier: Sequence[Span], later: Sequence[Span]) -> list[Span]:
    """`earlier` ends at some moment; take `later` from there on, and join what runs across the seam."""
    if not earlier:
        return list(later)
    seam_s = max(span.end_s for span in earlier)
    spans = list(earlier)
    for span in later:
        if span.end_s <= seam_s and span is not later[-1]:
            continue
        start_s = max(span.start_s, min(seam_s, span.end_s))
        for index in range(len(spans) - 1, max(len(spans) - 5, -1), -1):
            if spans[index].activity == span.activity and spans[index].end_s >= start_s - 0.15:
                end_s = max(span.end_s, spans[index].end_s)
                object_id = (
                    span.object_id if span.object_id != NO_OBJECT else spans[index].object_id
                )
                spans[index] = replace(spans[index], end_s=end_s, object_id=object_id)
                break
        else:
            spans.append(replace(span, start_s=start_s))
    return spans


def story_of(timeline: Sequence[Span]) -> list[Span]:
    postures = [span for span in timeline if span.activity in POSTURES]
    actions = [span for span in timeline if span.activity not in POSTURES]
    told = list(actions)
    for index, span in enumerate(postures):
        covered_s = sum(overlap_s(span, action) for action in actions)
        first, last = index == 0, index == len(postures) - 1
        around = {other.activity for other in postures[max(index - 1, 0) : index + 2]}
        if span.activity == "stand":
            keep = span.duration_s - covered_s > (1.5 if first else _LONGEST_PAUSE_S) or (
                last and not covered_s
            )
        elif span.activity in ("bend", "crouch"):
            keep = covered_s < 0.3 * span.duration_s and (last or "lie" not in around)
        elif span.activity == "sit":
            keep = last or "lie" not in around or span.duration_s > _LONGEST_PAUSE_S
        else:
            keep = True
        if keep:
            told.append(span)
    story: list[Span] = []
    for span in sorted(told or postures, key=lambda span: span.start_s):
        if (
            story
            and (story[-1].activity, story[-1].object_id) == (span.activity, span.object_id)
            and span.activity not in ("sit", "lie")
        ):
            story[-1] = replace(story[-1], end_s=max(span.end_s, story[-1].end_s))
        else:
            story.append(span)
    return story
