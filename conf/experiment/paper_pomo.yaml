# @package _global_
# POMO, with the paper's network and optimiser. The batch is that of Kwon et al.
defaults:
  - paper
  - pomo
  - _self_

data:
  batch_size: 64
