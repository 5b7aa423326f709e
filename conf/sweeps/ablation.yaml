# The default, with one part changed at a time.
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
    values: [epose, no_replay, no_q, paper_entropy, no_distance_bias, no_local, searched, relaxation]
  seed:
    values: [0, 1, 2]
  trainer.max_time:
    value: "00:00:02:00"
  trainer.val_check_interval:
    value: 10
