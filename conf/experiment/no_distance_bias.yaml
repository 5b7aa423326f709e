# @package _global_
# Ablation: attention and logits get no hint of distance.
policy:
  distance_bias: false
