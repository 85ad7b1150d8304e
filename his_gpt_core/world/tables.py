"""Reads the vocabulary's tables: a YAML mapping from each row's name to its fields."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml

from his_gpt_core.world.errors import ErrorCode, HisError

Row = TypeVar("Row")


def read_table(path: Path, make_row: Callable[..., Row]) -> dict[str, Row]:
    """Each row as `make_row(name, **fields)`, in the file's order."""
    return make_rows(yaml.load(path.read_bytes(), yaml.CSafeLoader), make_row, path.name)


def make_rows(table: Mapping[str, Any], make_row: Callable[..., Row], where: str) -> dict[str, Row]:
    """`where` names the table in a refusal. Lists become tuples, so that no row can change."""
    rows = {}
    for name, fields in table.items():
        frozen = {key: _frozen(value) for key, value in (fields or {}).items()}
        try:
            rows[name] = make_row(name, **frozen)
        except (TypeError, HisError) as error:
            raise HisError(ErrorCode.BAD_FILE, f"{where}, row {name!r}: {error}") from error
    return rows


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value
