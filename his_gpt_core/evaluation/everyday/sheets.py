"""Fact sheets for whoever writes questions. They come from scripts and geometry, with no agent."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import combinations, groupby, pairwise

import numpy as np

from his_gpt_core.evaluation.everyday.acting import TIME_ZONE, LoggedAct, ScriptedPerson
from his_gpt_core.evaluation.everyday.homes import BoxHome
from his_gpt_core.evaluation.everyday.room_sheet import (
    NEARLY_TOUCHING_M,
    describe_objects,
    describe_surroundings,
    joint_gaps_m,
)
from his_gpt_core.evaluation.everyday.scenarios import EverydayScenario
from his_gpt_core.world.skeleton import Joint

PREAMBLE = """\
HOW TO READ THESE SHEETS
A robot has watched each scenario, and is asked about it at the time given as NOW. It sees
furniture and skeletons only: no faces, sex, clothes, sounds or things in hands or in cupboards,
and not whether anything is on, open or shut. It knows nothing of the time before someone came
into view, or while they were out of view. It knows objects by their label, colour and any user's
name; a title such as "green chair 2" is only for these sheets. Left and right are the person's own.
Allow 3 s on each time and duration (more on a total; a minute or two on long ones), and any
distance from the nearest edge to the centre. Totals are of the scenario so far.
Everyone stands for a second or two before and after each walk, which the timelines leave out:
do not ask how often they stood, or count on what came right before or after a walk. Whoever gets
into or out of bed sits on it for a second. Reaching is done standing, and touches the object.
Nobody is seen to eat, drink, read, sleep or wave: at meals they only sit at the dining table.
Whether they did is unknowable, and a raised hand may pass for a wave.
The middle of each stillness of over 100 s is written straight into the robot's memory. It counts
as observed, but do not ask what was on which side of someone over a minute ago."""

_BRIEF_S = 2.5
_WORDS = {
    "stand": "stands",
    "walk": "walks",
    "sit": "sits on {at}",
    "lie": "lies on {at}",
    "bend": "bends over {at} (do not ask if they touch it)",
    "crouch": "crouches by {at}",
    "reach": "reaches for and touches {at} with the {hand} hand",
    "raise": "stands with the {hand} hand raised above the head",
    "fall": "FALLS forwards onto the floor",
    "rise": "gets up",
    "away": "is OUT OF VIEW, having left by the front door",
}
_POSTURES = {
    "stand": "standing", "reach": "standing", "raise": "standing", "walk": "walking",
    "sit": "sitting", "lie": "lying", "bend": "bending", "crouch": "crouching",
    "away": "out of view",
}  # fmt: skip

_Stretch = tuple[str, float, float]  # what was so, and from when to when


def fact_sheet(scenario: EverydayScenario) -> str:
    """All that a question about the scenario may rely on, in plain English."""
    present = [person for person in scenario.people if person.is_present]
    lines = [
        f"===== SCENARIO {scenario.name} =====",
        scenario.about,
        f"NOW: {_local(scenario.now_s):%A %d %B %Y, %H:%M:%S} in Paris.",
        f"People seen so far: {len(scenario.people)}. In view now: {len(present)}.",
    ]
    for one, other in combinations(present, 2):
        apart_m = np.linalg.norm(_place(one, scenario.now_s) - _place(other, scenario.now_s))
        lines.append(f"{_title(one)} is {apart_m:.1f} m from {_title(other)}.")
    lines += ["", *describe_objects(scenario.home)]
    for person in scenario.people:
        lines += ["", *_describe_person(scenario, person)]
    return "\n".join(lines)


def _title(person: ScriptedPerson) -> str:
    return person.name or f"the person with no name (id {person.id})"


def _local(time_s: float) -> datetime:
    return datetime.fromtimestamp(round(time_s), TIME_ZONE)


def _lasting(seconds: float) -> str:
    minutes, rest_s = divmod(round(seconds), 60)
    parts = zip((*divmod(minutes, 60), rest_s), ("h", "min", "s"), strict=True)
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 s"


def _from_to(start_s: float, end_s: float) -> str:
    return (
        f"{_local(start_s):%a %H:%M:%S} to {_local(end_s):%H:%M:%S} ({_lasting(end_s - start_s)})"
    )


def _place(person: ScriptedPerson, time_s: float) -> np.ndarray:
    frame = np.searchsorted(person.motion.times, time_s, side="right") - 1
    return person.motion.joints[frame, Joint.PELVIS, :2]


def _told(home: BoxHome, person: ScriptedPerson, act: LoggedAct) -> str:
    words = _WORDS[act.verb].format(at=act.at, hand=act.hand)
    area = home.area_at(_place(person, act.end_s))
    if act.verb == "away":
        return words
    if act.verb != "walk":
        return f"{words}, in the {area}"
    goal = act.at if act.at in home.pieces else "open floor"
    return f"{words} to {goal}, in the {area}"


def _describe_person(scenario: EverydayScenario, person: ScriptedPerson) -> Iterator[str]:
    home = scenario.home
    last = person.log[-1]
    yield f"--- {_title(person)} ---"
    yield f"NOW: {_told(home, person, last)}; for {_lasting(last.end_s - last.start_s)} so far."
    if person.is_present:
        yield from describe_surroundings(home, person)
    yield f"TIMELINE, from first coming into view at {_local(person.first_seen_s):%a %H:%M:%S}"
    for act in person.log:
        if act.verb not in ("stand", "rise") or act.end_s - act.start_s > _BRIEF_S:
            yield f"- {_from_to(act.start_s, act.end_s)}: {_told(home, person, act)}"
    stays = _stays(home, person)
    yield "AREAS in order (do not ask about the count of visits where some only pass through)"
    for area, start_s, end_s in stays:
        yield f"- {_from_to(start_s, end_s)}: {area}"
    in_areas = [(f"in the {area}", start_s, end_s) for area, start_s, end_s in stays]
    yield from _totals([*_doings(person), *in_areas])
    yield from _untouched(home, person)


def _stays(home: BoxHome, person: ScriptedPerson) -> list[_Stretch]:
    times_s = person.motion.times.tolist()
    absent_from_s = {act.start_s for act in person.log if act.verb == "away"}
    places = person.motion.joints[:, Joint.PELVIS, :2]
    frames = [
        ("" if start_s in absent_from_s else home.area_at(place), start_s, end_s)
        for place, (start_s, end_s) in zip(places, pairwise(times_s), strict=False)
    ]
    runs = [list(run) for area, run in groupby(frames, key=lambda frame: frame[0]) if area]
    return [(run[0][0], run[0][1], run[-1][2]) for run in runs]


def _doings(person: ScriptedPerson) -> Iterator[_Stretch]:
    for act in person.log:
        if act.verb in _POSTURES:
            yield _POSTURES[act.verb], act.start_s, act.end_s
        if act.verb in ("sit", "lie"):
            yield f"{_POSTURES[act.verb]} on {act.at}", act.start_s, act.end_s
        if act.verb == "reach":
            yield f"reaching for {act.at}", act.start_s, act.end_s


def _totals(stretches: list[_Stretch]) -> Iterator[str]:
    """Of all the time, and where that spans midnight, of each day."""
    first_s = min(start_s for _, start_s, _ in stretches)
    last_s = max(end_s for _, _, end_s in stretches)
    today = datetime.combine(_local(last_s).date(), time(), TIME_ZONE)
    periods = {"in all": (first_s, last_s)}
    if first_s < today.timestamp():
        periods[f"yesterday, {today - timedelta(days=1):%A}"] = (first_s, today.timestamp())
        periods["today, since midnight"] = (today.timestamp(), last_s)
    for title, period in periods.items():
        lengths_s = defaultdict(list)
        for what, *ends_s in stretches:
            length_s = np.ptp(np.clip(ends_s, *period))
            if length_s:
                lengths_s[what].append(length_s)
        yield f"TOTALS {title}"
        for what, each_s in sorted(lengths_s.items()):
            count = "" if what == "standing" else f", {len(each_s)}x"
            yield f"- {what}: {_lasting(sum(each_s))}{count}"


def _untouched(home: BoxHome, person: ScriptedPerson) -> Iterator[str]:
    used = {act.at for act in person.log if act.verb in ("sit", "lie", "reach")}
    rest = [piece for piece in home.pieces.values() if piece.title not in used]
    brushed = [
        piece.title
        for piece in rest
        if joint_gaps_m(piece, person.motion.joints).min() < NEARLY_TOUCHING_M
    ]
    never = [piece.title for piece in rest if piece.title not in brushed]
    yield f"Falls: {Counter(act.verb for act in person.log)['fall']}."
    yield f"Never touched: {', '.join(never)}."
    yield (
        f"May have brushed in passing: {', '.join([*brushed, 'walls', 'the seats used'])}. Do not "
        "ask if or how often they touched these; for order and counts, prefer reaches and sitting."
    )
