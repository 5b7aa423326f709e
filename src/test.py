"""`python src/test.py KEY=VALUE...` is `epose test KEY=VALUE...`; --help lists the settings."""

import sys

from epose.cli import main

if __name__ == "__main__":
    main(["test", *sys.argv[1:]])
