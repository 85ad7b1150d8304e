"""Meshes of furniture: procedural, or from a catalogue."""
