"""The options that several commands share."""

import argparse
from pathlib import Path
from typing import Any


def positive_int(text: str) -> int:
    value = int(text)
    if value < 1:
        raise argparse.ArgumentTypeError(f"{text} is not 1 or more")
    return value


def add_data_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--images", type=Path, metavar="DIR", help="the images, if they are not beside the annotations")
    parser.add_argument(
        "--split", metavar="S", help="one split, such as val; in VOC also Main/S, Segmentation/S or a list"
    )
    parser.add_argument("--limit", type=positive_int, metavar="N", help="only the first N images")


def data_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `read_dataset` that `add_data_options` collects."""
    return {"images": arguments.images, "split": arguments.split, "limit": arguments.limit}
