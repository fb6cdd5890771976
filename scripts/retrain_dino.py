"""Train the dino labeller from nothing, and put its head in place of the shipped weights.

python scripts/retrain_dino.py DATA RUN
"""

import argparse
import sys
from pathlib import Path

from wsis_jax.cli.app import main
from wsis_jax.models.shipped import DINO, save_head
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to wsis train.")
    parser.add_argument("data", metavar="DATA")
    parser.add_argument("run", metavar="RUN")
    parser.add_argument("--out", type=Path, default=DINO, help="default: the package's own file")
    arguments, more = parser.parse_known_args()
    places = ["--data", arguments.data, "--workdir", arguments.run]
    if code := main(["train", "--config", "labeler", "--config.labeler.start_from=", *places, *more]):
        sys.exit(code)
    save_head(rebuild(Run.open(arguments.run))[1].head.mask, arguments.out)
