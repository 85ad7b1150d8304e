"""The parts of the object cache: fusing clouds, and keeping objects' identities."""
