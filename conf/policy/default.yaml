width: 64
layers: 2
heads: 4
feed_forward: 256
norm: layer          # layer (per node) or batch
glimpse: false       # attend over the feasible nodes before pointing at one
distance_bias: true  # favour near nodes in attention and in the logits
local_choices: 8     # nearest feasible nodes that the local network scores; 0 turns it off
local_width: 48
local_layers: 1
local_heads: 4
