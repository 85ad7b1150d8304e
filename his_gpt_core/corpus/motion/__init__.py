"""Generated people: motion capture joined into episodes in a room."""
