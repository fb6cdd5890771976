"""YOLO's published network: 24 convolutions and a 7 x 7 grid at 448 px, for an accelerator.

    wsis train --config yolo

It starts from random weights, where the published one was pretrained on ImageNet. See docs/departures.md.
"""

from ml_collections import ConfigDict

from wsis_jax.configs.base import base_config, whole_image_view


def get_config() -> ConfigDict:
    config = base_config()
    config.update(task="yolo", cpu_preset="yolo_cpu")
    config.data.update(default="pascal", method="box")
    config.backbone.update(name="darknet", weights="", frozen=False)
    config.view = whole_image_view()
    config.view.update(canvases=((448, 448),), stretch=True, zoom=(0.8, 1.25))
    config.yolo = ConfigDict(
        {
            "max_objects": 0,  # in an example; 0 fits it to the data
            "boxes": 2,  # that a cell predicts
            "width": 1024,  # of the head's convolutions
            "hidden": 4096,  # the width of the fully connected layer; 0 for a head of convolutions alone
            "dilations": (),  # of that other head's convolutions
            "dropout": 0.5,
            "shift": 0.2,  # the most that an example is moved, as a share of its sides
            "box_weight": 5.0,
            "no_object_weight": 0.5,
        }
    )
    # With `pool`, a survivor of suppression takes the summed score and the mean box of those that it suppressed.
    config.test = ConfigDict({"min_score": 0.01, "nms_iou": 0.45, "detections": 100, "pool": False})
    config.optimizer.update(learning_rate=0.001, decay_at=(0.56, 0.78), warmup_steps=500, clip_norm=30.0)
    config.train.update(epochs=70.0, batch_size=64, pass_size=16, checkpoint_minutes=20.0)
    return config
