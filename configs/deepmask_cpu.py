"""The deepmask_cpu preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/deepmask_cpu.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import deepmask_cpu


def get_config() -> ConfigDict:
    return deepmask_cpu.get_config()
