"""Checks files of examples. With no file, lists the signatures and choices of drafts."""

import sys
from pathlib import Path

from his_gpt_core.answering.parsing.drafts import DRAFTS, read_example
from his_gpt_core.world.errors import HisError


def _list_signatures() -> None:
    choices: dict[str, tuple[str, ...]] = {}
    for operator in DRAFTS.operators:
        print(f"{operator} -> {operator.result}: {operator.help}")
        choices |= {each.type: each.words.choices for each in operator.parameters if each.words}
    for name, values in choices.items():
        print(f"{name}: {', '.join(values) or 'words copied from the question'}")


def _faults_in(path: Path) -> list[str]:
    faults = []
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if line.strip() and not line.startswith("#"):
            try:
                read_example(line)
            except HisError as error:
                faults.append(f"{path}:{number}: {str(error)[:200]}")
    return faults


def main(paths: list[str]) -> int:
    if not paths:
        _list_signatures()
    faults = [fault for path in paths for fault in _faults_in(Path(path))]
    print(*faults, sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
