"""wsis export"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import positive_int


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN", help="a run folder")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder to write")
    parser.add_argument("--batch", type=positive_int, default=1, metavar="N", help="images in a call. Default: 1")
    parser.add_argument("--step", type=positive_int, metavar="N", help="the checkpoint. Default: the last")


def run(arguments: argparse.Namespace) -> None:
    from wsis_jax.workflows.predict import export

    export(arguments.folder, arguments.out, step=arguments.step, batch=arguments.batch)
