"""wsis reproduce"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import positive_int
from wsis_jax.configs.load import load_config, override

TABLES = ("5.1", "5.2", "5.3", "5.4", "5.5", "5.6", "5.7", "5.8", "S1", "S2", "recursion")
_PRESETS = {"cascade": "weak_grabcut", "semantic": "semantic", "deeplab_box": "deeplab_box", "deepmask": "deepmask"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--config.some.field=value changes a field in every training. Repeating a command continues it."
    parser.add_argument("--table", nargs="+", choices=TABLES, required=True, help="the last three are the supplement's")
    parser.add_argument("--data", type=Path, help="a VOC folder with train and val. Default: VOC 2012 and SBD")
    parser.add_argument("--out", type=Path, default=Path("runs/papers"), metavar="DIR", help="default: %(default)s")
    for option, preset in _PRESETS.items():
        what = f"Default: {preset} on an accelerator, and else {preset}_cpu"
        parser.add_argument(f"--{option.replace('_', '-')}", metavar="PRESET", help=what)
    parser.add_argument("--coco", type=Path, metavar="DATA", help="a second dataset, for the lower half of table S2")
    parser.add_argument("--rounds", type=positive_int, default=3, metavar="N", help="of the recursion. Default: 3")
    parser.add_argument("--yolo", default="yolo_cpu", metavar="PRESET|RUN", help="the detector. Default: %(default)s")
    parser.add_argument("--limit", type=positive_int, metavar="N", help="only the first N images of each split")
    parser.add_argument("--set", action="append", default=[], help=argparse.SUPPRESS)


def run(arguments: argparse.Namespace) -> None:
    import jax

    from wsis_jax.papers.experiments import Experiments, Presets
    from wsis_jax.papers.reproduce import reproduce
    from wsis_jax.runs.marker import is_run

    suffix = "_cpu" * (jax.default_backend() == "cpu")
    configs = {name: load_config(getattr(arguments, name) or preset + suffix) for name, preset in _PRESETS.items()}
    yolo = Path(arguments.yolo) if is_run(arguments.yolo) else load_config(arguments.yolo)
    for config in [*configs.values(), *([] if isinstance(yolo, Path) else [yolo])]:
        override(config, arguments.set)
    presets = Presets(yolo=yolo, **configs)
    lab = Experiments(arguments.out, arguments.data, presets, arguments.limit, arguments.coco, arguments.rounds)
    for name in arguments.table:
        print(reproduce(name, lab, arguments.out).markdown(), flush=True)
