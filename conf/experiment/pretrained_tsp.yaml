# @package _global_
# The first stage of pretrained/tsp.
problem: tsp
data:
  size: 100
  min_size: 30
  distribution: mixed
policy:
  layers: 3
  local_choices: 12
  local_width: 64
  local_layers: 3
  local_heads: 6
  relaxation_rounds: 64
model:
  learning_rate: 1e-3
  local_rate_factor: 7
  rate_steps: 200
  searched_share: 0.4
  replay_updates: 4
  replay_capacity: 400000
trainer:
  max_time: 40min
  threads: 1
  val_check_interval: 100
