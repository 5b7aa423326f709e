# @package _global_
# Becomes gpu if the run uses one, and cpu otherwise.
tuned_for: auto
