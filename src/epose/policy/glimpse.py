"""Multi-head attention from a state to its feasible nodes."""

import torch
from torch import Tensor

from epose.envs.tensors import take_rows

BLOCKED = 1e9  # subtracted from the score of an infeasible node
_SMALLEST_TOTAL = 1e-30
_BLOCK_CELLS = 350_000  # keeps the weights in the cache


def split_heads(rows: Tensor, heads: int) -> Tensor:
    """(B, M, D) -> (B, H, M, D / H)"""
    return rows.unflatten(-1, (heads, -1)).transpose(1, 2)


class Glimpse:
    """The keys and values of some instances, with the node-by-node bias on their scores."""

    def __init__(self, keys: Tensor, values: Tensor, heads: int, bias: Tensor | None) -> None:
        self.heads, self.bias = heads, bias  # (B, N, N)
        self.scale = (keys.shape[-1] // heads) ** -0.5
        self.keys = (split_heads(keys, heads).mT * self.scale).contiguous()  # (B, H, D / H, N)
        self.values = split_heads(values, heads).contiguous()  # (B, H, N, D / H)
        self.tables: list[Tensor] = []  # each (B, M, H, N)

    def attend(
        self,
        query: Tensor,
        current: Tensor,
        blocked: Tensor,
        dynamic: tuple[Tensor, Tensor, Tensor] | None,
    ) -> Tensor:
        """Textbook attention. (B, S, D) -> (B, S, D)

        `dynamic` is a per-node number (B, S, N) with the directions (D,) in which it moves that
        node's key and value. Both terms have rank one, so no per-state keys are built.
        """
        query = split_heads(query, self.heads)
        if self.bias is not None:
            blocked = blocked + take_rows(self.bias, current)
        scores = (query @ self.keys).add_(blocked[:, None])  # (B, H, S, N)
        if dynamic is None:
            return (scores.softmax(-1) @ self.values).transpose(1, 2).flatten(2)
        amount = dynamic[0][:, None]
        key_shift, value_shift = (shift.view(self.heads, 1, -1) for shift in dynamic[1:])
        slope = (query * key_shift).sum(-1, keepdim=True)
        weights = scores.addcmul_(slope, amount, value=self.scale).softmax(-1)
        mean_amount = (weights * amount).sum(-1, keepdim=True)
        mixed = (weights @ self.values).addcmul_(mean_amount, value_shift)
        return mixed.transpose(1, 2).flatten(2)

    def tabulate(self, node_queries: Tensor, context_queries: Tensor) -> None:
        """A query is a node's term plus a context's, so exp(score) is a product of two rows.

        With `policy=plain` at 100 nodes, this makes multistart 1.3 and sampling 1.4 times as fast.
        """
        scores = [split_heads(q, self.heads) @ self.keys for q in (node_queries, context_queries)]
        if self.bias is not None:
            scores[0] += self.bias[:, None]
        self.tables = [score.softmax(-1).transpose(1, 2).contiguous() for score in scores]

    def look_up(self, current: Tensor, context: Tensor, mask: Tensor) -> Tensor | None:
        """`attend` from the tables, or None where their product has lost its precision."""
        count, states, nodes = mask.shape
        summary = mask.new_empty(count, states, self.heads, self.values.shape[-1])
        step = max(1, _BLOCK_CELLS // (count * self.heads * nodes))
        for block in (slice(start, start + step) for start in range(0, states, step)):
            # With states outermost, each head's rows form a strided matrix that needs no copy.
            weights = _rows(self.tables[0], current[:, block])  # (S, B, H, N)
            weights.mul_(_rows(self.tables[1], context[:, block]))
            weights.mul_(mask[:, block, None].transpose(0, 1))
            totals = weights.sum(-1, keepdim=True).transpose(0, 1)
            if totals.amin() < _SMALLEST_TOTAL:
                return None
            mixed = torch.bmm(weights.flatten(1, 2).transpose(0, 1), self.values.flatten(0, 1))
            torch.div(
                mixed.unflatten(0, (count, -1)).transpose(1, 2), totals, out=summary[:, block]
            )
        return summary.flatten(2)


def _rows(table: Tensor, index: Tensor) -> Tensor:
    """(B, M, H, N), (B, S) -> (S, B, H, N)"""
    flat = index.T + torch.arange(0, table.shape[0] * table.shape[1], table.shape[1])
    return table.flatten(0, 1).index_select(0, flat.flatten()).unflatten(0, flat.shape)
