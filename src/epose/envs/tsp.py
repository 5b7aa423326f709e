"""The travelling salesman problem."""

from torch import Tensor

from epose.envs.base import Batch, Env, State


class TspEnv(Env):
    name = "tsp"
    has_depot = False
    node_feature_count = 2
    choice_feature_count = 0

    def default_first(self, batch: Batch) -> Tensor:
        # Any start can give the same tour, but an outlying one leaves the easiest way back.
        return (batch.coords - batch.coords.mean(1, keepdim=True)).square().sum(-1).argmax(1)

    def reset(self, batch: Batch, first: Tensor) -> State:
        pending = batch.coords.new_ones(*first.shape, batch.nodes)
        return self.step(batch, State(first, first, pending), first)

    def step(self, batch: Batch, state: State, action: Tensor) -> State:
        return State(action, state.anchor, state.pending.scatter(2, action[..., None], 0.0))

    def mask(self, batch: Batch, state: State) -> Tensor:
        return state.pending

    def node_features(self, batch: Batch) -> Tensor:
        return 4 * batch.coords - 2

    def context_width(self, embedding_width: int) -> int:
        return embedding_width

    def contexts(self, embeddings: Tensor) -> Tensor:
        return embeddings

    def context_index(self, batch: Batch, state: State) -> Tensor:
        return state.anchor
