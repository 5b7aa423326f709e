rule: epose              # epose, pomo, attention_model, or your own as FILE.py:CLASS
rollouts: 16             # walks per instance; null is one per customer
distinct_starts: false   # start each of them at another node

optimizer: soap          # soap or adam
learning_rate: 3e-3
local_rate_factor: 8     # the local network and the distance slope learn this much faster
final_rate_factor: 0.03  # the rate falls linearly to this share over the budget
rate_steps: 25           # it also falls as 1 / sqrt(1 + step / rate_steps); null turns that off
max_grad_norm: 1.0

fresh_updates: 4         # each batch is cut into this many updates
replay_updates: 12       # further updates per batch, each on a stored part
replay_capacity: 100000  # transitions; fewer are kept where their states would pass 2 GB
replay_symmetries: true  # replay each instance under a random symmetry of the square
max_ratio: 4.0           # importance ratios are kept between this and its inverse
leash: 0.3               # the price of leaving the policy that acted, in typical advantages
transition_share: 0.2    # of the transitions, drawn for the gradient; also scales searched walks
searched_share: 0.0      # of the budget, at its start, spent on tours from the search engine

baseline: shared         # of the tour, if q_weight < 1: shared (its rollouts' mean) or critic
q_weight: 1.0            # share of the advantage that comes from the twin Q, and not from the tour
q_rollouts: null         # walks per instance to which Q is fitted; null is all
q_trace: 1.0             # Q's targets: 0 looks one step ahead, and 1 to the end of the walk
advantage_trace: 0.98    # likewise for a step's advantage
polyak: 0.05             # how fast the target, which ships with the policy, follows Q
critic_rate: 3e-3        # for baseline=critic

temperature: 0.01        # alpha at the start
temperature_rate: 0.008  # 0 keeps it fixed
entropy_start: 0.2       # target entropy as a share of log(feasible actions) ...
entropy_end: 0.06        # ... moving linearly to this over the budget

options: {}              # any settings of a rule of your own
