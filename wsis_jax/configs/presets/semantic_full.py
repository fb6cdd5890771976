"""DeepLab on the dataset's true masks. It is not box-only; it is the upper bound.

    wsis train --config semantic_full

docs/papers.md has this variant on a CPU.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.deeplab import as_variant
from wsis_jax.configs.presets import semantic


def get_config() -> ConfigDict:
    return as_variant(semantic.get_config(), "Full")
