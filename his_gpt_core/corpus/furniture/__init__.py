"""Meshes of furniture: procedural, or from a catalogue.

A builder in `seating`, `storage` or `fittings` takes a random generator, then a width `w`, a depth
`d` and a height `h` in metres. Its constants stand just above it:

- A pair is a range that is drawn from uniformly, and a `_SIZE_M` is a width, a depth and a height.
- A `_SHARE` is a fraction of the same dimension of the whole piece, unless a comment names another.
- A `_CHANCE` is a probability, and a `_SHADE` multiplies a colour.
- A `_ROUNDNESS` is as in `shape.padded`, a `_PROFILE` as in `shape.lathed`, and a `_SLOPE` as in
  `ColouredMesh.leaning`.

The order of the random draws decides what a seed gives.
"""
