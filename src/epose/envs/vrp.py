"""Capacitated routing from a depot at node 0, without and with split deliveries."""

import torch
from torch import Tensor

from epose.envs.base import Batch, Env, State, fading, take_columns

# The query sees the room on the vehicle in whole percent, so that it can be tabulated.
ROOM_LEVELS = 100


class CvrpEnv(Env):
    name = "cvrp"
    has_depot = True
    node_feature_count = 7
    choice_feature_count = 12

    def default_first(self, batch: Batch) -> Tensor:
        return torch.zeros_like(batch.capacity)

    def reset(self, batch: Batch, first: Tensor) -> State:
        return self.step(batch, self._at_depot(batch, first), first)

    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        assert state.room is not None
        room = self._refilled(batch, action, state.room - batch.demand.gather(1, action))
        return State(action, state.anchor, state.pending.scatter(2, action[..., None], 0.0), room)

    def mask(self, batch: Batch, state: State) -> Tensor:
        mask = self._servable(batch, state)
        # At the depot everything pending fits, so an empty row means that the walk is finished.
        torch.logical_or(state.current, mask.amax(-1).logical_not(), out=mask[..., 0])
        return mask

    def node_features(self, batch: Batch) -> Tensor:
        from_depot = batch.coords - batch.coords[:, :1]
        is_depot = torch.zeros_like(batch.coords[..., :1])
        is_depot[:, 0] = 1
        share = (batch.demand / batch.capacity[:, None]).clamp(max=2)[..., None]
        radius = from_depot.norm(dim=-1, keepdim=True)
        return torch.cat(
            [4 * batch.coords - 2, 2 * from_depot, 3 * radius, 5 * share, is_depot], -1
        )

    def context_width(self, embedding_width: int) -> int:
        return 1

    def contexts(self, embeddings: Tensor) -> Tensor:
        levels = torch.linspace(0, 1, ROOM_LEVELS + 1, device=embeddings.device)
        return levels[None, :, None].expand(len(embeddings), -1, -1)

    def context_index(self, batch: Batch, state: State) -> Tensor:
        assert state.room is not None
        # In floats, since a huge capacity times the levels would overflow.
        return (state.room.double() * ROOM_LEVELS / batch.capacity[:, None]).long()

    def choice_features(self, batch: Batch, state: State, choices: Tensor) -> list[Tensor]:
        assert state.room is not None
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

    def load_kernels(
        self, batch: Batch, nodes: Tensor, distances: Tensor, radii: Tensor
    ) -> list[Tensor]:
        """The demand behind a node as seen from the depot, on its way home, and around it."""
        share = (batch.demand / batch.capacity[:, None]).clamp_(max=1)[:, None]
        nearer = radii.gather(1, nodes)[..., None] - radii[:, None]
        detours = (distances + nearer, 0.5), (distances - nearer, 0.5), (distances, 2.0)
        return [fading(detour, scale).mul_(share) for detour, scale in detours]

    def _outstanding(self, batch: Batch, state: State) -> Tensor:
        return (state.pending @ batch.demand[..., None].float())[..., 0]

    def _at_depot(self, batch: Batch, first: Tensor) -> State:
        depot = torch.zeros_like(first)
        pending = batch.coords.new_ones(*first.shape, batch.nodes)
        pending[..., 0] = 0
        return State(depot, depot, pending, depot + batch.capacity[:, None])

    def _refilled(self, batch: Batch, action: Tensor, room: Tensor) -> Tensor:
        return torch.where(action == 0, batch.capacity[:, None], room)

    def _wanted(self, batch: Batch, state: State) -> Tensor:
        return batch.demand[:, None].expand(state.pending.shape)

    def _servable(self, batch: Batch, state: State) -> Tensor:
        assert state.room is not None
        fits = torch.empty_like(state.pending)
        return torch.le(batch.demand[:, None], state.room[..., None], out=fits).mul_(state.pending)


class SdvrpEnv(CvrpEnv):
    """A visit delivers all that fits."""

    name = "sdvrp"
    has_dynamic_feature = True

    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        assert state.room is not None
        assert state.owed is not None
        node = action[..., None]
        wanted = state.owed.gather(2, node)
        delivered = torch.minimum(wanted, state.room[..., None])
        left = wanted - delivered
        pending = state.pending.scatter(2, node, (left > 0).to(state.pending.dtype))
        room = self._refilled(batch, action, state.room - delivered[..., 0])
        return State(action, state.anchor, pending, room, state.owed.scatter(2, node, left))

    def dynamic_feature(self, batch: Batch, state: State) -> Tensor:
        assert state.owed is not None
        return state.owed.float().div_(batch.capacity[:, None, None].float()).clamp_(max=2)

    def amounts(self, batch: Batch, walks: Tensor) -> Tensor:
        state, amounts = self._at_depot(batch, walks[..., 0]), []
        for action in walks.unbind(-1):
            before, state = state, self.step(batch, state, action)
            given = self._wanted(batch, before) - self._wanted(batch, state)
            amounts.append(given.sum(-1))
        return torch.stack(amounts, dim=-1)

    def _at_depot(self, batch: Batch, first: Tensor) -> State:
        state = super()._at_depot(batch, first)
        return state._replace(owed=batch.demand[:, None].expand(state.pending.shape))

    def _outstanding(self, batch: Batch, state: State) -> Tensor:
        return self._wanted(batch, state).sum(-1)

    def _wanted(self, batch: Batch, state: State) -> Tensor:
        assert state.owed is not None
        return state.owed

    def _servable(self, batch: Batch, state: State) -> Tensor:
        assert state.room is not None
        return state.pending * state.room.clamp(max=1)[..., None].to(state.pending.dtype)
