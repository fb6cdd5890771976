"""The fields that every preset has. A Task's own fields are in its own section."""

from ml_collections import ConfigDict


def base_config() -> ConfigDict:
    return ConfigDict(
        {
            "task": "",
            "seed": 0,
            "precision": "auto",  # of matmuls: "float32", "bfloat16", or whichever is faster on the device
            "cpu_preset": "",  # the preset to suggest if this one would take days
            "data": {
                "default": "",  # what to train on without --data: "pascal", "pascal-augmented" or "scenes"
                "held_aside": 0.1,  # the share of the images that validates a dataset with no validation split
                "method": "grabcut",  # the labeller; "given" trains on the dataset's own masks
                "weights": "",  # these four are options of the labeller, as in wsis label
                "crf": False,
                "voters": (),
                "agree": 0,
                "keep_masks": False,  # use the masks that the dataset has, and label only its other boxes
                "mask_share": 1.0,  # with keep_masks, the largest share of the images whose masks are used
                "mask_classes": (),  # and the classes whose masks are; none means all
            },
            "rounds": {
                "count": 1,  # each later round relabels the boxes with the network, and trains it further
                "enforce_boxes": True,  # nothing outside a box is its object
                "touch_sides": True,  # a mask grows until it nearly reaches its box's sides; not for class maps
                "least_fill": 0.15,  # a mask with less of its box's area is reset to the first round's
                "crf": False,
            },
            "backbone": {
                "name": "dinov2",
                "weights": "facebook/dinov2-small",  # a Hugging Face name or a folder; "" if not pretrained
                "frozen": True,  # as a whole, so that its features are computed once and cached
                "mirror_features": False,  # a flipped view takes the image's own features, mirrored: half the cost
                "frozen_layers": 0,  # otherwise, how many of its first layers do not train
                "layers": (),  # the DINOv2 blocks to read, counted from 1; none means the last
            },
            "optimizer": {
                "name": "sgd",  # or "adamw"
                "learning_rate": 0.001,
                "rate_factors": (),  # pairs such as ("backbone", 0.1), for the weights whose names start so
                "momentum": 0.9,
                "weight_decay": 0.0005,  # on kernels only
                "schedule": "piecewise",  # or "cosine"
                "decay_at": (0.8,),  # the shares of the schedule at which "piecewise" multiplies the rate by
                "decay_factor": 0.1,
                "warmup_steps": 0,
                "clip_norm": 0.0,  # of the whole gradient; 0 for none
            },
            "train": {
                "steps": 0,  # updates; 0 leaves it to `epochs` and `min_steps`
                "epochs": 1.0,
                "min_steps": 1,
                "batch_size": 8,  # examples in an update, on all devices together
                "pass_size": 0,  # the most that an accelerator takes at once; a CPU then takes one. 0 for no limit
                "teacher_decay": 0.0,  # of the head's moving average, which is then what predicts; 0 for none
                "pipeline": "tf.data",  # or "threads", which gives the same batches without TensorFlow
                "log_every": 20,
                "checkpoint_every": 1000,
                "checkpoint_minutes": 5.0,  # whichever comes first
                "keep_checkpoints": 2,
            },
        }
    )


def whole_image_view() -> ConfigDict:
    """How a network that sees whole images is shown them."""
    return ConfigDict(
        {
            "canvases": ((800, 608), (608, 800), (1008, 608), (608, 1008)),  # width and height; each compiles once
            "stretch": False,  # to fill the canvas of the nearest shape; otherwise the next two decide the size
            "short_side": 600,
            "long_side": 1000,
            "flip": True,
            "zoom": (1.0, 1.0),  # the range of the scale jitter, for a backbone that is not frozen
        }
    )
