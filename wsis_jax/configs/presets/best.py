"""The model to train on an accelerator: best_cpu's design on a fine-tuned DINOv2-B, larger, with scale jitter.

    wsis train --config best --data DATA

It is box-only. Its schedule has not been run; see docs/results.md.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.presets import best_cpu


def get_config() -> ConfigDict:
    config = best_cpu.get_config()
    config.cpu_preset = "best_cpu"
    config.backbone.update(weights="facebook/dinov2-base", frozen=False, frozen_layers=4)
    config.view.update(canvases=((784, 588), (588, 784)), zoom=(0.6, 1.6))
    cascade = config.cascade
    cascade.update(neck_widths=(512, 192), feature_dropout=0.0, pathway_width=1024)
    cascade.rpn.update(width=192, samples=256, proposals=(2000, 256))
    cascade.rois.samples = 96
    cascade.mask.update(width=256, stored_size=112)
    cascade.outline.update(width=128, fine_width=24, dilations=(1, 2, 4, 1), size=112, samples=16)
    config.test.update(proposals=(2000, 300), mask_size=112)
    config.optimizer.update(learning_rate=0.0004, rate_factors=(("backbone", 0.05),), warmup_steps=200)
    config.train.update(epochs=12.0, min_steps=1500, batch_size=16, pass_size=4, checkpoint_minutes=20.0)
    return config
