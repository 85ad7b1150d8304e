"""An evaluation's folder, which an interrupted run resumes from, and its scores."""

from __future__ import annotations

import json
import logging
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean, variance
from typing import Any, NamedTuple

from his_gpt_core.evaluation.tasks import GROUPS
from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.json_lines import read_json_lines
from his_gpt_core.world.errors import ErrorCode, HisError

FORMAT_VERSION = 1
WEIGHTS = "set of weights"  # A setting that the first release did not store.
BEST_GRADE = 2.0
_POINTS_PER_GRADE = 100 / BEST_GRADE
AVERAGE = "**average**"
_DEVIATIONS_FOR_95_PERCENT = 1.96

Answers = Mapping[str, dict[str, Any]]  # Each as its line of an answers file, by id.


class TaskGrade(NamedTuple):
    """One answer's grade in one run of the judge. It is None where the judge gave none."""

    task: str
    run: int
    grade: float | None


class Journal:
    """Records by id, appended as they come. A later record of an id replaces an earlier one."""

    def __init__(self, path: Path, settings: Mapping[str, Any]) -> None:
        """Start the file, or resume it. Raises `HisError` where it has other settings."""
        self._path = path
        settings_path = path.with_suffix(".settings.json")
        wanted = as_stored({"format_version": FORMAT_VERSION, **settings})
        if path.exists() and path.stat().st_size:
            _require_settings(path, settings_path, wanted)
            _drop_unfinished_line(path)
        else:
            write_atomically(settings_path, json.dumps(wanted, indent=2).encode())
            path.touch()
        self.records = {record["id"]: record for _, record in read_json_lines(path)}

    def add(self, record: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{json.dumps(record)}\n")
        self.records[record["id"]] = record


def as_stored(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Through JSON and back, so that they compare equal to those that were stored."""
    return json.loads(json.dumps(settings, default=str))


def scores(grades: Sequence[TaskGrade]) -> dict[str, float]:
    """Each task, each group and the average, out of 100, as the mean of the runs.

    What has no grade is left out. With 50 questions a task, this is the
    paper's sum.
    """
    points: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for task, run, grade in grades:
        if grade is not None:
            points[task][run].append(_POINTS_PER_GRADE * grade)
    task_scores = {task: mean(map(mean, runs.values())) for task, runs in points.items()}
    all_scores = dict(task_scores)
    for group, members in GROUPS.items():
        member_scores = [task_scores[task] for task in members if task in task_scores]
        if member_scores:
            all_scores[f"**{group}**"] = mean(member_scores)
    if task_scores:
        all_scores[AVERAGE] = mean(task_scores.values())
    return all_scores


def margin(grades: Sequence[TaskGrade]) -> float | None:
    """Half the 95% interval of the average, with the questions as samples of their tasks.

    A question's runs are no further samples. None unless each task has two graded questions.
    """
    by_run: dict[str, dict[int, list[float | None]]] = defaultdict(lambda: defaultdict(list))
    for task, run, grade in grades:
        by_run[task][run].append(grade)
    variances = []
    for runs in by_run.values():
        questions = zip(*runs.values(), strict=True)
        graded = [[grade for grade in question if grade is not None] for question in questions]
        points = [_POINTS_PER_GRADE * mean(each) for each in graded if each]
        if len(points) < 2:
            return None
        variances.append(variance(points) / len(points))
    if not variances:
        return None
    return _DEVIATIONS_FOR_95_PERCENT * math.sqrt(sum(variances)) / len(variances)


def _require_settings(path: Path, settings_path: Path, wanted: Mapping[str, Any]) -> None:
    if not settings_path.exists():
        raise HisError(
            ErrorCode.BAD_REQUEST, f"{path} is not from an evaluation: choose another --out"
        )
    stored = json.loads(settings_path.read_bytes())
    for name, value in wanted.items():
        if name == WEIGHTS and name not in stored:
            logging.getLogger(__name__).warning(
                f"{path} does not say which weights made it: if they have changed, "
                "choose another --out"
            )
            continue
        is_new_and_off = name not in stored and not value  # A later release has added it.
        if stored.get(name) != value and not is_new_and_off:
            raise HisError(
                ErrorCode.BAD_REQUEST, f"{path} was made with another {name}: choose another --out"
            )


def _drop_unfinished_line(path: Path) -> None:
    """A kill may have cut the last line short."""
    data = path.read_bytes()
    write_atomically(path, data[: data.rfind(b"\n") + 1])
