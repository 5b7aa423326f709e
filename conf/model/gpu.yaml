# The default on a GPU, whose batches are larger and whose network is deeper.
defaults:
  - default

replay_updates: 4  # a GPU takes about as long for an update of any size
replay_capacity: 3000000
