"""Missed and false falls: `python -m his_gpt_core.evaluation.falls LIBRARY`."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import tyro

from his_gpt_core.corpus.motion.augmentation import TrackerFaults, varied
from his_gpt_core.corpus.motion.going_down import MOVEMENTS, going_down
from his_gpt_core.formats.motion.library import Clip, read_library
from his_gpt_core.situation.falls import FALL, measure_falls
from his_gpt_core.situation.timeline import overlap_s
from his_gpt_core.situation.track import chest_of
from his_gpt_core.world.activities import Span
from his_gpt_core.world.errors import HisError
from his_gpt_core.world.motion import Motion
from his_gpt_core.world.scene import Scene

Tracker = Callable[[Clip, np.random.Generator], Motion]

_BARE_FLOOR = Scene(())
_SLOWEST_HZ = 5
_BURST_FRAMES = (3, 9)
_GAP_S = (0.3, 1.5)
_CUTS_PER_CLIP = 10
_LANDED_M = 0.1  # The impact is when the chest first comes this near to its lowest.
_LOST_BEFORE_IMPACT_S = 0.1
_SECONDS_PER_HOUR = 3600
_REFUSED_STATUS = 2


def noisy(clip: Clip, rng: np.random.Generator) -> Motion:
    """Through a random tracker: 5 to 30 Hz, with jitter, hovering and hidden limbs."""
    return TrackerFaults.random(rng).track(clip.joints, rng)


def slow(clip: Clip, rng: np.random.Generator) -> Motion:
    """Through a random tracker at 5 Hz."""
    return replace(TrackerFaults.random(rng), fps=_SLOWEST_HZ).track(clip.joints, rng)


def in_bursts(clip: Clip, rng: np.random.Generator) -> Motion:
    """Through a random tracker that gives a few frames, then none for 0.3 to 1.5 s."""
    motion = noisy(clip, rng)
    kept: list[int] = []
    first = 0
    while first < len(motion):
        end = first + int(rng.integers(*_BURST_FRAMES))
        kept += range(first, min(end, len(motion)))
        resumes_s = motion.times[kept[-1]] + rng.uniform(*_GAP_S)
        first = max(int(np.searchsorted(motion.times, resumes_s)) - 1, kept[-1] + 1)
    frames = np.union1d(kept, [len(motion) - 1])
    return Motion(motion.joints[frames], motion.times[frames])


def lost_at_impact(clip: Clip, rng: np.random.Generator) -> Motion:
    """Through a random tracker that loses a falling person in the 0.1 s before they land."""
    chest_m = chest_of(clip.joints)[:, 2]
    impact_s = clip.seconds * np.argmax(chest_m < chest_m.min() + _LANDED_M) / len(clip)
    frame_s = clip.seconds / len(clip)
    return noisy(clip.cut(0, impact_s + frame_s - rng.uniform(0, _LOST_BEFORE_IMPACT_S)), rng)


TRACKERS: dict[str, Tracker] = {"5 to 30 Hz": noisy, "5 Hz": slow, "Bursts": in_bursts}


@dataclass
class FalseFalls:
    """What was reported of motion in which nobody falls.

    Attributes:
        count: Falls in the whole clips.
        cuts: How many times a clip was cut short at a random moment.
        last_seen_falling: How many of those ended in a fall.
    """

    hours: float = 0.0
    count: int = 0
    cuts: int = 0
    last_seen_falling: int = 0


def _runs(clips: Sequence[Clip], seeds: int) -> Iterator[tuple[Clip, np.random.Generator]]:
    for seed in range(seeds):
        for index, clip in enumerate(clips):
            yield clip, np.random.default_rng([seed, index])


def _ends_falling(motion: Motion) -> bool:
    return any(span.end_s == motion.end_s for span in measure_falls(_BARE_FLOOR, motion))


def false_falls(clips: Sequence[Clip], tracker: Tracker, seeds: int) -> FalseFalls:
    """Over each of these ordinary clips, once for each seed."""
    tally = FalseFalls()
    for clip, rng in _runs(clips, seeds):
        motion = tracker(clip, rng)
        tally.hours += clip.seconds / _SECONDS_PER_HOUR
        tally.count += len(measure_falls(_BARE_FLOOR, motion))
        for end_s in rng.uniform(motion.start_s, motion.end_s, _CUTS_PER_CLIP):
            tally.cuts += 1
            tally.last_seen_falling += _ends_falling(motion.between(None, end_s))
    return tally


def _is_found(clip: Clip, found: Sequence[Span]) -> bool:
    """A fall must be found once, and at its time. Of another clip, any fall counts."""
    true = clip.spans_of(FALL)
    if not true:
        return bool(found)
    return len(found) == len(true) and all(map(overlap_s, true, found))


def times_found(clips: Sequence[Clip], tracker: Tracker, seeds: int, vary: bool = False) -> int:
    """In how many runs, of one for each clip and seed, a fall is reported.

    Args:
        vary: Gives each run another body and pace.
    """
    count = 0
    for clip, rng in _runs(clips, seeds):
        performed = varied(clip, rng) if vary else clip
        count += _is_found(performed, measure_falls(_BARE_FLOOR, tracker(performed, rng)))
    return count


def _print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print()


def _found_row(name: str, clips: Sequence[Clip], seeds: int, vary: bool) -> list[str]:
    trackers = list(TRACKERS.values())
    if clips[0].spans_of(FALL):
        trackers.append(lost_at_impact)
    counts = [str(times_found(clips, tracker, seeds, vary)) for tracker in trackers]
    blanks = [""] * (len(TRACKERS) + 1 - len(counts))
    return [name, str(len(clips) * seeds), *counts, *blanks]


def main(library: Path, /, actors: Literal["test", "train"] = "test", seeds: int = 20) -> None:
    """Print how often falls are reported, in ordinary motion and in falls.

    Args:
        library: A folder of labelled motion clips.
        actors: Whose ordinary motion to use. The falls are those of all actors.
        seeds: How many random trackers see each clip.
    """
    clips = read_library(library)
    falls = [clip for clip in clips if clip.spans_of(FALL)]
    chosen = [clip for clip in clips if (clip.split == "test") == (actors == "test")]
    ordinary = [clip for clip in chosen if clip not in falls]
    rows = []
    for name, tracker in TRACKERS.items():
        tally = false_falls(ordinary, tracker, seeds)
        lost = f"{tally.last_seen_falling} of {tally.cuts:,}"
        rows.append([name, f"{tally.hours:.1f}", str(tally.count), lost])
    _print_table(["Tracker", "Hours", "False falls", "Cuts that end in a false fall"], rows)

    rows = [_found_row("recorded falls", falls, seeds, vary=False)] if falls else []
    rows += [_found_row(name, [going_down(name)], seeds, vary=True) for name in MOVEMENTS]
    _print_table(["Motion", "Runs", *TRACKERS, "Lost at impact"], rows)


if __name__ == "__main__":
    try:
        tyro.cli(main)
    except (HisError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(_REFUSED_STATUS)
