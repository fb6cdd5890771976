"""wsis label"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_data_options, add_max_score, add_output_options, data_options, positive_int
from wsis_jax.labeling.table import DEFAULT_LABELLER, LABELLERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    methods = ". ".join(f"{name}: {entry.summary}" for name, entry in LABELLERS.items())
    parser.add_argument("data", type=Path, metavar="DATA", help="a dataset's folder or annotation file")
    add_output_options(parser)
    parser.add_argument("--method", metavar="NAME", help=f"{methods}. Default: {DEFAULT_LABELLER}")
    parser.add_argument("--weights", metavar="RUN", help="a run of the labeler preset, or other SAM 2.1 weights")
    sizes = "the network's input size; less is faster. sam: 1024 is the published size, 640 the fast one"
    parser.add_argument("--size", type=positive_int, metavar="PX", help=sizes)
    parser.add_argument("--keep-masks", action="store_true", help="label only the boxes that have no mask")
    add_max_score(parser)
    parser.add_argument("--shard", type=shard, metavar="I/N", help="part I of N, from 0; wsis merge joins the parts")
    add_data_options(parser)


def shard(text: str) -> tuple[int, int]:
    index, count = map(int, text.split("/"))
    return index, count


def run(arguments: argparse.Namespace) -> None:
    from wsis_jax.workflows.label import label

    names = ("method", "weights", "size", "keep_masks", "max_score", "shard", "format")
    label(
        arguments.data, arguments.out, **{name: getattr(arguments, name) for name in names}, **data_options(arguments)
    )
