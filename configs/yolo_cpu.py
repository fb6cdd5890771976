"""The yolo_cpu preset, from wsis_jax/configs/presets. Copy this file to change its fields.

python -m wsis_jax.main --config configs/yolo_cpu.py
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import yolo_cpu


def get_config() -> ConfigDict:
    return yolo_cpu.get_config()
