"""Semi-supervised DeepLab: true masks on 14% of the images, and M∩G+ on the rest. It is not box-only.

    wsis train --config semantic_semi

docs/papers.md has this variant on a CPU.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.deeplab import as_variant
from wsis_jax.configs.presets import semantic


def get_config() -> ConfigDict:
    return as_variant(semantic.get_config(), "M∩G+, semi")
