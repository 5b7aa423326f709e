# The Attention Model's network, with nothing added.
defaults:
  - default

width: 128
layers: 3
heads: 8
feed_forward: 512
norm: batch
glimpse: true
distance_bias: false
local_choices: 0
