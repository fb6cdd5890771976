"""Train the boundary detector and MCG's ranking on BSDS500, and put them in place of the shipped ones.

python scripts/retrain_boundaries.py BSDS500 RUN
"""

import argparse
import sys
from pathlib import Path

from wsis_jax.baselines.mcg.ranking import save_ranking
from wsis_jax.cli.app import main
from wsis_jax.labeling.boundaries import BoundaryDetector
from wsis_jax.models.shipped import BOUNDARIES, save_head
from wsis_jax.runs.folder import Run
from wsis_jax.runs.rebuild import rebuild
from wsis_jax.workflows.ranking import learn_ranking

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to wsis train.")
    parser.add_argument("data", type=Path, metavar="BSDS500", help="the folder with images and groundTruth")
    parser.add_argument("run", metavar="RUN")
    arguments, more = parser.parse_known_args()
    if code := main(
        ["train", "--config", "boundaries", "--data", str(arguments.data), "--workdir", arguments.run, *more]
    ):
        sys.exit(code)
    ranking = learn_ranking(arguments.data, BoundaryDetector.open(arguments.run))
    save_head(rebuild(Run.open(arguments.run))[1].head, BOUNDARIES)
    save_ranking(ranking)
