ckpt: null      # a checkpoint file, or pretrained/tsp, pretrained/cvrp, pretrained/sdvrp
problem: null   # if given, the checkpoint must be for this problem
decode: greedy  # greedy, sampling, multistart or augment
samples: 1280   # rollouts per instance for decode=sampling
seed: 0
accelerator: auto
out_dir: null   # null: a new folder under runs/

data:
  size: null    # null: the size in the checkpoint
  count: null   # null: 1000 of the standard test set, or all of the file
  file: null    # an RL4CO .npz or an Attention Model .pkl
