"""Questions about recordings, as JSON Lines; `docs/evaluation.md` gives the fields."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from his_gpt_core.formats.json_lines import read_json_lines
from his_gpt_core.world.errors import ErrorCode, HisError

_TYPES: dict[str, tuple[type, ...]] = {
    "id": (str, int),
    "scene": (str,),
    "motion": (str,),
    "question": (str,),
    "start": (int, float),
    "end": (int, float),
    "task": (str,),
    "reference": (str,),
    "conversation": (str,),
}
_REQUIRED = ("id", "scene", "motion", "question")


@dataclass(frozen=True)
class Question:
    """One line of the file. `start` and `end` cut the motion, in seconds."""

    id: str | int
    scene: Path
    motion: Path
    question: str
    start: float | None = None
    end: float | None = None
    task: str = ""
    reference: str = ""
    conversation: str = ""


def read_questions(path: Path) -> list[Question]:
    """The questions in order. Their paths are relative to the file's folder."""
    questions: dict[str | int, Question] = {}
    for number, record in read_json_lines(path):
        fields = {name: record[name] for name in _TYPES if record.get(name) is not None}
        faults = _faults(fields)
        if not faults and fields["id"] in questions:
            faults = ["this id is used twice"]
        if faults:
            raise HisError(ErrorCode.BAD_FILE, f"{path}, line {number}: {'; '.join(faults)}")
        for name in ("scene", "motion"):
            fields[name] = path.parent / fields[name].replace("\\", "/")
        questions[fields["id"]] = Question(**fields)
    if not questions:
        raise HisError(ErrorCode.BAD_FILE, f"{path} holds no questions")
    return list(questions.values())


def _faults(fields: dict[str, Any]) -> list[str]:
    faults = [f"no {name!r}" for name in _REQUIRED if name not in fields]
    for name, value in fields.items():
        if not isinstance(value, _TYPES[name]):
            expected = "a number" if float in _TYPES[name] else "text"
            faults.append(f"{name!r} must be {expected}, not {value!r}")
    return faults
