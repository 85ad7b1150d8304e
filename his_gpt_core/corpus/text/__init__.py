"""Annotations of episodes, and the captions and questions written from them."""
