"""wsis evaluate"""

import argparse
import json

from wsis_jax.cli.options import add_scoring_options, data_options, protocol
from wsis_jax.workflows.review import evaluate


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scoring_options(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--confusion", action="store_true", help="print the whole confusion matrix")


def run(arguments: argparse.Namespace) -> None:
    scored = evaluate(arguments.data, arguments.predictions, protocol(arguments), **data_options(arguments))
    print(json.dumps(scored.summary()) if arguments.json else scored.table(arguments.confusion))
