"""The source stays easy to find one's way in."""

import ast
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
MAX_FILES_PER_FOLDER = 15
SOURCES = sorted(
    path.relative_to(ROOT)
    for package in ("his_gpt_core", "his_gpt_ros")
    for path in (ROOT / package).rglob("*.py")
)


def test_no_folder_is_crowded():
    counts = Counter(path.parent for path in SOURCES if path.name != "__init__.py")
    assert counts
    assert {folder: count for folder, count in counts.items() if count > MAX_FILES_PER_FOLDER} == {}


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path in SOURCES:
        for node in ast.walk(ast.parse((ROOT / path).read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name].append(f"{path}:{node.lineno}")
    assert places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
