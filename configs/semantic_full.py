"""The semantic_full preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/semantic_full.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import semantic_full


def get_config() -> ConfigDict:
    return semantic_full.get_config()
