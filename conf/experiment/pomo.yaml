# @package _global_
# Kwon et al.: REINFORCE with a shared baseline over walks from different starts.
data:
  batch_size: 8
model:
  rule: pomo
  rollouts: ${data.size}
  distinct_starts: true
