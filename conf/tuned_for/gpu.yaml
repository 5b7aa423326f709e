# @package _global_
# lit_models/device_defaults.py adds the batch size and the precision.
defaults:
  - override /policy: gpu
  - override /model: gpu

tuned_for: gpu
