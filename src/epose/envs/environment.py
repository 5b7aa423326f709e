"""What an environment provides. Shapes are as in fields.py."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from epose.envs.fields import Arrays, Batch, State
from epose.envs.random_points import DISTRIBUTIONS, fit_unit_square
from epose.envs.survey import Survey
from epose.errors import InputError, require
from epose.problem import checker
from epose.problem.instance import NodeInstance
from epose.problem.loads import plain_number
from epose.problem.solution import Route, Solution
from epose.problem.validation import require_usable


class Env(ABC):
    """A problem, as a stateless set of rules. A walk is its first node followed by its actions.

    A new one needs `generate`, `step`, `mask` and `check`. The rest has defaults: walks start and
    end at node 0, visit every node, and cost their length.
    """

    name: str  # the class's own name, unless it sets one
    has_depot = True  # without one, a walk ends at its first node
    distributions: tuple[str, ...] = DISTRIBUTIONS  # that `generate` takes
    symmetries = 8  # how many images `mirrored` has; 1 if direction matters
    length_fields: tuple[str, ...] = ()  # they scale with the coordinates

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__)
        if "generate" in vars(cls) and "standard_set" not in vars(cls):
            cls.standard_set = Env.standard_set  # type: ignore[method-assign]

    # Instances

    @abstractmethod
    def generate(
        self, random: np.random.Generator, size: int, count: int, distribution: str
    ) -> Arrays:
        """`count` random instances in the unit square, each of `size` nodes besides any depot."""

    def standard_set(self, size: int, count: int, seed: int) -> Arrays | None:
        """The first `count` instances of a published set, if they are not `generate`'s own."""
        return None

    @cached_property
    def example(self) -> Arrays:
        """One small instance, which shows the fields and their shapes."""
        return self.generate(np.random.default_rng(0), 20, 1, self.distributions[0])

    def accept(self, given: Arrays, demand_units: str = "auto") -> Arrays:
        """A user's instances, checked and in the shapes that `generate` has."""
        wanted = vars(self.example)
        unknown, missing = vars(given).keys() - wanted.keys(), wanted.keys() - vars(given).keys()
        require(not unknown, f"{', '.join(sorted(unknown))} are unsupported by {self.name}")
        require(not missing, f"{self.name} also needs {', '.join(sorted(missing))}")
        require_usable(given.coords, "coordinate", "instance {}".format, signed=True)
        return Arrays(**{name: self._shaped(name, given) for name in wanted})

    def arrays_of(self, instance: NodeInstance) -> Arrays:
        """For `accept`: the fields of an instance that `epose.read` gave, with B = 1."""
        return Arrays(coords=instance.plane()[None])

    def in_unit_square(self, arrays: Arrays) -> Arrays:
        """Rescale the instances that lie outside the square, or fill only a corner of it."""
        coords, extent = arrays.coords, np.ptp(arrays.coords, axis=1).max(axis=1)
        stays = (coords.min(axis=(1, 2)) >= 0) & (coords.max(axis=(1, 2)) <= 1) & (extent > 0.5)
        unit = np.where(stays | (extent == 0), 1, extent)
        lengths = {name: (vars(arrays)[name].T / unit).T for name in self.length_fields}
        fitted = np.where(stays[:, None, None], coords, fit_unit_square(coords))
        return arrays.replace(coords=fitted, **lengths)

    def mirrored(self, batch: Batch, symmetry: Tensor) -> Batch:
        """Images on which every walk costs the same. Image 0 is the instance itself. (B,)"""
        return batch.mirrored(symmetry)

    # Walks

    def default_first(self, batch: Batch) -> Tensor:
        """Where a single rollout starts. (B,)"""
        return torch.zeros(batch.size, dtype=torch.long, device=batch.coords.device)

    def start_nodes(self, batch: Batch) -> Tensor:
        """The first nodes of a multistart: those that can follow the depot. (B, n)"""
        nodes = torch.arange(int(self.has_depot), batch.nodes, device=batch.coords.device)
        if not self.has_depot:
            return nodes.expand(batch.size, -1)
        at_depot = self.start(batch, self.default_first(batch)[:, None])
        return nodes * self.mask(batch, at_depot)[:, 0, 1:].long()

    def start(self, batch: Batch, anchor: Tensor) -> State:
        """The state at `anchor` (B, R), before any move. Add your own fields to it."""
        pending = batch.coords.new_ones(*anchor.shape, batch.nodes)
        return State(current=anchor, anchor=anchor, pending=pending).visit(anchor)

    def reset(self, batch: Batch, first: Tensor) -> State:
        """The state after visiting `first`. (B, R)"""
        if not self.has_depot:
            return self.start(batch, first)
        depot = torch.zeros_like(first)
        start = self.start(batch, depot)
        both = State.join([start, self.step(batch, start, first)])
        turns = torch.arange(0, 2 * first.shape[1], 2, device=first.device)
        return both.select(turns + (first != depot))

    @abstractmethod
    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        """The state after `action` (B, S). The given state must stay as it is."""

    @abstractmethod
    def mask(self, batch: Batch, state: State) -> Tensor:
        """1.0 for each feasible action. A walk that is done keeps only its anchor. (B, S, N)"""

    def done(self, batch: Batch, state: State) -> Tensor:
        """True where nothing is left but to return to the anchor. (B, S)"""
        return state.pending.amax(-1) == 0

    def fewest_steps_left(self, batch: Batch, state: State) -> int:
        """0 if all walks are done. Rollouts take this many steps before they ask again."""
        return int(not self.done(batch, state).all())

    def most_steps(self, batch: Batch) -> int:
        """A longer walk shows that something is broken."""
        return 4 * batch.nodes

    def states_along(self, batch: Batch, walks: Tensor) -> State:
        """The state before each action, rollout by rollout. (B, R, T + 1) -> S = R T"""
        states = [self.reset(batch, walks[..., 0])]
        for action in walks[..., 1:-1].unbind(-1):
            states.append(self.step(batch, states[-1], action))
        return State.join(states)

    # The objective

    def leg_costs(self, batch: Batch, tours: Tensor) -> Tensor:
        """The one objective: what each move costs. (B, R, L + 1) -> (B, R, L)

        Tours start and end at their anchor, and may stay there for several moves.
        """
        return batch.legs(tours)

    def costs(self, batch: Batch, walks: Tensor) -> Tensor:
        """(B, R, T + 1) -> (B, R)"""
        return self.leg_costs(batch, self._closed(walks)).sum(-1)

    def rewards(self, batch: Batch, walks: Tensor) -> Tensor:
        """Minus each action's cost; the last one pays for the closing move too. (B, R, T)"""
        costs = self.leg_costs(batch, self._closed(walks))
        return -torch.cat([costs[..., 1:-2], costs[..., -2:].sum(-1, keepdim=True)], dim=-1)

    def remaining_figures(self, survey: Survey, state: State) -> list[Tensor]:
        """Numbers (B, S) of which the critic fits a weighted sum to the cost still to come."""
        own = self.state_features(survey.batch, state)
        figures = [survey.way_home(state), survey.spacing * state.pending.sum(-1)]
        return [*survey.path_parts(state), *figures, *(() if own is None else own.unbind(-1))]

    # What the network sees

    def node_features(self, batch: Batch) -> Tensor:
        """(B, N, F), each of a size around 1."""
        return 4 * batch.coords - 2

    def state_features(self, batch: Batch, state: State) -> Tensor | None:
        """What the decoder should know besides the current node and the context. (B, S, F)"""
        return None

    def choice_features(self, batch: Batch, state: State, choices: Tensor) -> list[Tensor]:
        """Features of some candidate actions. (K, B, S) -> a list of (F, K or 1, B, S)"""
        return []

    def nearness(self, batch: Batch, lengths: Tensor) -> Tensor:
        """How unlikely each move is, as a length. The nearest become the choices. (B, N, N)"""
        return lengths

    def contexts(self, embeddings: Tensor) -> Tensor:
        """A table of what a query may know, projected once. (B, N, D) -> (B, M, any width)"""
        return embeddings

    def context_index(self, batch: Batch, state: State) -> Tensor:
        """Which of the `contexts` holds in each state. (B, S)"""
        return state.anchor

    def pending_kernels(
        self, batch: Batch, nodes: Tensor, distances: Tensor, radii: Tensor
    ) -> list[Tensor]:
        """What each pending node adds to further features of `nodes` (B, M). Each is (B, M, N).

        `distances` (B, M, N) are from these nodes and `radii` (B, N) from node 0, in node spacings.
        """
        return []

    def dynamic_feature(self, batch: Batch, state: State) -> Tensor | None:
        """One number per node that changes along the walk. (B, S, N)"""
        return None

    # Solutions. `one` is a single instance, without the axis B.

    def check(self, one: Arrays, walk: np.ndarray) -> Solution | None:
        """Raise `InvalidSolution` if `walk` breaks a rule, without using `mask` or `step`."""
        instance = self.instance(one)
        if instance is None:
            raise InputError(f"{self.name} defines no check, so its walks cannot be tested")
        return checker.check(instance, self.solution(one, walk))

    def instance(self, one: Arrays) -> NodeInstance | None:
        """As the checker and the search engine know it, if they do."""
        return None

    def solution(self, one: Arrays, walk: np.ndarray) -> Solution:
        """The walk's routes, unchecked. Stops are named by their positions."""
        if not self.has_depot:
            return Solution(self.name, [Route(np.roll(walk, -walk.argmin()).tolist())])
        amounts = self.amounts(one, walk)
        trips = np.split(np.arange(len(walk)), np.flatnonzero(walk == 0))
        routes = [
            Route(
                walk[visits].tolist(),
                None if amounts is None else list(map(plain_number, amounts[visits])),
            )
            for trip in trips
            if len(visits := trip[walk[trip] != 0])
        ]
        return Solution(self.name, routes)

    def amounts(self, one: Arrays, walk: np.ndarray) -> np.ndarray | None:
        """What is delivered at each node of the walk, where that is not its whole demand."""
        return None

    def _closed(self, walks: Tensor) -> Tensor:
        anchor = walks[..., :1] * (not self.has_depot)
        return torch.cat([anchor, walks, anchor], dim=-1)

    def _shaped(self, name: str, given: Arrays) -> np.ndarray:
        """Numbers that all instances share are repeated, and a missing depot gets zeros."""
        field: Any = np.asarray(vars(given)[name])
        like = vars(self.example)[name]
        shape = tuple(given.nodes if n == self.example.nodes else n for n in like.shape[1:])
        if not shape:
            field = field.reshape(-1)
        elif field.ndim == len(shape):
            field = field[None]
        if self.has_depot and field.shape[1:2] == (given.nodes - 1,) != shape[:1]:
            field = np.concatenate(
                [np.zeros_like(field, shape=(len(field), 1, *shape[1:])), field], 1
            )
        require(
            field.shape[1:] == shape and len(field) in (1, given.size),
            f"{name} must have the shape {(given.size, *shape)}, not {np.shape(vars(given)[name])}",
        )
        for row in np.argwhere(np.isnan(field))[:1]:
            raise InputError(f"instance {row[0]}: {name} nan is not finite; give a number")
        if like.dtype.kind == "f" or (field == field.astype(like.dtype)).all():
            field = field.astype(like.dtype)
        return np.broadcast_to(field, (given.size, *shape)).copy()
