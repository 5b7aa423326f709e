# @package _global_
# How pretrained/cvrp was trained.
defaults:
  - pretrained_tsp

problem: cvrp
trainer:
  max_time: "00:00:50:00"
