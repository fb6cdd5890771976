"""wsis label"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_data_options, add_max_score, add_output_options, part, positive_int, share
from wsis_jax.labeling.table import DEFAULT_LABELLER, DEFAULT_VOTERS, LABELLERS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "methods:" + "".join(f"\n  {name:<24} {entry.summary}" for name, entry in LABELLERS.items())
    parser.add_argument("data", type=Path, metavar="DATA", help="a dataset's folder or annotation file")
    add_output_options(parser)
    parser.add_argument("--method", metavar="NAME", help=f"one of those below. Default: {DEFAULT_LABELLER}")
    weights = "a run of wsis train, or a folder with the method's pretrained weights"
    parser.add_argument("--weights", metavar="RUN", help=weights)
    sizes = "the network's input size; less is faster. sam: 1024 is the published size, 640 the fast one"
    parser.add_argument("--size", type=positive_int, metavar="PX", help=sizes)
    parser.add_argument("--crf", action="store_true", help="refine each mask with a DenseCRF")
    voters = f"the methods of vote. Default: {','.join(DEFAULT_VOTERS)}"
    parser.add_argument("--voters", type=lambda text: text.split(","), default=(), metavar="A,B", help=voters)
    parser.add_argument(
        "--agree", type=positive_int, metavar="K", help="the votes that a pixel needs. Default: the mean"
    )
    boxes = "take the boxes from a trained run or a COCO file of detections; DATA may then be a folder of images"
    parser.add_argument("--boxes", type=Path, metavar="RUN|FILE", help=boxes)
    kept = "leave out the detections of --boxes that score less. Default: 0, which suits scoring; 0.5 suits looking"
    parser.add_argument("--min-score", type=share, default=0.0, metavar="X", help=kept)
    parser.add_argument("--keep-masks", action="store_true", help="label only the boxes that have no mask")
    add_max_score(parser)
    parser.add_argument("--shard", type=part, metavar="I/N", help="part I of N, from 0; wsis merge joins the parts")
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    from wsis_jax.workflows.label import label

    label(**{name: value for name, value in vars(arguments).items() if name != "run"})
