defaults:
  - data: default
  - policy: default
  - model: default
  - trainer: default
  - tuned_for: auto
  - _self_
  - experiment: null

problem: tsp   # tsp, cvrp, sdvrp, cvrptw, or your own as FILE.py:CLASS
seed: 0
out_dir: null  # null: a new folder under runs/
ckpt: null     # a last.ckpt to resume, with its own config under any overrides
init: null     # weights to start from, such as pretrained/cvrp; they bring their own policy settings
logger: csv    # wandb or tensorboard logs there as well
imports: []    # files or modules with classes of your own that a checkpoint names
