"""The semantic_rectangles preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/semantic_rectangles.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import semantic_rectangles


def get_config() -> ConfigDict:
    return semantic_rectangles.get_config()
