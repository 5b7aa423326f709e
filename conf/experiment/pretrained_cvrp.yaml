# @package _global_
# The first stage of pretrained/cvrp.
defaults:
  - pretrained_tsp

problem: cvrp
policy:
  relaxation_rounds: 0
trainer:
  max_time: 50min
