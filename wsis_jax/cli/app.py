"""The table of commands, and how their failures reach the user."""

import argparse
import importlib
import io
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Sequence

from wsis_jax.core.errors import WsisError
from wsis_jax.core.memory import collect_rarely, keep_freed_memory

# Each is a module of this package with `add_arguments(parser)` and `run(arguments)`. Only the chosen one is
# imported, and it imports JAX inside `run`, so that help is instant.
COMMANDS = {
    "label": "make a mask for every box of a dataset",
    "merge": "join the shards of a labelling job, or put corrections into its result",
    "train": "train a model from a box-labelled dataset",
    "predict": "run a trained model on images",
    "export": "write a trained model as StableHLO, which runs with JAX alone",
    "evaluate": "score masks against a dataset's true ones",
    "report": "write one HTML page for reviewing masks",
    "check": "count a dataset's contents and list its problems",
    "reproduce": "measure the papers' tables again, training included",
    "cache": "show or clear cached masks, records and features",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # class names may be outside the terminal's encoding
    _route_logs()
    keep_freed_memory()
    collect_rarely()
    sys.unraisablehook = _keep_interrupts
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its threads spin from the moment that it loads
    try:
        arguments = _parse(words)
        arguments.run(arguments)
    except WsisError as error:
        return _fail(str(error), error.exit_code)
    except BrokenPipeError:
        return 141
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error), 2)
    except KeyboardInterrupt:
        return _fail("interrupted; the same command continues from here", 130)
    return 0


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="wsis", description="Instance segmentation from boxes alone.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if words[:1] == [name]:
            module = importlib.import_module(f"wsis_jax.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    # The names of `--config.some.field=value` options are open-ended, so argparse cannot declare them.
    words = [f"--set={word.removeprefix('--config.')}" if word.startswith("--config.") else word for word in words]
    return parser.parse_args(words)


def _route_logs() -> None:
    """Show this package's messages on stderr, and nothing of the libraries'."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    logging.basicConfig(handlers=[logging.NullHandler()])
    log = logging.getLogger("wsis_jax")
    log.setLevel(logging.INFO)
    log.handlers = [logging.StreamHandler(sys.stderr)]


def _keep_interrupts(lost: "sys.UnraisableHookArgs") -> None:
    """Python drops a Ctrl-C that lands in a finaliser, or in JAX's hook on the garbage collector."""
    if lost.exc_type is KeyboardInterrupt:
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    else:
        sys.__unraisablehook__(lost)


def _fail(message: str, code: int) -> int:
    print("wsis: " + " ".join(message.splitlines()), file=sys.stderr)
    return code
