# @package _global_
# The local network also sees the Held-Karp relaxation of the tour.
policy:
  relaxation_rounds: 40
