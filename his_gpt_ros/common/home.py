"""The `home` parameter: one private folder for all that the nodes keep."""

from contextlib import suppress
from pathlib import Path

MAP_NAME = "map.hismap"
MEMORY_NAME = "memory.sqlite"
_OWNER_ONLY = 0o700


def file_in_home(home: str, name: str) -> str:
    """The path of a file in that folder, or "" where there is no `home`.

    A new or empty folder becomes private to its owner. One that holds files may be shared, as
    /tmp is, so its permissions stay.
    """
    if not home:
        return ""
    folder = Path(home).expanduser()
    # A folder that cannot be written stops no answer: the file's writer reports it in /diagnostics.
    with suppress(OSError):
        folder.mkdir(_OWNER_ONLY, parents=True, exist_ok=True)
        if not any(folder.iterdir()):
            folder.chmod(_OWNER_ONLY)
    return str(folder / name)
