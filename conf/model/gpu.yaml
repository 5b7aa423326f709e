# The default on a GPU, whose batches are larger and whose network is deeper.
defaults:
  - default

learning_rate: 2e-3
local_rate_factor: 7
replay_capacity: 3000000
