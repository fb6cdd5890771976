"""wsis train"""

import argparse
from pathlib import Path

from wsis_jax.cli.options import add_data_options, part, positive_int
from wsis_jax.configs.load import PRESETS, load_config, override
from wsis_jax.core.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--config.some.field=value changes one field of the config. Repeating a command resumes its run."
    presets = (
        f"a Python file, or one of {', '.join(PRESETS)}. Default: best or best_cpu, with the data's masks and sam's"
    )
    parser.add_argument("--config", metavar="PRESET", help=presets)
    data = "a dataset's folder or annotation file; any more are matched to its classes. Default: the preset's own"
    parser.add_argument("--data", type=Path, nargs="+", action="extend", help=data)
    names = 'YAML or JSON such as {"their class": "ours", "left out": null}, for the further datasets'
    parser.add_argument("--class-map", type=Path, metavar="FILE", help=names)
    parser.add_argument("--workdir", type=Path, metavar="RUN", help="the run folder. Default: runs/PRESET")
    parser.add_argument("--train-split", metavar="S", help="default: train, or else everything but val and test")
    parser.add_argument("--val-data", type=Path, metavar="DATA", help="another dataset to score on")
    parser.add_argument("--val-split", metavar="S", help="default: val, or else a share that is held aside")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--method", metavar="NAME", help="the labeller, as in wsis label; sam was pretrained on masks")
    source.add_argument("--masks", type=Path, metavar="FILE", help="train on these masks")
    parser.add_argument("--init", type=Path, metavar="RUN", help="start from this run's weights; classes match by name")
    parser.add_argument(
        "--distributed", action="store_true", help="one of several processes of Slurm, MPI or a TPU pod"
    )
    parser.add_argument(
        "--coordinator", metavar="HOST:PORT", help="for several processes elsewhere: the first's address"
    )
    parser.add_argument("--process", type=part, metavar="I/N", help="and which of them this is, from 0")
    parser.add_argument("--mode", choices=("train", "eval"), default="train", help="eval only scores a checkpoint")
    parser.add_argument("--step", type=positive_int, metavar="N", help="the checkpoint to score. Default: the last")
    parser.add_argument("--set", action="append", default=[], help=argparse.SUPPRESS)
    add_data_options(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.step and arguments.mode == "train":
        raise InputError("--step goes with --mode eval; --config.train.steps=N sets the length of a training")
    config = arguments.config and arguments.mode == "train" and load_config(arguments.config)
    from wsis_jax.training import hosts
    from wsis_jax.workflows.selection import Selection
    from wsis_jax.workflows.train import default_config, default_preset, train
    from wsis_jax.workflows.validate import evaluate_run, format_metrics

    if arguments.distributed or arguments.coordinator or arguments.process:
        hosts.join(arguments.coordinator, arguments.process)
    workdir = arguments.workdir or Path("runs") / Path(arguments.config or default_preset()).stem
    names = "data", "images", "train_split", "val_data", "val_split", "limit", "class_map"
    data = {name: getattr(arguments, name) for name in names}
    named_split = "val_split" if arguments.mode == "eval" else "train_split"
    data[named_split] = data[named_split] or arguments.split
    if arguments.mode == "eval":
        metrics = evaluate_run(workdir, arguments.step, Selection.of(**data), arguments.set)
    else:
        config = config or default_config()
        override(config, arguments.set)
        metrics = train(config, workdir, method=arguments.method, masks=arguments.masks, init=arguments.init, **data)
    if metrics:
        print(format_metrics(metrics))
