# @package _global_
# Kool et al.: REINFORCE with a greedy rollout baseline.
data:
  batch_size: 128
model:
  rule: attention_model
  rollouts: 1
