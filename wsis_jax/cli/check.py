"""wsis check"""

import argparse
import json
from pathlib import Path

from wsis_jax.cli.options import add_data_options, data_options
from wsis_jax.core.errors import InputError
from wsis_jax.workflows.check import UNREADABLE, check, format_check


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a dataset's folder or annotation file")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    found = check(arguments.data, **data_options(arguments))
    print(json.dumps(found) if arguments.json else format_check(found))
    if fatal := [problem for problem in found["problems"] if problem["kind"] == UNREADABLE]:
        more = f" (and {len(fatal) - 1:,} more that cannot be read)" if len(fatal) > 1 else ""
        raise InputError(f"{fatal[0]['file']}: {fatal[0]['message']}{more}")
