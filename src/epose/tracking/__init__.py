"""Convergence logging. Training, SAHiD and the search engine all feed these callbacks."""

from epose.tracking.callbacks import (
    Callback,
    ConvergencePlot,
    CsvLog,
    History,
    Record,
    Tracker,
    WandbLog,
)
from epose.tracking.progress import ProgressBar

__all__ = [
    "Callback",
    "ConvergencePlot",
    "CsvLog",
    "History",
    "ProgressBar",
    "Record",
    "Tracker",
    "WandbLog",
]
