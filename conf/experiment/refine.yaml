# @package _global_
# Further training of the shipped weights on a CPU.
init: pretrained/${problem}
data:
  size: 100
  min_size: 80
  distribution: mixed
  validation_count: 32
model:
  learning_rate: 2.5e-4
  local_rate_factor: 7
  rate_steps: 200
  fresh_updates: 2
  replay_updates: 2
  replay_capacity: 250000
  advantage_trace: 1.0  # a good policy is held back more by the critic's bias than by noise
  temperature: 0.005
  entropy_start: 0.08
  entropy_end: 0.05
trainer:
  max_time: 30min
  threads: 1
  val_check_interval: 50
