# @package _global_
# The closest reading of Sultana et al.; docs/methods.md lists the departures.
defaults:
  - override /policy: plain
  - override /model: default

data:
  batch_size: 512
trainer:
  max_time: null
  max_steps: 250000
  precision: 32-true
model:
  rollouts: 1
  optimizer: adam
  learning_rate: 1e-4
  final_rate_factor: 1.0
  rate_steps: null
  fresh_updates: 1
  replay_updates: 1
  replay_capacity: 1000000
  replay_symmetries: false
  transition_share: 1.0
  baseline: critic
  q_weight: 0.25
  q_trace: 0.0
  advantage_trace: 0.0
  polyak: 0.005
  critic_rate: ${model.learning_rate}
  temperature: 0.03
  temperature_rate: 1e-4
  entropy_start: 0.98
  entropy_end: 0.98
