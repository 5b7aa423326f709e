ckpt: null      # a checkpoint file, or pretrained/ and one of tsp, cvrp, sdvrp and cvrptw
problem: null   # if given, the checkpoint must be for this problem; your own is FILE.py:CLASS
imports: []     # files or modules with classes of your own that the checkpoint names
decode: greedy  # greedy, sampling, multistart, augment, beam, beam_augment, or FILE.py:FUNCTION
samples: 1280   # rollouts per instance for decode=sampling
beam_width: 32  # walks that decode=beam keeps
critic_weight: 8.0  # how much its ranking trusts the critic; 0 goes by probability alone
max_starts: null  # thins out the starts of multistart and augment; sampling takes 4 for a tour
seed: 0
accelerator: auto
out_dir: null   # null: a new folder under runs/

data:
  size: null            # null: the size in the checkpoint
  count: null           # null: 1000 of the standard test set, or all of the files
  distribution: null    # null: uniform; or clustered or mixed
  file: null            # a file, folder or pattern of instances, or a list of them
  references: null      # a CSV with the columns file and best_known, or search
  search_seconds: null  # per instance, for references=search; null follows its size
  capacity: null        # for files that state none
  demand_units: auto    # raw, or divided by the capacity
