# @package _global_
# The first stage of pretrained/sdvrp. Splitting changes little, so it starts from the CVRP weights.
defaults:
  - pretrained_cvrp

problem: sdvrp
init: pretrained/cvrp
model:
  learning_rate: 2.5e-4
  searched_share: 0.0
  temperature: 0.005
  entropy_start: 0.08
trainer:
  max_time: 5min
