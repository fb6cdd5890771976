"""The fields of the cascade, with the values of the thesis and of MNC's Caffe code. See docs/departures.md."""

from ml_collections import ConfigDict

from wsis_jax.configs.base import base_config, whole_image_view


def cascade_config() -> ConfigDict:
    config = base_config()
    config.task = "cascade"
    config.view = whole_image_view()
    config.cascade = ConfigDict(
        {
            "stages": 5,  # or 3
            "max_objects": 0,  # in an example; 0 fits it to the data
            "feature_dropout": 0.0,  # the share of the backbone's channels that each example loses
            "neck_widths": (),  # pointwise layers between the backbone and the cascade
            "neck_dilations": (),  # of the residual 3 x 3 convolutions after them
            "warp_size": 28,
            "class_input": 7,  # the side that RoIs are pooled to for stages 3 and 5
            "pathway_width": 0,  # of the masked and the plain pathway; 0 starts both from VGG-16's fc6 and fc7
            "box_gradient": 1 / 512,  # the limit on what passes back through the warp to a box's deltas
            "rpn": {
                "width": 512,
                "anchor_scales": (128.0, 256.0, 512.0),  # none fits them to the data
                "anchor_ratios": (0.5, 1.0, 2.0),  # height over width; none fits them to the data
                "border_anchors": False,  # whether those that reach past the image train
                "positive_iou": 0.7,
                "negative_iou": 0.3,
                "samples": 256,
                "positive_share": 0.5,
                "sigma": 3.0,
                "box_weight": 1.0,
                "proposals": (12000, 300),  # before and after suppression
                "nms_iou": 0.7,
                "min_side": 16.0,
            },
            "rois": {
                "samples": 64,
                "foreground_iou": 0.5,
                "foreground_share": 0.3,
                "near_iou": 0.1,
                "far_share": 0.15,  # of the background RoIs, those that overlap every object by under `near_iou`
                "delta_scales": (0.1, 0.1, 0.2, 0.2),
            },
            "mask": {
                "size": 28,
                "input_size": 14,
                "width": 256,
                "first_std": 0.001,
                "dot_product": False,  # add each cell's features times a filter that the head predicts
                "weight": 2.0,
                "instance_iou": 0.5,  # what a predicted mask must reach for its RoI to keep its class
                "stored_size": 56,  # of the targets in a batch
            },
            "outline": {
                "width": 0,  # of a last, finer mask head; 0 for none
                "fine_width": 12,
                "dilations": (1, 2),
                "size": 56,
                "margin": 0.12,  # how far its masks may reach past a box, as a share of the sides
                "samples": 6,  # the RoIs that train it
                "weight": 2.0,
            },
        }
    )
    config.test = ConfigDict(
        {
            "proposals": (6000, 300),
            "box_score_weight": 0.0,  # the box classifier's share in a score, beside the mask classifier's
            "moved_boxes": False,  # a candidate's box is the one that its stage predicts, not the one that it was given
            "nms_iou": 0.3,
            "detections": 100,
            "voting_iou": 0.5,
            "voters": 32,
            "outline": True,  # use that head, if there is one
            "quality_weight": 1.0,  # the power of its estimated IoU in a score
            "mask_size": 56,
            "mask_threshold": 0.4,
        }
    )
    return config
