# @package _global_
# The first stage of pretrained/cvrptw.
problem: cvrptw
data:
  size: 100
  min_size: 30
  distribution: mixed
  validation_count: 32
policy:
  layers: 2
  local_choices: 12
  local_width: 64
  local_heads: 6
model:
  learning_rate: 1e-3
  rate_steps: 200
trainer:
  max_time: 7min
  threads: 1
