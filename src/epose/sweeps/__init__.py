"""Running W&B sweep files on one machine."""
