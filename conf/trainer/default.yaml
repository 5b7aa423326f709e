max_time: "00:00:10:00"  # DD:HH:MM:SS; schedules follow whichever budget runs out first
max_steps: null          # batches of fresh instances
accelerator: auto        # auto, cpu, or cuda (also called gpu)
devices: 1               # GPUs, or CPU processes where there is no GPU; also auto, or [0,1]
num_nodes: 1
threads: null            # per CPU process; null shares the cores out
precision: 32-true       # or bf16-mixed, which is for GPUs only
val_check_interval: 40   # steps between validations and checkpoints
# Any other argument of Lightning's Trainer can be added here.
