"""Sharing the machine between processes that run side by side."""

import joblib


def cores_each(processes: int) -> int:
    return max(1, joblib.cpu_count(only_physical_cores=True) // processes)
