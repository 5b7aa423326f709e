"""`python src/train.py KEY=VALUE...` is `epose train KEY=VALUE...`; --help lists the settings."""

import sys

from epose.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
