"""Replaying a decoding step as one CUDA graph, instead of launching its many small kernels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from epose.envs import State

Step = Callable[[State], tuple[State, Tensor]]


@dataclass
class _Recorder:
    stream: torch.cuda.Stream
    first: torch.cuda.CUDAGraph | None = None  # keeps the memory pool alive for later graphs


@cache
def _recorder(device: torch.device) -> _Recorder:
    return _Recorder(torch.cuda.Stream(device))


def as_graph(step: Step, start: State) -> Step:
    """`step` for one walk from `start`. Of a state, only `current` outlasts the next call."""
    state = start.map(lambda field: field.contiguous().clone())
    device = state.current.device
    recorder, graph = _recorder(device), torch.cuda.CUDAGraph()
    recorder.stream.wait_stream(torch.cuda.current_stream(device))
    with torch.cuda.stream(recorder.stream):
        step(state)  # lazy tables and workspaces must exist before the capture
        pool = recorder.first.pool() if recorder.first else None
        with torch.inference_mode(False):  # or the generators' state would stay bound to that mode
            graph.capture_begin(pool, "thread_local")
        try:
            following, output = step(state)
            for name, field in vars(state).items():
                field.copy_(vars(following)[name])
        finally:
            graph.capture_end()
    torch.cuda.current_stream(device).wait_stream(recorder.stream)
    # Dropping an older graph now would free the cuBLAS workspace that this one has just recorded.
    recorder.first = recorder.first or graph

    def replay(_: State) -> tuple[State, Tensor]:
        graph.replay()
        return state.replace(current=state.current.clone()), output.clone()

    return replay
