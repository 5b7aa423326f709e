"""The postman's search: a first flow, made cheaper in ever larger windows of the map."""

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from epose.problem.instance import ArcInstance
from epose.solving.postman.first_flow import first_flow, is_cheapest
from epose.solving.postman.flow_graph import FlowGraph, junction_graph
from epose.solving.postman.patching import patch
from epose.solving.postman.window_program import GAP, WindowProgram
from epose.system.budget import Budget

_WINDOWS = (120, 200, 300, 450, 700, 1000)  # vertices, sweep by sweep
_WHOLE_PER_WINDOW = 8  # a map of up to this many windows is then taken as one
_WHOLE_AT_ONCE = 1000  # vertices
_SCATTERED = 0.015  # the share of the cost that goes on joining circuits
_ROUNDS, _WHOLE_ROUNDS = 25, 100  # of cuts
_WHOLE_NODES = 200  # of branching
_ITERATIONS_PER_VERTEX = 10  # what a window counts for in a budget of iterations


class Postman:
    """Costs include the penalties for U-turns, and so does the bound."""

    def __init__(self, instance: ArcInstance, required: np.ndarray) -> None:
        self.graph = graph = FlowGraph(instance, required)
        circuits = first_flow(graph)
        self.flow = patch(graph, circuits)
        self.cost, self.iterations = graph.cost(self.flow), 0
        self.bound = graph.cost(circuits) if is_cheapest(graph) else -np.inf
        self.is_done = self._meets(self.bound)
        # Where the work lies in many patches, cuts converge slowly and the engine does better.
        self.is_scattered = self.cost - graph.cost(circuits) > _SCATTERED * self.cost

    def routes(self) -> list[np.ndarray]:
        return self.graph.routes(self.flow)

    def improve(self, budget: Budget, seed: int, observe: Callable[[], None]) -> None:
        """Until the budget ends, or nothing cheaper can be found."""
        instance, random = self.graph.instance, np.random.default_rng(seed)
        size, ends = len(instance.ids), instance.ends[self.graph.usable.reshape(-1, 2).any(axis=1)]
        streets = junction_graph(ends, size)
        in_use, sweep = len(np.unique(ends)), 0
        while not (self.is_done or budget.exhausted(self.iterations)):
            window = _WINDOWS[min(sweep, len(_WINDOWS) - 1)]
            waiting = np.zeros(size, bool)
            waiting[instance.ends[self.graph.required]] = in_use > max(2 * window, _WHOLE_AT_ONCE)
            for centre in random.permutation(np.flatnonzero(waiting)).tolist():
                if waiting[centre] and not budget.exhausted(self.iterations):
                    near = breadth_first_order(streets, centre, return_predecessors=False)[:window]
                    waiting[near[: window * 2 // 3]] = False
                    self._improve_window(np.bincount(near, minlength=size) > 0, budget)
                    observe()
            if in_use <= max(_WHOLE_PER_WINDOW * window, _WHOLE_AT_ONCE):
                self._improve_whole(budget, _WHOLE_NODES * 4**sweep, observe)
            sweep += 1

    def _improve_window(self, inside: np.ndarray, budget: Budget) -> None:
        self.iterations += _ITERATIONS_PER_VERTEX * int(inside.sum())
        program = WindowProgram(self.graph, self.flow, inside, budget)
        program.relax(_ROUNDS)
        self._consider(program.dive(self.cost * (1 - GAP)))

    def _improve_whole(self, budget: Budget, nodes: int, observe: Callable[[], None]) -> None:
        if budget.exhausted(self.iterations):
            return
        everywhere = np.ones(len(self.graph.instance.ids), bool)
        self.iterations += _ITERATIONS_PER_VERTEX * len(everywhere)
        program = WindowProgram(self.graph, self.flow, everywhere, budget)
        program.relax(_WHOLE_ROUNDS)
        self.bound = max(self.bound, program.bound)
        self._consider(program.dive(self.cost * (1 - GAP)))
        observe()
        self.is_done = self._meets(self.bound)
        while not self.is_done:
            flow, is_complete = program.branch(self.flow, min(nodes, 2**30))
            self._consider(flow)
            self.is_done = is_complete and self._meets(self.graph.cost(flow))
            observe()
            if self.is_done or not is_complete or budget.exhausted(self.iterations):
                return
            self.iterations += _ITERATIONS_PER_VERTEX * len(everywhere)
            program.forbid_circuits(flow)

    def _consider(self, flow: np.ndarray | None) -> None:
        if flow is not None and not self._meets(self.graph.cost(flow)):
            flow = patch(self.graph, flow)
            if (cost := self.graph.cost(flow)) < self.cost:
                self.flow, self.cost = flow, cost

    def _meets(self, bound: float) -> bool:
        return self.cost <= bound + GAP * abs(self.cost)
