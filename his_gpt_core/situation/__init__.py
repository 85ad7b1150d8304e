"""From a scene and a motion to measured facts."""
