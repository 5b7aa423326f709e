# @package _global_
# How the weights in the package were trained.
data:
  size: 100
  min_size: 25
  distribution: mixed
policy:
  local_width: 64
model:
  entropy_end: 0.04
trainer:
  max_time: "00:00:15:00"
  threads: 1
  val_check_interval: 100
