"""The mask head's weights as one safetensors file, which is how the package ships them."""

from pathlib import Path

import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from flax import nnx

from wsis_jax.core.errors import InputError
from wsis_jax.core.files import write_atomically
from wsis_jax.models.labeler.network import MaskHead

SHIPPED = Path(__file__).with_name("dino.safetensors")


def save_head(head: MaskHead, path: Path) -> None:
    write_atomically(path, safetensors.numpy.save({name: np.asarray(v[...]) for name, v in _named(head).items()}))


def load_shipped(head: MaskHead) -> None:
    tensors, variables = safetensors.numpy.load_file(SHIPPED), _named(head)
    if {name: array.shape for name, array in tensors.items()} != {name: v.shape for name, v in variables.items()}:
        raise InputError("the shipped weights do not fit this backbone and head; add --config.labeler.start_from=")
    for name, variable in variables.items():
        variable.set_value(jnp.asarray(tensors[name]))


def _named(head: MaskHead) -> dict[str, nnx.Variable]:
    return {".".join(map(str, path)): variable for path, variable in nnx.to_flat_state(nnx.state(head))}
