max_time: 10min          # or 90s, 2h, DD:HH:MM:SS; schedules follow the budget that ends first
max_steps: null          # batches of fresh instances
accelerator: auto        # auto, cpu, or cuda (also called gpu)
devices: null            # GPUs or CPU processes, auto, or [0,1]; null: one GPU, or up to 8 cores
num_nodes: 1
threads: null            # per CPU process; null shares the cores out
precision: null          # 32-true or bf16-mixed; null: the latter on a GPU that has it
val_check_interval: 40   # steps between validations and checkpoints
# Any other argument of Lightning's Trainer can be added here.
