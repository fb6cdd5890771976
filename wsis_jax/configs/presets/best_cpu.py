"""The model to train on a laptop: the cascade with an outline head, on a frozen DINOv2-S and dino's masks.

    wsis train --config best_cpu --data DATA

It is box-only. docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import weak_grabcut_cpu


def get_config() -> ConfigDict:
    config = weak_grabcut_cpu.get_config()
    config.data.method = "dino"
    config.view.stretch = True
    config.cascade.outline.width = 64
    config.test.update(proposals=(1000, 200), moved_boxes=True, nms_iou=0.35, voting_iou=0.7)
    config.test.update(quality_weight=0.3, mask_threshold=0.45)
    config.train.update(epochs=4.0, min_steps=500)
    return config
