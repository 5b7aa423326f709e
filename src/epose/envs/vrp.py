"""Capacitated routing from a depot at node 0, without and with split deliveries.

Instances have `demand` (B, N) and `capacity` (B,) in whole units.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from epose.envs.environment import Env
from epose.envs.fields import Arrays, Batch, State
from epose.envs.random_points import random_points
from epose.envs.survey import Survey
from epose.envs.tensors import fading, take_columns
from epose.envs.whole_loads import whole_loads
from epose.errors import InputError, require
from epose.problem.arrays import from_coordinates
from epose.problem.instance import NodeInstance

# The query sees the room on the vehicle in whole percent, so that it can be tabulated.
ROOM_LEVELS = 100
SET_SIZE = 10_000  # of the literature's validation and test sets
_CAPACITIES = {10: 20, 15: 25, 20: 30, 50: 40, 100: 50, 200: 70, 500: 100, 1000: 150}


def standard_capacity(size: int) -> int:
    """Vehicle capacity for `size` customers whose demands are 1 to 9."""
    return round(np.interp(size, list(_CAPACITIES), list(_CAPACITIES.values())))


class CvrpEnv(Env):
    """States have the `room` (B, S) that is left on the vehicle."""

    name = "cvrp"
    splits_deliveries = False

    def generate(
        self, random: np.random.Generator, size: int, count: int, distribution: str
    ) -> Arrays:
        coords, varied = random_points(random, size, count, distribution, has_depot=True)
        demand = random.integers(1, 10, (count, size))
        capacity = np.full(count, standard_capacity(size))
        for row in varied:
            demand[row], capacity[row] = _varied_loads(random, size)
            depots = random.random(2), coords[row].mean(0), np.zeros(2)
            coords[row, 0] = depots[random.integers(3)]
        return Arrays(coords=coords, demand=np.pad(demand, ((0, 0), (1, 0))), capacity=capacity)

    def standard_set(self, size: int, count: int, seed: int) -> Arrays:
        random = np.random.RandomState(seed)
        # Later draws depend on how much came before, so depots and customers are drawn in full.
        depot = random.uniform(size=(SET_SIZE, 1, 2))[:count]
        customers = random.uniform(size=(count, size, 2))
        for _ in range(count, SET_SIZE):
            random.random_sample(2 * size)
        return Arrays(
            coords=np.concatenate([depot, customers], axis=1),
            demand=np.pad(random.randint(1, 10, size=(count, size)), ((0, 0), (1, 0))),
            capacity=np.full(count, standard_capacity(size)),
        )

    def accept(self, given: Arrays, demand_units: str = "auto") -> Arrays:
        """Adds `load_scale` (B,), the units per 1 of the given capacity."""
        if "capacity" not in vars(given) and np.max(vars(given).get("demand", 2)) <= 1:
            shares = np.asarray(given.demand)
            given = given.replace(capacity=1) if (shares % 1).any() else given
        arrays = super().accept(given)
        demand, capacity, scale = whole_loads(arrays.demand, arrays.capacity, demand_units)
        for row in np.flatnonzero(demand[:, 0]):
            raise InputError(f"instance {row}: the depot comes first, and its demand must be 0")
        for row in np.flatnonzero((demand.max(1) > capacity) & (not self.splits_deliveries)):
            raise InputError(
                f"instance {row}: demand {demand[row].max() / scale[row]:g} is above the capacity "
                f"{capacity[row] / scale[row]:g}"
            )
        return arrays.replace(demand=demand, capacity=capacity, load_scale=scale)

    def arrays_of(self, instance: NodeInstance) -> Arrays:
        loads = instance.loads
        require(loads.limited, f"it has no demands and capacity, which {self.name} needs")
        demand, capacity = (
            loads.demand[None] / loads.scale,
            np.array([loads.capacity / loads.scale]),
        )
        return super().arrays_of(instance).replace(demand=demand, capacity=capacity)

    def start(self, batch: Batch, anchor: Tensor) -> State:
        require(
            not batch.demand.is_floating_point(),
            "demands must be whole units; Batch.of and a policy's solve convert them",
        )
        return super().start(batch, anchor).replace(room=anchor + batch.capacity[:, None])

    def reset(self, batch: Batch, first: Tensor) -> State:
        return self.step(batch, self.start(batch, torch.zeros_like(first)), first)

    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        room = self._refilled(batch, action, state.room - batch.demand.gather(1, action))
        return state.visit(action, room=room)

    def mask(self, batch: Batch, state: State) -> Tensor:
        mask = self.servable(batch, state)
        # At the depot everything pending fits, so an empty row means that the walk is finished.
        torch.logical_or(state.current, mask.amax(-1).logical_not(), out=mask[..., 0])
        return mask

    def servable(self, batch: Batch, state: State) -> Tensor:
        """1.0 for each customer that the vehicle can serve next. (B, S, N)"""
        fits = torch.empty_like(state.pending)
        return torch.le(batch.demand[:, None], state.room[..., None], out=fits).mul_(state.pending)

    def fewest_steps_left(self, batch: Batch, state: State) -> int:
        return int(state.pending.sum(-1).max())

    def most_steps(self, batch: Batch) -> int:
        return 2 * batch.nodes + 2 * int((batch.demand.sum(1) // batch.capacity).max()) + 2

    def remaining_figures(self, survey: Survey, state: State) -> list[Tensor]:
        """Each ring around the depot is crossed by as many vehicles as the load beyond it fills."""
        capacity, home = survey.batch.capacity[:, None], survey.way_home(state)
        room = state.room / capacity
        shares = self._wanted(survey.batch, state) / capacity[..., None] * state.pending
        # What is already delivered fills the vehicle as a customer at its place would.
        shares.scatter_add_(2, state.current[..., None], 1 - room[..., None])
        beyond, widths = survey.rings(shares)
        vehicles = (beyond - 1e-4).ceil_()
        crossings = [beyond, vehicles, beyond.clamp(max=0.3)]
        load, routes = beyond[..., -1], vehicles[..., -1]
        # With little room to spare, routes must be packed instead of following the geometry.
        spare = 1 - load / routes.clamp(min=1)
        tightness = fading(spare, 0.05) * (routes - 1).clamp_(min=0).sqrt_()
        counts = [state.pending.sum(-1), load, room, routes, tightness, state.current > 0]
        return [
            survey.tree(state),
            home,
            home * room,
            *((crossing * widths).sum(-1) for crossing in crossings),
            *(survey.spacing * count for count in counts),
        ]

    def node_features(self, batch: Batch) -> Tensor:
        from_depot = batch.coords - batch.coords[:, :1]
        is_depot = torch.zeros_like(batch.coords[..., :1])
        is_depot[:, 0] = 1
        share = (batch.demand / batch.capacity[:, None]).clamp(max=2)[..., None]
        radius = from_depot.norm(dim=-1, keepdim=True)
        return torch.cat(
            [4 * batch.coords - 2, 2 * from_depot, 3 * radius, 5 * share, is_depot], -1
        )

    def contexts(self, embeddings: Tensor) -> Tensor:
        levels = torch.linspace(0, 1, ROOM_LEVELS + 1, device=embeddings.device)
        return levels[None, :, None].expand(len(embeddings), -1, -1)

    def context_index(self, batch: Batch, state: State) -> Tensor:
        # In floats, since a huge capacity times the levels would overflow.
        return (state.room.double() * ROOM_LEVELS / batch.capacity[:, None]).long()

    def choice_features(self, batch: Batch, state: State, choices: Tensor) -> list[Tensor]:
        capacity, wanted = batch.capacity[:, None].float(), self._wanted(batch, state)
        room = state.room / capacity
        share = (take_columns(wanted, choices) / capacity).clamp_(max=2)
        at_depot = (choices == 0).float()
        nearly_full = (1 - 5 * (room - share)).clamp_(0, 2)
        own = [5 * share, nearly_full, 2 * at_depot, 6 * at_depot * room]

        outstanding = self._outstanding(batch, state) / capacity
        stops_per_load = (state.pending.sum(-1) / (outstanding + 1e-4)).clamp_(max=100)
        further_loads = (outstanding - room).clamp_(min=0)
        shared = [
            3 * room - 1.5,
            (room * stops_per_load + 0.5).log_() - 1,
            (stops_per_load + 0.5).log_() - 2,
            (further_loads + 0.3).log_(),
            (2 * further_loads.frac() - 1) / (1 + 0.3 * further_loads),  # how full the last one is
        ]
        return [torch.stack(own), torch.stack(shared)[:, None]]

    def pending_kernels(
        self, batch: Batch, nodes: Tensor, distances: Tensor, radii: Tensor
    ) -> list[Tensor]:
        """The demand behind a node as seen from the depot, on its way home, and around it."""
        share = (batch.demand / batch.capacity[:, None]).clamp_(max=1)[:, None]
        nearer = radii.gather(1, nodes)[..., None] - radii[:, None]
        detours = (distances + nearer, 0.5), (distances - nearer, 0.5), (distances, 2.0)
        return [fading(detour, scale).mul_(share) for detour, scale in detours]

    def instance(self, one: Arrays) -> NodeInstance:
        problem = "sdvrp" if self.splits_deliveries else "cvrp"
        found = from_coordinates(
            one.coords, one.demand, problem=problem, capacity=int(one.capacity)
        )
        return replace(found, loads=replace(found.loads, scale=vars(one).get("load_scale", 1)))

    def _outstanding(self, batch: Batch, state: State) -> Tensor:
        return (state.pending @ batch.demand[..., None].float())[..., 0]

    def _refilled(self, batch: Batch, action: Tensor, room: Tensor) -> Tensor:
        return torch.where(action == 0, batch.capacity[:, None], room)

    def _wanted(self, batch: Batch, state: State) -> Tensor:
        return batch.demand[:, None].expand(state.pending.shape)


class SdvrpEnv(CvrpEnv):
    """A visit delivers all that fits. States have what each node is still `owed` (B, S, N)."""

    name = "sdvrp"
    splits_deliveries = True

    def start(self, batch: Batch, anchor: Tensor) -> State:
        state = super().start(batch, anchor)
        return state.replace(owed=batch.demand[:, None].expand(state.pending.shape))

    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        node = action[..., None]
        wanted = state.owed.gather(2, node)
        delivered = torch.minimum(wanted, state.room[..., None])
        left = wanted - delivered
        return state.replace(
            current=action,
            pending=state.pending.scatter(2, node, (left > 0).to(state.pending.dtype)),
            room=self._refilled(batch, action, state.room - delivered[..., 0]),
            owed=state.owed.scatter(2, node, left),
        )

    def servable(self, batch: Batch, state: State) -> Tensor:
        return state.pending * state.room.clamp(max=1)[..., None].to(state.pending.dtype)

    def dynamic_feature(self, batch: Batch, state: State) -> Tensor:
        return state.owed.float().div_(batch.capacity[:, None, None].float()).clamp_(max=2)

    def amounts(self, one: Arrays, walk: np.ndarray) -> np.ndarray:
        owed, room, amounts = one.demand.tolist(), int(one.capacity), []
        for node in walk.tolist():
            amounts.append(min(owed[node], room))
            owed[node] -= amounts[-1]
            room = room - amounts[-1] if node else int(one.capacity)
        return (
            np.array(amounts) / one.load_scale if "load_scale" in vars(one) else np.array(amounts)
        )

    def _outstanding(self, batch: Batch, state: State) -> Tensor:
        return state.owed.sum(-1)

    def _wanted(self, batch: Batch, state: State) -> Tensor:
        return state.owed


def _varied_loads(random: np.random.Generator, size: int) -> tuple[np.ndarray, int]:
    low, high = [(1, 1), (1, 10), (5, 10), (1, 100), (50, 100)][random.integers(5)]
    demand = random.integers(low, high + 1, size)
    stops_per_route = np.exp(random.uniform(np.log(3), np.log(25)))
    return demand, max(high, int(np.ceil(stops_per_route * demand.mean())))
