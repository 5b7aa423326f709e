"""The attention policy, and the ways of decoding it."""
