# @package _global_
# Ablation: no distance bias in attention or logits. The local network stays.
policy:
  distance_bias: false
