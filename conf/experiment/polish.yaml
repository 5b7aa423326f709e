# @package _global_
# Further training of the shipped weights on a GPU.
defaults:
  - refine

data:
  min_size: 60
  batch_size: 384
model:
  learning_rate: 5e-4
  replay_capacity: 3000000
trainer:
  max_time: 6min
  threads: null
  precision: bf16-mixed
