rule: epose              # epose, pomo, attention_model, or your own as FILE.py:CLASS
rollouts: 32             # walks per instance; null is one per customer
distinct_starts: false   # start each of them at another node

optimizer: soap          # soap or adam
learning_rate: 1.5e-3
local_rate_factor: 12    # the local network and the distance slope learn this much faster
final_rate_factor: 0.03  # the rate falls linearly to this share over the budget
max_grad_norm: 1.0

fresh_updates: 4         # each batch is cut into this many updates
replay_updates: 1        # further updates per batch, each on a stored part
replay_capacity: 100000  # transitions
replay_symmetries: true  # replay each instance under a random symmetry of the square
max_ratio: 4.0           # importance ratios are truncated at this
transition_share: 0.1    # of the transitions, drawn for the gradient; also scales searched walks
searched_share: 0.0      # of the budget, at its start, spent on tours from the search engine

baseline: shared         # shared (the mean of an instance's rollouts) or critic
q_weight: 0.25           # share of the advantage that comes from the twin Q
q_rollouts: 1            # walks per instance on which Q is trained
q_trace: 1.0             # 0 gives one-step targets
polyak: 0.05
critic_rate: 3e-3

temperature: 0.01        # alpha at the start
temperature_rate: 0.02   # 0 keeps it fixed
entropy_start: 0.2       # target entropy as a share of log(feasible actions) ...
entropy_end: 0.06        # ... moving linearly to this over the budget

options: {}              # any settings of a rule of your own
