"""Measure one of the papers' tables again; the same as `wsis reproduce`.

python scripts/reproduce.py --table 5.1 [--data VOC]
"""

import sys

from wsis_jax.cli.app import main

if __name__ == "__main__":
    sys.exit(main(["reproduce", *sys.argv[1:]]))
