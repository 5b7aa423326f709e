# @package _global_
# ERRL, with the paper's network and optimiser.
defaults:
  - paper
  - errl
  - _self_

data:
  batch_size: 512
