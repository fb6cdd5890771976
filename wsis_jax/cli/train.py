"""wsis train"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_data_options, positive_int
from wsis_jax.configs.load import PRESETS, load_config, override
from wsis_jax.core.errors import InputError

DEFAULT_PRESET = "weak_grabcut_cpu"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--config.some.field=value changes one field of the config. Repeating a command resumes its run."
    presets = f"a Python file, or one of {', '.join(PRESETS)}. Default: %(default)s"
    parser.add_argument("--config", default=DEFAULT_PRESET, metavar="PRESET", help=presets)
    parser.add_argument("--data", type=Path, help="a dataset's folder or annotation file. Default: the preset's own")
    parser.add_argument("--workdir", type=Path, metavar="RUN", help="the run folder. Default: runs/PRESET")
    parser.add_argument("--train-split", metavar="S", help="default: train, or else everything but val and test")
    parser.add_argument("--val-data", type=Path, metavar="DATA", help="another dataset to score on")
    parser.add_argument("--val-split", metavar="S", help="default: val, or else a share that is held aside")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--method", metavar="NAME", help="the labeller, as in wsis label; sam was pretrained on masks")
    source.add_argument("--masks", type=Path, metavar="FILE", help="train on these masks")
    parser.add_argument("--mode", choices=("train", "eval"), default="train", help="eval only scores a checkpoint")
    parser.add_argument("--step", type=positive_int, metavar="N", help="the checkpoint to score. Default: the last")
    parser.add_argument("--set", action="append", default=[], help=argparse.SUPPRESS)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    workdir = arguments.workdir or Path("runs") / Path(arguments.config).stem
    data = {
        name: getattr(arguments, name) for name in ("data", "images", "train_split", "val_data", "val_split", "limit")
    }
    named_split = "val_split" if arguments.mode == "eval" else "train_split"
    data[named_split] = data[named_split] or arguments.split
    if arguments.mode == "eval":
        from wsis_jax.workflows.selection import Selection
        from wsis_jax.workflows.validate import evaluate_run

        metrics = evaluate_run(workdir, arguments.step, Selection(**data), arguments.set)
    else:
        if arguments.step:
            raise InputError("--step goes with --mode eval; --config.train.steps=N sets the length of a training")
        config = load_config(arguments.config)
        override(config, arguments.set)
        from wsis_jax.workflows.train import train

        metrics = train(config, workdir, method=arguments.method, masks=arguments.masks, **data)
    from wsis_jax.workflows.validate import format_metrics

    print(format_metrics(metrics))
