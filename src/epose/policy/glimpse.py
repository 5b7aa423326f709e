"""Multi-head attention from a state to its feasible nodes."""

import torch
from torch import Tensor

from epose.envs.base import take_rows

BLOCKED = 1e9  # subtracted from the score of an infeasible node
_SMALLEST_TOTAL = 1e-30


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
        self.tables: list[Tensor] = []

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
        """A query is a node's term plus a context's, so exp(score) is a product of two rows."""
        scores = [split_heads(q, self.heads) @ self.keys for q in (node_queries, context_queries)]
        if self.bias is not None:
            scores[0] += self.bias[:, None]
        self.tables = [score.softmax(-1).flatten(0, 1) for score in scores]  # (B H, M, N)

    def look_up(self, current: Tensor, context: Tensor, mask: Tensor) -> Tensor | None:
        """`attend` from the tables, or None where their product has lost its precision."""
        by_node, by_context = (
            take_rows(table, index.repeat_interleave(self.heads, dim=0))
            for table, index in zip(self.tables, (current, context), strict=True)
        )
        weights = by_node.mul_(by_context).unflatten(0, (-1, self.heads)).mul_(mask[:, None])
        totals = weights.sum(-1, keepdim=True)
        if totals.amin() < _SMALLEST_TOTAL:
            return None
        mixed = weights @ self.values  # (B, H, S, D / H)
        merged = mixed.new_empty(*current.shape, self.heads, mixed.shape[-1])
        torch.div(mixed, totals, out=merged.transpose(1, 2))
        return merged.flatten(2)
