"""Scans of generated rooms, kept in a folder so that each is made once."""

import hashlib
from pathlib import Path

import numpy as np

from his_gpt_core.corpus.rooms import Room, generate_home, generate_room
from his_gpt_core.formats.saved_map import SUFFIX, load_scene, save_scene
from his_gpt_core.world.scene import Scene


def pooled_room(folder: Path | str, seed: int) -> tuple[Room, Scene]:
    """Room number `seed` and its scan. Every tenth is a whole home."""
    room = generate_home(seed) if seed % 10 == 9 else generate_room(seed)
    layout = np.array([[*piece.position, piece.yaw, *piece.size] for piece in room.furniture]).round(3)
    path = Path(folder) / f"{seed}-{hashlib.sha256(layout.tobytes()).hexdigest()[:8]}{SUFFIX}"
    if not path.is_file():
        save_scene(room.scan(seed), path)
    return room, load_scene(path)
