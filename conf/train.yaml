defaults:
  - data: default
  - policy: default
  - model: default
  - trainer: default
  - _self_
  - experiment: null

problem: tsp   # tsp, cvrp or sdvrp
seed: 0
out_dir: null  # null: a new folder under runs/
ckpt: null     # a last.ckpt to resume, with its own config under any overrides
init: null     # weights to start from, such as pretrained/cvrp; they bring their own policy settings
logger: csv    # wandb logs to Weights & Biases as well
