# @package _global_
# Ablation: the paper's entropy target.
model:
  entropy_start: 0.98
  entropy_end: 0.98
