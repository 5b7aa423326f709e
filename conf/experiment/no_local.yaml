# @package _global_
# Ablation: no local network.
policy:
  local_choices: 0
