"""Box^i: DeepLab on the middle of each box, with the rest of the box ignored.

    wsis train --config semantic_inner

docs/papers.md has this variant on a CPU.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.deeplab import as_variant
from wsis_jax.configs.presets import semantic


def get_config() -> ConfigDict:
    return as_variant(semantic.get_config(), "Box^i")
