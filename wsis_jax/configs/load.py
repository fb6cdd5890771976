"""Finding a config, and changing its fields from the command line."""

import ast
import contextlib
import difflib
import importlib
import math
import pkgutil
import runpy
import traceback
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from wsis_jax.configs import presets
from wsis_jax.core.errors import InputError

PRESETS = tuple(module.name for module in pkgutil.iter_modules(presets.__path__))
_POSITIVE = [f"train.{name}" for name in ("batch_size", "log_every", "checkpoint_every", "keep_checkpoints")]
_POSITIVE.append("rounds.count")


def load_config(source: str | Path) -> ConfigDict:
    """The `get_config()` of a preset, by its bare name, or of a Python file. It takes no new fields."""
    if source in PRESETS:
        return importlib.import_module(f"{presets.__name__}.{source}").get_config().lock()
    if not Path(source).is_file():
        raise InputError(f"{source}: there is no such config file or preset; the presets are {', '.join(PRESETS)}")
    try:
        return runpy.run_path(str(source))["get_config"]().lock()
    except Exception as error:  # the file is the user's own code
        raise InputError(f"{source}: its get_config() failed ({type(error).__name__}: {error})") from error


def override(config: ConfigDict, settings: Iterable[str]) -> None:
    """Apply settings of the form `some.field=value`. A value must be of the field's kind."""
    fields = flatten(config.to_dict())
    for setting in settings:
        name, _, text = setting.partition("=")
        if name not in fields:
            near = difflib.get_close_matches(name, fields, n=1)
            raise InputError(f"--config.{name}: there is no such field" + "".join(f"; did you mean {n}?" for n in near))
        config.update_from_flattened_dict({name: _parse(name, text, fields[name])})


def check_config(config: ConfigDict) -> None:
    """Refuse values that would otherwise fail deep inside a training."""
    fields = flatten(config.to_dict())
    for name, value in fields.items():
        least = 1 if name in _POSITIVE else 0
        if isinstance(value, int | float) and not least <= value < math.inf:
            raise InputError(f"{name} is {value}, but it must be a number from {least} up")
    if any(np.shape(pair) != (2,) or type(pair[1]) not in (int, float) for pair in config.optimizer.rate_factors):
        raise InputError("optimizer.rate_factors must be pairs of a name and a number, such as (('backbone', 0.1),)")
    if config.train.pipeline not in ("tf.data", "threads"):
        raise InputError(f"train.pipeline is {config.train.pipeline!r}, which is neither tf.data nor threads")


@contextlib.contextmanager
def blaming_config(where: object) -> Iterator[None]:
    """For building and tracing a network. No list of rules could name every set of values that fails there."""
    try:
        yield
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        frame, cause = traceback.extract_tb(error.__traceback__)[-1], f"{type(error).__name__}: {error}"[:200]
        place = f"{frame.name}, {Path(frame.filename).name}:{frame.lineno}"
        raise InputError(f"{where}: the network does not work with these values ({cause}, in {place})") from error


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested fields by their dotted names."""
    flat = {}
    for name, value in values.items():
        flat.update(flatten(value, f"{prefix}{name}.") if isinstance(value, Mapping) else {prefix + name: value})
    return flat


def _parse(name: str, text: str, current: Any) -> Any:
    if isinstance(current, str):
        return text
    try:
        value = ast.literal_eval(text[:1].upper() + text[1:])
    except (ValueError, SyntaxError):
        value = None
    if not _same_kind(value, current):
        raise InputError(f"--config.{name}: {text!r} is not of the same kind as its present value, {current!r}")
    return type(current)(value)


def _same_kind(value: Any, current: Any) -> bool:
    if not isinstance(current, tuple):
        return type(value) in ((float, int) if isinstance(current, float) else (type(current),))
    if not isinstance(value, tuple | list):
        return False
    return not current or all(any(_same_kind(item, example) for example in current) for item in value)
