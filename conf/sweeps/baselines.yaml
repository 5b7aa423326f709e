# The learning rules of the paper's Figures 2 and 3, on one network.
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
    values: [attention_model, pomo, errl, epose]
  seed:
    values: [0, 1, 2]
  trainer.max_time:
    value: "00:00:02:00"
  trainer.val_check_interval:
    value: 10
