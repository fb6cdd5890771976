"""The options that several commands share."""

import argparse
from pathlib import Path
from typing import Any, get_args

from wsis_jax.evaluation.protocol import ApRule, Protocol, VoidRule
from wsis_jax.formats.write import FORMATS


def positive_int(text: str) -> int:
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError(f"{text} is not 1 or more")
    return value


def share(text: str) -> float:
    value = float(text)
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def part(text: str) -> tuple[int, int]:
    index, count = map(int, text.split("/"))
    return index, count


def add_output_options(parser: argparse.ArgumentParser, default: str | None = "coco") -> None:
    parser.add_argument("--out", type=Path, required=True, metavar="PATH", help="the file or folder to write")
    formats = f"maps, voc and yolo are folders. Default: {default or 'coco, or maps for a semantic model'}"
    parser.add_argument("--format", choices=FORMATS, default=default, help=formats)


def add_scoring_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a dataset's folder or annotation file")
    parser.add_argument("predictions", type=Path, metavar="PREDICTIONS", help="any format, COCO results or PNG maps")
    parser.add_argument("--ap", choices=get_args(ApRule), default="area", help="how AP is averaged. Default: area")
    parser.add_argument("--void", choices=get_args(VoidRule), default="ignored", help="void pixels. Default: ignored")
    parser.add_argument("--crf", action="store_true", help="take mIoU after a DenseCRF on each image's class map")
    add_data_options(parser)


def protocol(arguments: argparse.Namespace) -> Protocol:
    return Protocol(arguments.ap, arguments.void, miou_crf=arguments.crf)


def add_max_score(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--max-score", type=share, metavar="X", help="write only the images with a mask that scores X or less"
    )


def add_images_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--images", type=Path, metavar="DIR", help="the images, if they are not beside the annotations")


def add_data_options(parser: argparse.ArgumentParser) -> None:
    add_images_option(parser)
    parser.add_argument(
        "--split", metavar="S", help="one split, such as val; in VOC also Main/S, Segmentation/S or a list"
    )
    parser.add_argument("--limit", type=positive_int, metavar="N", help="only the first N images")


def data_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_dataset` that `add_data_options` collects."""
    return {"images": arguments.images, "split": arguments.split, "limit": arguments.limit}
