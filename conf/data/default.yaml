size: 50               # customers per instance; also the size of the validation set
min_size: null         # if set, each batch draws its size from min_size..size
distribution: uniform  # uniform, clustered, or mixed (layouts, depots, demands and capacities)
batch_size: 24         # fresh instances per step, on each rank
validation_count: 128
