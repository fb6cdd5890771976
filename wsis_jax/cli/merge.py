"""wsis merge"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_images_option, add_max_score, add_output_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "parts", type=Path, nargs="+", metavar="PART", help="all the shards of a job, or one whole file"
    )
    fixed = "images whose objects replace those of the parts, in any format"
    parser.add_argument("--corrections", type=Path, nargs="+", default=[], metavar="FILE", help=fixed)
    add_output_options(parser)
    add_max_score(parser)
    add_images_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from wsis_jax.workflows.label import merge

    options = {name: getattr(arguments, name) for name in ("corrections", "max_score", "format", "images")}
    merge(arguments.parts, arguments.out, **options)
