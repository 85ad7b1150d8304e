"""The player, and what the `his-ros` commands are made of."""
