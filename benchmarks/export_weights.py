"""Put a run's policy into the package, with its config, budget and command.

python benchmarks/export_weights.py RUN/checkpoints/last.ckpt
"""

import sys

from epose.policy.checkpoints import checkpoint_path, export_policy, read_checkpoint

if __name__ == "__main__":
    checkpoint = read_checkpoint(sys.argv[1])
    problem, used = checkpoint["config"]["problem"], checkpoint["callbacks"]["Supervisor"]
    provenance = {
        "budget": {"seconds": round(used["seconds"]), "instances": used["instances"]},
        "command": f"python src/train.py experiment=pretrained_{problem}",
    }
    export_policy(checkpoint, checkpoint_path(f"pretrained/{problem}"), provenance)
