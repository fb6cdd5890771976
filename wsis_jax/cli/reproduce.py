"""wsis reproduce"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import positive_int
from wsis_jax.configs.load import load_config, override

TABLES = ("5.1", "5.2", "5.3", "5.4", "5.5", "5.7", "S1")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--config.some.field=value changes a field in every training. Repeating a command continues it."
    parser.add_argument("--table", nargs="+", choices=TABLES, required=True, help="S1 is the supplement's")
    parser.add_argument("--data", type=Path, help="a VOC folder with train and val. Default: VOC 2012 and SBD")
    parser.add_argument("--out", type=Path, default=Path("runs/papers"), metavar="DIR", help="default: %(default)s")
    cascade = "the preset of MNC's rows. Default: weak_grabcut on an accelerator, and else weak_grabcut_cpu"
    parser.add_argument("--cascade", metavar="PRESET", help=cascade)
    parser.add_argument("--yolo", default="yolo_cpu", metavar="PRESET|RUN", help="the detector. Default: %(default)s")
    parser.add_argument("--limit", type=positive_int, metavar="N", help="only the first N images of each split")
    parser.add_argument("--set", action="append", default=[], help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    import jax

    from wsis_jax.papers.experiments import Experiments
    from wsis_jax.papers.reproduce import reproduce
    from wsis_jax.workflows.boxes import is_run

    cascade = load_config(arguments.cascade or "weak_grabcut" + "_cpu" * (jax.default_backend() == "cpu"))
    yolo = Path(arguments.yolo) if is_run(arguments.yolo) else load_config(arguments.yolo)
    for config in [cascade] if isinstance(yolo, Path) else [cascade, yolo]:
        override(config, arguments.set)
    lab = Experiments(arguments.out, arguments.data, cascade, yolo, arguments.limit)
    for name in arguments.table:
        print(reproduce(name, lab, arguments.out).markdown(), flush=True)
