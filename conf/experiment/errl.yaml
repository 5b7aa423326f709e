# @package _global_
# Sultana et al. 2021: on-policy, with a fixed entropy bonus.
data:
  batch_size: 6
model:
  fresh_updates: 1
  replay_updates: 0
  q_weight: 0.0
  temperature: 0.03
  temperature_rate: 0.0
