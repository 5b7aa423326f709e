# The Attention Model's network, with nothing added.
defaults:
  - default

norm: batch
glimpse: true
distance_bias: false
local_choices: 0
