# @package _global_
# The values in each group's default.yaml.
tuned_for: cpu
