"""The semantic_inner preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/semantic_inner.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import semantic_inner


def get_config() -> ConfigDict:
    return semantic_inner.get_config()
