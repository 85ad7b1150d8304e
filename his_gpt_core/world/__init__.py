"""Scenes, motion, the skeleton and the names of things. Metres, seconds, right-handed, Z up."""
