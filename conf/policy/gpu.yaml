# The default on a GPU: the size of the shipped weights.
defaults:
  - default

layers: 3
local_choices: 12
local_width: 64
local_layers: 3
local_heads: 6
