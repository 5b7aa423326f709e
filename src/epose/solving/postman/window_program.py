"""The cheapest flow in a window of the map, with the flow outside it fixed: an integer program.

Its relaxation is tightened by two kinds of cut around sets of vertices. A route crosses each an
even number of times, and it must enter each that holds work. HiGHS then branches.
"""

from collections.abc import Iterator
from typing import Any

import highspy
import numpy as np
from scipy.sparse import csr_array

from epose.solving.postman.flow_graph import FlowGraph, components
from epose.system.budget import Budget

_THRESHOLDS = (1e-6, 0.2, 0.4, 0.6)  # edges that are used more than this form the sets to cut off
# Without a small upper bound on each variable, HiGHS spends seconds on reduced-cost fixing.
_MORE_PASSES = 2.0
_DIVE_STEPS = 200
_OPTIONS: dict[str, Any] = {"output_flag": False, "threads": 1, "mip_detect_symmetry": False}
GAP = 1e-7  # the share of the cost within which it counts as the least


class WindowProgram:
    def __init__(
        self, graph: FlowGraph, flow: np.ndarray, inside: np.ndarray, budget: Budget
    ) -> None:
        """`inside` marks the window's vertices."""
        instance, self.graph, self.flow, self.budget = graph.instance, graph, flow, budget
        self.links = np.flatnonzero(inside[graph.junctions])
        self.edges = np.flatnonzero(inside[instance.ends].all(axis=1))
        self.required = graph.required[self.edges]
        vertices, ends = np.unique(instance.ends[self.edges], return_inverse=True)
        self.ends, self.size, present = ends.reshape(-1, 2), len(vertices), flow[self.links]
        self.into, self.out_of = (self._at(nodes) for nodes in (graph.heads, graph.tails))
        self.use = self.into[2 * self.edges] + self.into[2 * self.edges + 1]  # (edges, links)
        used = self.use @ present
        self.is_odd = self._at_vertices(used - self.required) % 2
        # Where the route comes into the window.
        arcs = graph.heads[self.links].clip(max=len(graph.usable))
        is_way_out = (present > 0) & (arcs < len(graph.usable)) & ~np.isin(arcs // 2, self.edges)
        gates = np.append(graph.junctions[self.links[is_way_out]], instance.depot)
        self.is_gate = np.isin(vertices, gates)

        self.highs = highspy.Highs()
        for name, value in (_OPTIONS | {"mip_rel_gap": GAP, "mip_abs_gap": 0.0}).items():
            self.highs.setOptionValue(name, value)
        self.highs.cbMipInterrupt.subscribe(self._stop_if_interrupted)
        self.columns = np.arange(len(self.links), dtype=np.int32)
        is_restart = self.links == graph.restart
        costs = np.where(is_restart, 0.0, graph.costs[self.links])
        self.highs.addVars(len(costs), present * is_restart, np.where(is_restart, present, np.inf))
        self.highs.changeColsCost(len(costs), self.columns, costs)
        self.fixed_cost = graph.cost(flow) - costs @ present
        nodes = np.union1d(graph.heads[self.links], graph.tails[self.links])
        balance = (self.into - self.out_of)[nodes]
        self._add_rows(balance, balance @ present, balance @ present)
        self._add_rows(self.use[self.required], np.ones(self.required.sum()))
        self._add_rows(*self._parity_cuts(np.arange(self.size)))
        self._add_rows(*self._entry_cuts(self._sets(self.required)))
        self.bound = -np.inf  # on the cost of any flow that differs only in the window

    def relax(self, rounds: int) -> None:
        """Raise the bound by cuts, while any are found."""
        for _ in range(rounds):
            if (values := self._solve_relaxation()) is None:
                return
            self.bound = self.fixed_cost + self.highs.getObjectiveValue()
            if not self._cut_off(values):
                return

    def dive(self, worst: float) -> np.ndarray | None:
        """A whole flow cheaper than `worst`, by rounding up one link after another, or None."""
        found, flow = None, self.flow.copy()
        for step in range(_DIVE_STEPS):
            values = self._solve_relaxation()
            if values is None or self.fixed_cost + self.highs.getObjectiveValue() >= worst:
                break
            fractions = values - np.floor(values + 1e-6)
            if fractions.max() < 1e-6:
                flow[self.links] = np.rint(values)
                found = flow
                break
            link = int(fractions.argmax())
            self.highs.changeColBounds(link, np.ceil(values[link]), np.inf)
            if step % 2 == 0:
                self._cut_off(values)
        return found

    def branch(self, start: np.ndarray, nodes: int) -> tuple[np.ndarray, bool]:
        """The best whole flow within that many nodes, and whether the branching was completed."""
        highs, count, flow = self.highs, len(self.columns), start.copy()
        free = self.columns[self.links != self.graph.restart]
        most = start[self.links[free]] + _MORE_PASSES
        highs.changeColsBounds(len(free), free, np.zeros(len(free)), most)
        highs.changeColsIntegrality(count, self.columns, np.ones(count, np.uint8))
        highs.setSolution(count, self.columns, start[self.links].astype(float))
        highs.setOptionValue("mip_max_nodes", nodes)
        status = self._run()
        if status is not None and highs.getSolution().value_valid:
            flow[self.links] = np.rint(highs.getSolution().col_value)
        return flow, status == highspy.HighsModelStatus.kOptimal

    def forbid_circuits(self, flow: np.ndarray) -> None:
        """Cut off the circuits that miss the depot. The window must be the whole map."""
        graph, labels = self.graph, self.graph.circuits(flow)
        self._cut_off(flow[self.links])
        visited = np.bincount(graph.heads, flow, graph.size) > 0
        served = np.flatnonzero(visited[: len(graph.usable)] & graph.required.repeat(2))
        for label in np.setdiff1d(labels[served], labels[graph.source]):
            within = labels == label
            leaving = (within[graph.tails] & ~within[graph.heads])[self.links]
            for arc in served[within[served]]:  # leave the circuit, or serve it the other way
                row = leaving + self.into[[arc ^ 1]].toarray() * (not within[arc ^ 1])
                self._add_rows(csr_array(row), np.ones(1))

    def _solve_relaxation(self) -> np.ndarray | None:
        is_solved = self._run() == highspy.HighsModelStatus.kOptimal
        return np.array(self.highs.getSolution().col_value) if is_solved else None

    def _run(self) -> Any:
        if self.budget.exhausted(0):
            return None
        self.highs.setOptionValue("time_limit", self.highs.getRunTime() + self.budget.remaining)
        self.highs.run()
        return self.highs.getModelStatus()

    def _stop_if_interrupted(self, event: Any) -> None:
        event.interrupt(self.budget.exhausted(0))

    def _cut_off(self, values: np.ndarray) -> bool:
        """Add the cuts that these values break. Returns whether there were any."""
        found, seen = False, set()
        for rows, least in self._cuts(self.use @ values):
            broken = np.flatnonzero(rows @ values < least - 1e-4).tolist()
            keys = [rows.indices[rows.indptr[k] : rows.indptr[k + 1]].tobytes() for k in broken]
            new = [k for k, key in zip(broken, keys, strict=True) if key not in seen]
            seen.update(keys)
            if new:
                self._add_rows(rows[new], least[new])
                found = True
        return found

    def _cuts(self, used: np.ndarray) -> Iterator[tuple[csr_array, np.ndarray]]:
        for threshold in _THRESHOLDS:
            yield self._parity_cuts(self._sets(used - self.required > threshold))
            yield self._entry_cuts(self._sets(used > threshold))

    def _parity_cuts(self, sets: np.ndarray) -> tuple[csr_array, np.ndarray]:
        crossing = self._crossing(sets, np.bincount(sets, self.is_odd) % 2 == 1)
        return crossing @ self.use, crossing @ self.required + 1.0

    def _entry_cuts(self, sets: np.ndarray) -> tuple[csr_array, np.ndarray]:
        has_work = np.bincount(sets, self._at_vertices(self.required)) > 0
        crossing = self._crossing(sets, has_work & (np.bincount(sets, self.is_gate) == 0))
        return crossing @ self.use, np.full(crossing.shape[0], 2.0)

    def _sets(self, joining: np.ndarray) -> np.ndarray:
        return components(self.ends[joining, 0], self.ends[joining, 1], self.size)

    def _crossing(self, sets: np.ndarray, chosen: np.ndarray) -> csr_array:
        """(chosen sets, edges): which edges have one end in each."""
        sides = sets[self.ends]
        edges, side = np.nonzero(chosen[sides] & (sides[:, :1] != sides[:, 1:]))
        rows = (np.cumsum(chosen) - 1)[sides[edges, side]]
        return csr_array((np.ones(len(edges)), (rows, edges)), (chosen.sum(), len(self.edges)))

    def _at(self, nodes: np.ndarray) -> csr_array:
        """(nodes, links): which of the window's links have this end at each node."""
        count = len(self.links)
        cells = nodes[self.links], np.arange(count)
        return csr_array((np.ones(count), cells), shape=(self.graph.size, count))

    def _at_vertices(self, per_edge: np.ndarray) -> np.ndarray:
        return np.bincount(self.ends.ravel(), per_edge.repeat(2), self.size)

    def _add_rows(self, rows: csr_array, least: np.ndarray, most: np.ndarray | None = None) -> None:
        most = np.full(len(least), np.inf) if most is None else most
        self.highs.addRows(len(least), least, most, rows.nnz, rows.indptr, rows.indices, rows.data)
