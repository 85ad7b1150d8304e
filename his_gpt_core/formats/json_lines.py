"""A JSON object a line."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.world.errors import ErrorCode, HisError

Record = TypeVar("Record")


def read_json_lines(path: Path) -> list[tuple[int, dict[str, Any]]]:
    """Each object, with the number of its line."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise HisError(ErrorCode.BAD_FILE, f"{path} is not UTF-8 text: save it as UTF-8") from error
    records = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except ValueError as error:
            raise HisError(
                ErrorCode.BAD_FILE, f"{path}, line {number}: not one whole JSON object ({error})"
            ) from error
        if not isinstance(record, dict):
            raise HisError(ErrorCode.BAD_FILE, f"{path}, line {number}: expected a JSON object")
        records.append((number, record))
    return records


def read_records(path: Path, parse: Callable[[dict[str, Any]], Record]) -> list[Record]:
    """Each object through `parse`, whose errors are reported with the number of the line.

    `parse` may raise KeyError for a missing field, and ValueError or TypeError for a bad one.
    """
    records = []
    for number, row in read_json_lines(path):
        try:
            records.append(parse(row))
        except KeyError as error:
            raise HisError(
                ErrorCode.BAD_FILE, f"{path}, line {number}: the field {error} is missing"
            ) from error
        except (ValueError, TypeError, AttributeError, HisError) as error:
            raise HisError(ErrorCode.BAD_FILE, f"{path}, line {number}: {error}") from error
    return records


def write_records(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Write a JSON object a line, atomically."""
    write_atomically(path, "".join(f"{json.dumps(row)}\n" for row in rows).encode())
