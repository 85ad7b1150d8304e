"""From point clouds to named objects."""
