"""wsis label"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_data_options, data_options, positive_int
from wsis_jax.formats.write import FORMATS
from wsis_jax.labeling.table import DEFAULT_LABELLER, LABELLERS
from wsis_jax.workflows.label import label


def add_arguments(parser: argparse.ArgumentParser) -> None:
    methods = ". ".join(f"{name}: {entry.summary}" for name, entry in LABELLERS.items())
    parser.add_argument("data", type=Path, metavar="DATA", help="a dataset's folder or annotation file")
    parser.add_argument("--out", type=Path, required=True, metavar="PATH", help="the file or folder to write")
    parser.add_argument("--format", choices=FORMATS, default="coco", help="default: coco")
    parser.add_argument("--method", default=DEFAULT_LABELLER, metavar="NAME", help=f"{methods}. Default: %(default)s")
    parser.add_argument("--weights", metavar="RUN", help="other weights for sam or dino")
    parser.add_argument("--size", type=positive_int, metavar="PX", help="the network's input size; less is faster")
    parser.add_argument("--keep-masks", action="store_true", help="label only the boxes that have no mask")
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("method", "weights", "size", "keep_masks", "format")}
    label(arguments.data, arguments.out, **options, **data_options(arguments))
