# @package _global_
# The middle row of the paper's Table 6, with its network and optimiser.
defaults:
  - paper
  - fixed_entropy
