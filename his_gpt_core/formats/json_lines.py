"""JSON Lines, with errors that name the line."""

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from his_gpt_core.formats.atomic import write_atomically
from his_gpt_core.world.errors import ErrorCode, HisError

Record = TypeVar("Record")


def read_records(path: Path, parse: Callable[[dict[str, Any]], Record]) -> list[Record]:
    """`parse` may raise KeyError for a missing field, and ValueError or TypeError for a bad one."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError as error:
        raise HisError(ErrorCode.BAD_FILE, f"{path} is not UTF-8 text: save it as UTF-8") from error
    records = []
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            if not isinstance(row, dict):
                raise ValueError("each line must be one JSON object")
            records.append(parse(row))
        except KeyError as error:
            raise HisError(ErrorCode.BAD_FILE, f"{path}, line {number}: the field {error} is missing") from error
        except json.JSONDecodeError as error:
            cause = f"not one JSON object a line ({error.msg} at column {error.colno})"
            raise HisError(ErrorCode.BAD_FILE, f"{path}, line {number}: {cause}") from error
        except (ValueError, TypeError, AttributeError, HisError) as error:
            raise HisError(ErrorCode.BAD_FILE, f"{path}, line {number}: {error}") from error
    return records


def write_records(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    write_atomically(path, "".join(f"{json.dumps(row)}\n" for row in rows).encode())
