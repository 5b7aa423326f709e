"""Hydra configuration: groups, experiments and sweeps."""
