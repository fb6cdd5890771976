"""A small trained head as one safetensors file, which is how the package ships it."""

from pathlib import Path

import jax
import numpy as np
import safetensors.numpy
from flax import nnx

from wsis_jax.core.errors import InputError
from wsis_jax.core.files import write_atomically

DINO, BOUNDARIES = (Path(__file__).parent / f"weights/{name}.safetensors" for name in ("dino", "boundaries"))


def save_head(head: nnx.Module, path: Path) -> None:
    write_atomically(path, safetensors.numpy.save({name: np.asarray(v[...]) for name, v in _named(head).items()}))


def load_head(head: nnx.Module, path: Path) -> None:
    """Raises InputError if the file is of another shape of head."""
    tensors, variables = safetensors.numpy.load_file(path), _named(head)
    if {name: array.shape for name, array in tensors.items()} != {name: v.shape for name, v in variables.items()}:
        raise InputError("the shipped weights do not fit this backbone and head")
    for name, variable in variables.items():
        variable.set_value(jax.device_put(tensors[name]))


def _named(head: nnx.Module) -> dict[str, nnx.Variable]:
    return {".".join(map(str, path)): variable for path, variable in nnx.to_flat_state(nnx.state(head))}
