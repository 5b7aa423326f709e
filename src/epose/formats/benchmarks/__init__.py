"""The formats of the published benchmark sets."""
