"""wsis predict"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_data_options, add_output_options, data_options, positive_int, share


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument("data", type=Path, metavar="DATA_OR_IMAGES", help="a dataset, a folder of images, or one image")
    add_output_options(parser, None)
    kept = "leave out what scores less. Default: 0, which suits scoring; 0.5 suits looking"
    parser.add_argument("--min-score", type=share, default=0.0, metavar="X", help=kept)
    drawn = "also draw each image's objects into this folder: those from --min-score, or else from 0.5"
    parser.add_argument("--overlays", type=Path, metavar="DIR", help=drawn)
    parser.add_argument("--step", type=positive_int, metavar="N", help="the checkpoint. Default: the last")
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from wsis_jax.workflows.predict import predict

    options = {name: getattr(arguments, name) for name in ("min_score", "step", "format", "overlays")}
    predict(arguments.folder, arguments.data, arguments.out, **options, **data_options(arguments))
