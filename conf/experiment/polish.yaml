# @package _global_
# The last stage of the shipped weights, on a GPU, after pretrained_tsp, _cvrp or _sdvrp.
init: pretrained/${problem}
data:
  size: 100
  min_size: 60
  distribution: mixed
  batch_size: 384
model:
  learning_rate: 5e-4
  local_rate_factor: 7
  replay_capacity: 3000000
  entropy_start: 0.1
trainer:
  max_time: "00:00:06:00"
  precision: bf16-mixed
  val_check_interval: 50
