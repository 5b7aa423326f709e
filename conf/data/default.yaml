size: 50              # customers per instance; also the size of the validation set
min_size: null        # if set, each batch draws its size from min_size..size
distribution: null    # null: uniform; clustered; or mixed (layouts, depots, demands and capacities)
batch_size: null      # fresh instances per step, on each rank; null: 24, or up to 576 on a GPU
validation_count: 128
epoch_steps: 40       # what Lightning counts as an epoch of the endless stream

train_file: null      # a file, folder or pattern of instances, or a list of them
val_file: null        # null: instances like those of training, or a tenth of train_file
references: null      # a CSV with the columns file and best_known, or search
search_seconds: null  # per instance, for references=search; null follows its size
capacity: null        # for files that state none
demand_units: auto    # raw, or divided by the capacity
