# @package _global_
# Ablation: the policy follows the tour's advantage alone.
model:
  q_weight: 0.0
