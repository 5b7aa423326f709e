# @package _global_
# Off-policy, with the temperature fixed as in the paper's Table 6.
model:
  temperature: 0.03
  temperature_rate: 0.0
