#!/bin/bash
# Everything that needs a GPU, in stages that are meant to take under 10 minutes each.
#
#     benchmarks/on_gpu.sh [STAGE...]    from the clone's root; with no stage, all of them
#
#   tests       the CUDA tests
#   defaults    instances per second with the CPU's defaults and the GPU's, and TSP50 after 60 s
#   rl4co       benchmarks/versus_rl4co.py, which needs the bench extra
#   tsp, cvrp, sdvrp, cvrptw
#               experiment=polish for that problem, and a test of the old and the new weights
#
# Logs and runs go to $OUT (runs/gpu by default). A stage that has passed is skipped, and one that
# has not starts afresh. No stage replaces the shipped weights: each prints the command that does.
set -euo pipefail
OUT=${OUT:-runs/gpu}
PYTHON=${PYTHON:-python}

tests() {
    "$PYTHON" -m pytest -q tests -k "cuda or gpu"
}

defaults() {
    for tuning in cpu gpu; do
        "$PYTHON" src/train.py trainer.accelerator=cuda tuned_for=$tuning \
            trainer.max_time=60s "out_dir=$folder/tuned-for-$tuning"
    done
    "$PYTHON" - "$folder"/tuned-for-{cpu,gpu} <<'END'
import sys
from pathlib import Path

from epose.sweeps.running import validations_in

ends = [validations_in(Path(folder))[-1] for folder in sys.argv[1:]]
small, large = (end["instances"] / end["seconds"] for end in ends)
print(f"Instances per second: {small:.0f} and {large:.0f}, which is {large / small:.1f}x")
END
    "$PYTHON" -m epose report "$folder"/tuned-for-{cpu,gpu}
}

rl4co() {
    "$PYTHON" benchmarks/versus_rl4co.py --device cuda
}

polish() {
    local settings="experiment=polish problem=$1" weights=$folder/run/checkpoints/last.ckpt
    "$PYTHON" src/train.py $settings trainer.accelerator=cuda "out_dir=$folder/run"
    "$PYTHON" src/test.py "ckpt=pretrained/$1" data.size=100 "out_dir=$folder/old"
    "$PYTHON" src/test.py "ckpt=$weights" data.size=100 "out_dir=$folder/new"
    "$PYTHON" -m epose report "$folder"/{old,new}
    echo "To ship these weights: $PYTHON benchmarks/export_weights.py $weights 'python src/train.py $settings'"
}

[ $# -gt 0 ] || set -- tests defaults rl4co tsp cvrp sdvrp cvrptw
for stage; do
    if ! [[ $stage =~ ^(tests|defaults|rl4co|tsp|cvrp|sdvrp|cvrptw)$ ]]; then
        echo "There is no stage $stage; the top of $0 lists them." >&2
        exit 2
    fi
done
# Without a GPU the CUDA tests would skip, and so seem to pass.
"$PYTHON" -c 'import sys, torch; sys.exit(0 if torch.cuda.is_available() else "There is no GPU.")'

mkdir -p "$OUT"
for stage; do
    [ ! -e "$OUT/$stage.passed" ] || continue
    folder=$(mktemp -d "$OUT/$stage-XXXX")
    case $stage in
        tests | defaults | rl4co) "$stage" ;;
        *) polish "$stage" ;;
    esac 2>&1 | tee "$folder/output.log"
    touch "$OUT/$stage.passed"
done
