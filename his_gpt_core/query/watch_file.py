"""Watches as users write them: a YAML list."""

import unicodedata
from pathlib import Path

import yaml

from his_gpt_core.query.watches import condition_of
from his_gpt_core.world.answer import Watch
from his_gpt_core.world.errors import ErrorCode, HisError

_REQUIRED_KEYS = {"name", "condition"}
_KEYS = {*_REQUIRED_KEYS, "person"}
_NULL_TAG = "tag:yaml.org,2002:null"
_FORM = "give a list, each entry with one name, one condition and optionally one person"


def read_watches(path: Path) -> list[Watch]:
    """Every watch of a file, checked. A refusal names the line."""
    try:
        # Nodes keep `person: 007` as text, and show a key that a forgotten dash has repeated.
        documents = list(yaml.compose_all(path.read_bytes(), yaml.SafeLoader))
        return _watches_of([each for each in documents if each.tag != _NULL_TAG])
    except (OSError, yaml.YAMLError, HisError, RecursionError) as error:
        cause = " ".join(str(error).split())
        raise HisError(ErrorCode.BAD_FILE, f"cannot read the watches in {path}: {cause}") from error


def _watches_of(documents: list[yaml.Node]) -> list[Watch]:
    watches: dict[str, Watch] = {}
    for document in documents:
        entries = document.value if isinstance(document, yaml.SequenceNode) else [document]
        for entry in entries:
            try:
                watch = _watch_of(entry)
                if watch.name in watches:
                    raise HisError(ErrorCode.BAD_FILE, f"two watches are called {watch.name!r}")
            except HisError as error:
                raise HisError(error.code, f"line {entry.start_mark.line + 1}: {error}") from error
            watches[watch.name] = watch
    return list(watches.values())


def _watch_of(entry: yaml.Node) -> Watch:
    pairs = entry.value if isinstance(entry, yaml.MappingNode) else []
    texts = {_text_of(key).lower(): _text_of(value) for key, value in pairs}
    if len(texts) != len(pairs) or not _REQUIRED_KEYS <= texts.keys() <= _KEYS:
        found = ", ".join(repr(key.value) for key, _ in pairs) or "no keys"
        raise HisError(ErrorCode.BAD_FILE, f"{_FORM}; this has {found:.200}")
    watch = Watch(**texts)
    condition_of(watch)
    return watch


def _text_of(node: yaml.Node) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise HisError(ErrorCode.BAD_FILE, f"{_FORM}, each of them as text")
    return "" if node.tag == _NULL_TAG else unicodedata.normalize("NFC", node.value.strip())
