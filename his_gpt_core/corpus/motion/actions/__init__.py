"""The steps of an episode.

An action adds to a `Performer`'s motion and returns True, or adds nothing and returns False where
the room or the library does not allow it. Among the constants, a pair of numbers is a range.
"""
