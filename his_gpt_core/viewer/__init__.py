"""The browser view of a room, the people in it, and answers about them."""
