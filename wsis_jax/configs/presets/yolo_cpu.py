"""YOLO's grid and loss for a laptop, on a frozen DINOv2-S whose features are computed once.

    wsis train --config yolo_cpu --data DATA

docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import yolo


def get_config() -> ConfigDict:
    config = yolo.get_config()
    config.cpu_preset = ""
    config.backbone.update(name="dinov2", weights="facebook/dinov2-small", layers=(8, 12))
    config.backbone.update(frozen=True, mirror_features=True)
    config.view.update(canvases=((448, 336), (336, 448)), zoom=(1.0, 1.0))
    config.yolo.update(width=160, hidden=0, dilations=(1, 2, 4, 1), dropout=0.1, shift=0.1)
    config.test.pool = True
    config.optimizer.update(name="adamw", learning_rate=0.001, weight_decay=0.05, schedule="cosine", warmup_steps=100)
    config.train.update(epochs=8.0, min_steps=1500, batch_size=8, pass_size=0, checkpoint_minutes=5.0)
    return config
