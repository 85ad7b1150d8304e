"""Generated rooms, episodes, captions and questions."""
