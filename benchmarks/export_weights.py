"""Put a run's policy into the package, with its config and each stage's command and budget.

python benchmarks/export_weights.py RUN/checkpoints/last.ckpt "python src/train.py OVERRIDES"
"""

import sys

from epose.policy.checkpoints import checkpoint_path, export_policy, read_checkpoint

if __name__ == "__main__":
    checkpoint = read_checkpoint(sys.argv[1])
    config, used = checkpoint["config"], checkpoint["used"]
    earlier = read_checkpoint(config["init"])["stages"] if config["init"] else []
    budget = {"seconds": round(used["seconds"]), "instances": used["instances"]}
    stages = [*earlier, {"command": sys.argv[2], **budget}]
    export_policy(
        checkpoint, checkpoint_path(f"pretrained/{config['problem']}"), {"stages": stages}
    )
