# @package _global_
# Ablation: only fresh experience.
model:
  replay_updates: 0
