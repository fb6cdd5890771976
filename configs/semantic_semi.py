"""The semantic_semi preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/semantic_semi.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import semantic_semi


def get_config() -> ConfigDict:
    return semantic_semi.get_config()
