"""Watches: states that are checked as time passes, and raise an event when they come to hold."""

from __future__ import annotations

import math
import threading
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from his_gpt_core.memory.history import History
from his_gpt_core.memory.store import Store
from his_gpt_core.query.context import Context, evaluate
from his_gpt_core.query.language import Query, type_fits
from his_gpt_core.query.lookup import plain_name
from his_gpt_core.query.notation import read_query
from his_gpt_core.query.operators import LANGUAGE
from his_gpt_core.query.results import NOT_OBSERVED, State
from his_gpt_core.world.answer import Event, Watch
from his_gpt_core.world.errors import ErrorCode, HisError
from his_gpt_core.world.intervals import Intervals

MOST_WATCHES = 64
LONGEST_NAME = 200
_CHECK_EVERY_S = 1.0
_STEADY_S = 1.0  # The newest second is left out, since a posture may yet be read differently.
_LOOK_BACK_S = 3.0  # Each check overlaps the last, for what was recognised late.
_LONGEST_CATCH_UP_S = 3600.0
_REARM_S = 10.0  # A state must have been seen not to hold this long before it fires again.


def condition_of(watch: Watch) -> Query:
    """A watch's condition, checked."""
    if not watch.name.strip() or len(watch.name) > LONGEST_NAME or len(watch.person) > LONGEST_NAME:
        message = (
            f"a watch needs a name, and that and its person may have {LONGEST_NAME} characters"
        )
        raise HisError(ErrorCode.BAD_REQUEST, message)
    condition = read_query(LANGUAGE, watch.condition)
    if not type_fits(condition.type, State.type_name):
        message = (
            f'a watch takes a state, such as doing("fall"), and {condition} is a {condition.type}'
        )
        raise HisError(ErrorCode.BAD_REQUEST, message)
    return condition


def read_watches(path: Path) -> list[Watch]:
    """From a YAML list, each entry with a `name`, a `condition` and optionally a `person`."""
    try:
        entries = yaml.load(path.read_bytes(), yaml.BaseLoader) or []
        watches = [Watch(**entry) for entry in entries]
        for watch in watches:
            condition_of(watch)
    except (OSError, yaml.YAMLError, HisError) as error:
        raise HisError(ErrorCode.BAD_FILE, f"cannot read the watches in {path}: {error}") from error
    except (TypeError, AttributeError) as error:
        form = "a list, each with a name, a condition and optionally a person"
        raise HisError(ErrorCode.BAD_FILE, f"the watches in {path} must be {form}") from error
    return watches


@dataclass
class _Progress:
    """One watch on one person. `false_s` is how long it was seen not to hold since it last fired."""

    checked_s: float = -math.inf
    held_until_s: float = -math.inf
    false_s: float = math.inf


class Watches:
    """Kept in the store, so that with a memory file they outlive a restart.

    Attributes:
        problems: Why a watch cannot fire, by its name, such as that its room is not on the map.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._conditions = {watch: condition_of(watch) for watch in store.watches()}
        self._progress: dict[tuple[str, int], _Progress] = {}
        self._checked_s = -math.inf
        self._lock = threading.Lock()
        self.problems: dict[str, str] = {}

    def listed(self) -> list[Watch]:
        with self._lock:
            return sorted(self._conditions, key=lambda watch: watch.name)

    def add(self, watch: Watch) -> None:
        """It takes the place of any with the same name."""
        condition = condition_of(watch)
        watch = replace(watch, condition=str(condition))
        with self._lock:
            others = {
                each: query for each, query in self._conditions.items() if each.name != watch.name
            }
            if len(others) >= MOST_WATCHES:
                raise HisError(ErrorCode.OVER_LIMIT, f"there may be {MOST_WATCHES} watches at once")
            self._conditions = others | {watch: condition}
            self._store.put_watch(watch)

    def remove(self, name: str) -> None:
        with self._lock:
            others = {each: query for each, query in self._conditions.items() if each.name != name}
            if len(others) == len(self._conditions):
                names = ", ".join(repr(each.name) for each in others) or "none"
                message = f"there is no watch called {name!r:.200}; there are: {names}"
                raise HisError(ErrorCode.BAD_REQUEST, message)
            self._store.remove_watch(name)
            self._conditions = others

    def check(self, context: Context) -> list[Event]:
        """The watches that have come to hold since the last check. Call it from one thread."""
        conditions = self._conditions
        if not conditions or 0 <= context.now_s - self._checked_s < _CHECK_EVERY_S:
            return []
        if context.now_s < self._checked_s:
            self._progress = {}
        self._checked_s = context.now_s
        earlier, self._progress, self.problems = self._progress, {}, {}
        events = []
        for watch, condition in conditions.items():
            for person in _watched(context, watch):
                key = (f"{watch.name} {condition}", min(person.keys))
                self._progress[key] = earlier.get(key) or _Progress()
                theirs = replace(context, person=person)
                events += self._check(theirs, watch, condition, self._progress[key])
        return events

    def _check(
        self, context: Context, watch: Watch, condition: Query, progress: _Progress
    ) -> list[Event]:
        state = evaluate(context, condition)
        end_s = context.now_s - _STEADY_S
        checked_s = progress.checked_s if math.isfinite(progress.checked_s) else end_s
        checked_s = max(checked_s, end_s - _LONGEST_CATCH_UP_S)
        progress.checked_s = end_s
        timeline = (
            state.over(Intervals.between(checked_s - _LOOK_BACK_S, end_s))
            if isinstance(state, State)
            else None
        )
        if timeline is None or timeline.reason != NOT_OBSERVED:
            reason = timeline.reason if timeline else state.reason
            self.problems[watch.name] = reason.replace("_", " ")
        if timeline is None:
            return []
        events = []
        counted_s = checked_s
        for start_s, stop_s in timeline.true - timeline.doubtful:
            progress.false_s += (timeline.false & Intervals.between(counted_s, start_s)).total_s
            if progress.false_s >= _REARM_S and start_s > progress.held_until_s:
                events.append(
                    Event("watch", context.subject.id, start_s, watch.name, watch=watch.name)
                )
            if stop_s > progress.held_until_s:
                progress.held_until_s, progress.false_s = stop_s, 0.0
            counted_s = max(counted_s, stop_s)
        progress.false_s += (timeline.false & Intervals.between(counted_s, end_s)).total_s
        return events


def _watched(context: Context, watch: Watch) -> list[History]:
    """With no person given: the named, those in view, and whoever was seen last."""
    everyone = context.everyone()
    if watch.person:
        wanted = plain_name(watch.person)
        return [
            each for each in everyone if wanted in (plain_name(each.name), plain_name(each.id))
        ][:1]
    return [
        each
        for index, each in enumerate(everyone)
        if index == 0 or each.name or context.now_s - each.last_seen_s < _REARM_S
    ]
