"""Reads and writes what each release offered, and finds what of it has gone."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASES = Path(__file__).parent / "releases"
_LINE_WIDTH = 100


def recorded(surface):
    """`(release, name, description)` for each entry of each release's snapshot of this surface."""
    return [
        (path.parent.name, name, description)
        for path in sorted(RELEASES.glob(f"*/{surface}.json"))
        for name, description in json.loads(path.read_text()).items()
    ]


def losses(then, now, where=""):
    """A line for each thing that `then` offered and `now` does not.

    A mapping may gain keys, and a list may grow at its end. Anything else keeps its value and
    type. The exception is the list under a key `required`, which may only shrink.
    """
    if isinstance(then, dict) and isinstance(now, dict):
        found = []
        for key, value in then.items():
            place = f"{where} {key}".strip()
            if key not in now:
                found.append(f"{place} has gone")
            elif key == "required":
                found += [f"{where} now needs {name}" for name in now[key] if name not in value]
            else:
                found += losses(value, now[key], place)
        return found
    kept = now[: len(then)] if isinstance(then, list) and isinstance(now, list) else now
    is_same = type(kept) is type(then) and kept == then
    return [] if is_same else [f"{where} was {then!r}, and is {now!r}"]


def write_snapshot(release, surface, descriptions):
    path = RELEASES / release / f"{surface}.json"
    path.parent.mkdir(exist_ok=True)
    with path.open("x") as file:  # A release's record is never rewritten.
        file.write(f"{_laid_out(descriptions)}\n")


def _laid_out(value, indent="", key=""):
    """JSON with each mapping on one line where it fits."""
    line = f"{indent}{key}{json.dumps(value)}"
    if len(line) < _LINE_WIDTH or not isinstance(value, dict):
        return line
    rows = [_laid_out(item, f"{indent}  ", f"{json.dumps(name)}: ") for name, item in value.items()]
    return f"{indent}{key}{{\n" + ",\n".join(rows) + f"\n{indent}}}"
