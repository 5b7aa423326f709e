# @package _global_
# The Attention Model, with the paper's network and optimiser.
defaults:
  - paper
  - attention_model
  - _self_

data:
  batch_size: 512
