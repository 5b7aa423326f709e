# @package _global_
# The first stage of pretrained/cvrp.
defaults:
  - pretrained_tsp

problem: cvrp
trainer:
  max_time: "00:00:50:00"
