"""Generated rooms, and simulated scans of them."""

from his_gpt_core.corpus.rooms.generator import Room, generate_home, generate_room

__all__ = ["Room", "generate_home", "generate_room"]
