"""The same cascade and GrabCut masks for a laptop: a frozen DINOv2-S, whose features are computed once.

    wsis train --config weak_grabcut_cpu --data DATA

docs/results.md has its time and score.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.cascade import cascade_config


def get_config() -> ConfigDict:
    config = cascade_config()
    config.data.default = "pascal"
    config.backbone.layers = (8, 12)
    config.view.update(short_side=336, long_side=448, canvases=((448, 336), (336, 448)))
    cascade = config.cascade
    cascade.update(neck_widths=(256, 64), neck_dilations=(1,), feature_dropout=0.1, warp_size=14, pathway_width=256)
    cascade.rpn.update(width=96, anchor_scales=(), anchor_ratios=(), border_anchors=True, positive_iou=0.6)
    cascade.rpn.update(samples=128, box_weight=3.0, proposals=(600, 64), min_side=4.0)
    cascade.rois.update(samples=32, foreground_share=0.4)
    cascade.mask.update(width=128, first_std=0.005, dot_product=True)
    config.test.update(proposals=(1000, 100), box_score_weight=0.5, voters=16)
    config.optimizer.update(name="adamw", learning_rate=0.001, weight_decay=0.05, schedule="cosine", warmup_steps=100)
    config.optimizer.clip_norm = 10.0
    config.train.update(epochs=3.0, min_steps=600)
    return config
