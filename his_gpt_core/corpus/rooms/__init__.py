"""Generated rooms, and simulated scans of them.

Among the constants here, a pair is a range that is drawn from uniformly, a `_CHANCE` is a
probability, and a `_STD` is the standard deviation of a normal draw. A kind of furniture that is
listed twice is picked twice as often. The order of the random draws decides what a seed gives.
"""

from his_gpt_core.corpus.rooms.generator import Room, generate_home, generate_room

__all__ = ["Room", "generate_home", "generate_room"]
