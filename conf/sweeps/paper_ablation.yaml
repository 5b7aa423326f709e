# The paper's Table 6: on- or off-policy, with a fixed or a learned temperature.
program: src/train.py
method: grid
metric:
  name: val_length
  goal: minimize
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - logger=wandb
  - ${args_no_hyphens}
parameters:
  problem:
    values: [tsp, cvrp]
  experiment:
    values: [errl, fixed_entropy, epose]
  seed:
    values: [0, 1, 2]
  trainer.max_time:
    value: "00:00:02:00"
  trainer.val_check_interval:
    value: 10
