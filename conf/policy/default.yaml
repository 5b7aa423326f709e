width: 64            # of a node's embedding
layers: 1            # of the encoder
heads: 4             # of its attention, and of the glimpse
feed_forward: 256    # width inside each encoder layer
norm: layer          # layer (per node) or batch
glimpse: false       # attend over the feasible nodes before pointing at one
distance_bias: true  # favour near nodes in attention and in the logits

local_choices: 8     # nearest feasible nodes that the local network scores; 0 turns it off
local_width: 48      # channels per choice
local_layers: 2      # rounds in which the choices are compared
local_heads: 4       # groups of choices that each round singles out
relaxation_rounds: 0 # above 0, it also sees the Held-Karp relaxation after so many rounds

encoder: attention   # or your own as FILE.py:CLASS
decoder: pointer     # likewise
