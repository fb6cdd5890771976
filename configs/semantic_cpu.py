"""The semantic_cpu preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/semantic_cpu.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import semantic_cpu


def get_config() -> ConfigDict:
    return semantic_cpu.get_config()
