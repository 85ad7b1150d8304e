"""Joining measured postures and recognised activities into one timeline."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from his_gpt_core.situation.contact import near_bounds
from his_gpt_core.situation.falls import FALL
from his_gpt_core.situation.hands import (
    measure_hand_to_mouth,
    measure_reaches,
    measure_waves,
    strokes,
)
from his_gpt_core.situation.track import Track
from his_gpt_core.space.surfaces import shape_of
from his_gpt_core.world.activities import ACTIVITY_TABLE, MOVES, POSTURES, UNSURE, Span
from his_gpt_core.world.kinds import facts_about
from his_gpt_core.world.scene import NO_OBJECT, Scene
from his_gpt_core.world.skeleton import WRISTS, to_person_frame

ON_OBJECTS = frozenset(name for name, row in ACTIVITY_TABLE.items() if row.acts_on_object)
_MEASURED_INSTEAD = MOVES | {"kneel", FALL, "other", UNSURE}
_SAME_ACTION_GAP_S = 1.0
_SHORTEST_ACTION_S = 0.5  # Unless it is still going on:
_STILL_GOING_ON_S = 0.2  # it ends this close to the last frame.
_STEADYING_S = 1  # People put a hand out to steady themselves as they sit down or get up.

_HAND_RANGE_M = 0.7
_FINGERS_AHEAD_M = 0.1  # Of the wrist.
_HIDDEN_WRIST_AHEAD_M = -9  # Behind any wrist that is seen.
_HAND_GAP_QUANTILE = 0.3  # Of an action's frames: the hand need not be at its object throughout.

_FEWEST_WIPING_STROKES = 4
_MOST_REACHING_STROKES = 2
_WIPE_LEAD_IN_S = 0.5

_WASHING_RANGE_M = 1.0

_JOINABLE_SPANS = 4  # Only so many of a timeline's last spans may be continued.
_SEAM_GAP_S = 0.15

# A story leaves out shorter spells of standing, or of sitting up on the way to or from lying.
_LONGEST_PAUSE_S = 4.0
_LONGEST_OPENING_PAUSE_S = 1.5
_STOOP_EXPLAINED_SHARE = 0.3  # A bend or crouch is part of the actions that cover this much of it.


def overlap_s(first: Span, second: Span) -> float:
    """For how long two spans go on together."""
    return max(0.0, min(first.end_s, second.end_s) - max(first.start_s, second.start_s))


def _by_start(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=lambda span: span.start_s)


def attach_objects(
    scene: Scene,
    track: Track,
    postures: Sequence[Span],
    falls: Sequence[Span],
    recognised: Sequence[Span],
) -> list[Span]:
    """The falls, the recognised activities that add to the postures, and gestures, with objects."""
    seats = [span for span in postures if span.object_id != NO_OBJECT]
    actions = list(falls)
    for span in _joined_actions(recognised):
        is_over = span.end_s < track.times[-1] - _STILL_GOING_ON_S
        is_blip = is_over and span.duration_s < _SHORTEST_ACTION_S
        if not is_blip and _is_plausible(scene, track, span):
            actions.append(_with_object(scene, track, span, seats))

    at_hand = list(scene.near(track.joints[:, WRISTS], _HAND_RANGE_M).values())
    for wave in measure_waves(at_hand, track, postures):
        # The classifier cannot see that the hand is at nothing.
        if all(span.activity in ("wipe", "reach") for span in actions if overlap_s(span, wave)):
            actions = [*_apart_from([wave], actions), wave]

    around_seats = [
        replace(seat, start_s=seat.start_s - _STEADYING_S, end_s=seat.end_s + _STEADYING_S)
        for seat in seats
    ]
    things = [item for item in at_hand if not item.is_structure]
    actions += _apart_from(actions + around_seats, measure_reaches(things, track, postures))
    actions += _apart_from(actions, measure_hand_to_mouth(track, postures))
    return _by_start(_reach_or_wipe(track, span) for span in actions)


def _joined_actions(recognised: Sequence[Span]) -> list[Span]:
    """What postures and falls do not tell already, with one activity joined across short gaps."""
    actions: list[Span] = []
    for span in sorted(recognised, key=lambda span: (span.activity, span.start_s)):
        if span.activity in _MEASURED_INSTEAD:
            continue
        is_repeat = bool(actions) and actions[-1].activity == span.activity
        if is_repeat and span.start_s - actions[-1].end_s < _SAME_ACTION_GAP_S:
            actions[-1] = replace(actions[-1], end_s=span.end_s)
        else:
            actions.append(span)
    return actions


def _apart_from(taken: Sequence[Span], spans: Iterable[Span]) -> list[Span]:
    return [span for span in spans if not any(overlap_s(span, other) for other in taken)]


def _reach_or_wipe(track: Track, span: Span) -> Span:
    """Tells the two apart by counting the hand's strokes."""
    if span.activity == "reach" and strokes(track, span) >= _FEWEST_WIPING_STROKES:
        return replace(span, activity="wipe")
    if span.activity == "wipe":
        with_lead_in = replace(span, start_s=span.start_s - _WIPE_LEAD_IN_S)
        if strokes(track, with_lead_in) <= _MOST_REACHING_STROKES:
            return replace(span, activity="reach")
    return span


def _is_plausible(scene: Scene, track: Track, span: Span) -> bool:
    """Washing takes a tap. Joints do not show talking at all."""
    if span.activity == "wash":
        place = track.pelvis[track.frame_at(span.end_s)]
        basins = (item for item in scene.things if "wash" in facts_about(item.label).uses)
        return any(shape_of(item).gap_m(place) < _WASHING_RANGE_M for item in basins)
    return span.activity != "talk"


def _fingertips(track: Track, span: Span) -> Float[np.ndarray, "seen 3"]:
    """Those of whichever hand is farther ahead, in each frame of the span that shows one."""
    frames = track.frames_between(span.start_s, span.end_s)
    wrists = track.joints[frames][:, WRISTS]
    local = to_person_frame(wrists, track.pelvis[frames, None], track.forward[frames, None])
    ahead_m = np.nan_to_num(local[..., 0], nan=_HIDDEN_WRIST_AHEAD_M)
    leading = wrists[np.arange(len(wrists)), ahead_m.argmax(axis=1)]
    forward_xyz = np.pad(track.forward[frames], ((0, 0), (0, 1)))
    tips = leading + _FINGERS_AHEAD_M * forward_xyz
    return tips[np.isfinite(tips).all(axis=1)]


def _with_object(scene: Scene, track: Track, span: Span, seats: Sequence[Span]) -> Span:
    """Gives an activity that acts on an object the one at the hands, which is not the seat."""
    if span.activity not in ON_OBJECTS or span.object_id != NO_OBJECT:
        return span
    seat_ids = {seat.object_id for seat in seats if overlap_s(seat, span) > span.duration_s / 2}
    tips = _fingertips(track, span)
    nearest_id = NO_OBJECT
    nearest_gap_m = _HAND_RANGE_M
    for item in scene.near(tips, _HAND_RANGE_M).values():
        if item.id in seat_ids or item.is_structure or item.is_floor:
            continue
        if not near_bounds(item, tips, _HAND_RANGE_M).any():
            continue
        gaps_m, _ = shape_of(item).surface.query(tips)
        gap_m = float(np.quantile(gaps_m, _HAND_GAP_QUANTILE))
        if gap_m < nearest_gap_m:
            nearest_id = item.id
            nearest_gap_m = gap_m
    return replace(span, object_id=nearest_id)


def _index_to_continue(spans: Sequence[Span], activity: str, start_s: float) -> int | None:
    """The latest span of this activity that lasts until `start_s`, if any does."""
    for index in reversed(range(len(spans))[-_JOINABLE_SPANS:]):
        if spans[index].activity == activity and spans[index].end_s >= start_s - _SEAM_GAP_S:
            return index
    return None


def continued(earlier: Sequence[Span], later: Sequence[Span]) -> list[Span]:
    """`earlier`, then `later` from the moment when that ends. What runs across both is joined."""
    if not earlier:
        return list(later)
    seam_s = max(span.end_s for span in earlier)
    spans = list(earlier)
    previous = ""
    for span in later:
        if span.end_s <= seam_s and span is not later[-1]:
            continue
        start_s = max(span.start_s, min(seam_s, span.end_s))
        index = _index_to_continue(spans, span.activity, start_s)
        # Lying that follows lying is on another level, as after a fall out of bed.
        changes_level = span.activity == previous == "lie"
        previous = span.activity
        if index is None or changes_level:
            spans.append(replace(span, start_s=start_s))
        else:
            begun = spans[index]
            object_id = begun.object_id if span.object_id == NO_OBJECT else span.object_id
            spans[index] = replace(begun, end_s=max(span.end_s, begun.end_s), object_id=object_id)
    return spans


def _is_worth_telling(postures: Sequence[Span], index: int, actions: Sequence[Span]) -> bool:
    """Whether a posture is more than a pause, part of an action, or a stage of lying down."""
    span = postures[index]
    covered_s = sum(overlap_s(span, action) for action in actions)
    is_last = index == len(postures) - 1
    around = {other.activity for other in postures[max(index - 1, 0) : index + 2]}
    is_stage_of_lying = "lie" in around and not is_last
    if span.activity == "stand":
        longest_pause_s = _LONGEST_OPENING_PAUSE_S if index == 0 else _LONGEST_PAUSE_S
        return span.duration_s - covered_s > longest_pause_s or (is_last and not covered_s)
    if span.activity in ("bend", "crouch"):
        return covered_s < _STOOP_EXPLAINED_SHARE * span.duration_s and not is_stage_of_lying
    if span.activity == "sit":
        return span.duration_s > _LONGEST_PAUSE_S or not is_stage_of_lying
    return True


def _is_more_of(previous: Span, span: Span) -> bool:
    """Whether a story tells the two as one. Each sitting or lying down is an event of its own."""
    is_same = previous.activity == span.activity and previous.object_id == span.object_id
    return is_same and span.activity not in ("sit", "lie")


def story_of(timeline: Sequence[Span]) -> list[Span]:
    """A timeline as someone would tell it: one thing after another, without the pauses between."""
    postures = [span for span in timeline if span.activity in POSTURES]
    actions = [span for span in timeline if span.activity not in POSTURES]
    told = actions + [
        span for index, span in enumerate(postures) if _is_worth_telling(postures, index, actions)
    ]
    story: list[Span] = []
    for span in _by_start(told or postures):
        if story and _is_more_of(story[-1], span):
            story[-1] = replace(story[-1], end_s=max(span.end_s, story[-1].end_s))
        else:
            story.append(span)
    return story
