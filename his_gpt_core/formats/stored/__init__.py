"""The project's own versioned formats. Every later release must open them."""
