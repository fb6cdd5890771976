"""wsis report"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_scoring_options, data_options, protocol, share
from wsis_jax.workflows.review import MIN_SHOWN, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.html", help="the page to write")
    shown = "draw only the detections that score this; labels are all drawn. Default: %(default)s"
    parser.add_argument("--min-score", type=share, default=MIN_SHOWN, metavar="X", help=shown)


def run(arguments: argparse.Namespace) -> None:
    options = {"min_score": arguments.min_score, **data_options(arguments)}
    report(arguments.data, arguments.predictions, arguments.out, protocol(arguments), **options)
