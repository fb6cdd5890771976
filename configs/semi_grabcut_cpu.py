"""The semi_grabcut_cpu preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/semi_grabcut_cpu.py --data DATA
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import semi_grabcut_cpu


def get_config() -> ConfigDict:
    return semi_grabcut_cpu.get_config()
