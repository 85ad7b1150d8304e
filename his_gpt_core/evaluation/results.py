"""An evaluation's folder, which an interrupted run resumes from, and its table."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from his_gpt_core.evaluation.tasks import GROUPS, TASKS
from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.formats.json_lines import read_json_lines
from his_gpt_core.world.errors import ErrorCode, HisError

FORMAT_VERSION = 1


class Journal:
    """Records by id, appended as they come. A later record of an id replaces an earlier one."""

    def __init__(self, path: Path, settings: Mapping[str, Any]) -> None:
        self._path, settings_path = path, path.with_suffix(".settings.json")
        wanted = json.loads(json.dumps({"format_version": FORMAT_VERSION, **settings}, default=str))
        if path.exists() and settings_path.exists():
            stored = json.loads(settings_path.read_bytes())
            if changed := [name for name in wanted if stored.get(name) != wanted[name]]:
                raise HisError(
                    ErrorCode.BAD_REQUEST,
                    f"{path} was made with another {changed[0]}: choose another --out",
                )
            data = path.read_bytes()
            write_atomically(
                path, data[: data.rfind(b"\n") + 1]
            )  # a kill may have cut the last line short
        elif path.exists():
            raise HisError(
                ErrorCode.BAD_REQUEST, f"{path} is not from an evaluation: choose another --out"
            )
        else:
            write_atomically(settings_path, json.dumps(wanted, indent=2).encode())
            path.touch()
        self.records = {record["id"]: record for _, record in read_json_lines(path)}

    def add(self, record: dict[str, Any]) -> None:
        with self._path.open("a", encoding="utf-8") as file:
            file.write(f"{json.dumps(record)}\n")
        self.records[record["id"]] = record


def scores(grades: Sequence[tuple[str, int, float | None]]) -> dict[str, float]:
    """From (task, run, grade): each task, group and the average out of 100, as the mean of the runs.

    What was not graded is left out, never counted as 0. With 50 questions a task, this is the paper's sum.
    """
    by_task: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for task, run, grade in grades:
        if grade is not None:
            by_task[task][run].append(50 * grade)
    tasks = {task: mean(map(mean, runs.values())) for task, runs in by_task.items()}
    groups = {
        f"**{group}**": mean(tasks[task] for task in members if task in tasks)
        for group, members in GROUPS.items()
        if tasks.keys() & members
    }
    return {**tasks, **groups, **({"**average**": mean(tasks.values())} if tasks else {})}


def table(grades_by_system: Mapping[str, Sequence[tuple[str, int, float | None]]]) -> str:
    """In Markdown, a column for each system."""
    columns = [scores(grades) for grades in grades_by_system.values()]
    asked = {task for grades in grades_by_system.values() for task, _, _ in grades}
    names = [task for task in TASKS if task in asked] + sorted(asked - set(TASKS))
    names += [f"**{group}**" for group, members in GROUPS.items() if asked & set(members)] + [
        "**average**"
    ]
    rows = [["", *grades_by_system], ["---"] * (1 + len(columns))]
    rows += [
        [name, *(f"{column[name]:.1f}" if name in column else "-" for column in columns)]
        for name in names
    ]
    missed = [
        f"{sum(grade is None for *_, grade in grades)} of {len(grades)}"
        for grades in grades_by_system.values()
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in [*rows, ["not graded", *missed]])
