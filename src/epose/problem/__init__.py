"""Instances, solutions and the checker that every answer passes."""
