"""What people run today, for the benchmark and the tests' reference outputs.

python -m scripts.peers VOC SPLIT   labels a split with cv2.grabCut, as a whole command
"""

import sys
from collections.abc import Callable

import cv2
import numpy as np

from wsis_jax.baselines.crf import CrfSettings
from wsis_jax.core.dataset import Sample
from wsis_jax.core.geometry import Box, Boxes, pixel_window, widen
from wsis_jax.core.images import Rgb
from wsis_jax.core.threads import thread_map
from wsis_jax.formats.read import read_dataset
from wsis_jax.labeling.table import SAM_WEIGHTS


def opencv_grabcut(image: Rgb, box: Box) -> np.ndarray:
    """Five iterations on the box and a 30% margin. The result is a mask of the whole image."""
    height, width = image.shape[:2]
    crop = pixel_window(widen(box, 0.3), width, height)
    inner, mask = pixel_window(box, width, height).relative_to(crop), np.zeros((height, width), bool)
    labels = np.zeros((crop.height, crop.width), np.uint8)
    if inner.area < crop.area:  # OpenCV refuses a box with no background around it
        rectangle = inner.x0, inner.y0, inner.width, inner.height
        cv2.grabCut(image[crop.slices].copy(), labels, rectangle, None, None, 5, cv2.GC_INIT_WITH_RECT)
    mask[crop.slices] = labels & 1
    return mask


def transformers_sam() -> Callable[[Rgb, Boxes], np.ndarray]:
    """SAM 2.1 tiny in PyTorch, called as its model card shows, with all of an image's boxes at once."""
    import torch
    from transformers import Sam2Model, Sam2Processor

    model, processor = Sam2Model.from_pretrained(SAM_WEIGHTS).eval(), Sam2Processor.from_pretrained(SAM_WEIGHTS)

    def label(image: Rgb, boxes: Boxes) -> np.ndarray:
        inputs = processor(images=image.copy(), input_boxes=[boxes.tolist()], return_tensors="pt")
        with torch.inference_mode():
            logits = model(**inputs, multimask_output=False).pred_masks
        return processor.post_process_masks(logits, inputs["original_sizes"])[0][:, 0].numpy()

    return label


def torchvision_mask_rcnn(detections: int) -> Callable[[Rgb], np.ndarray]:
    """R50-FPN at its default size. Its weights are random, which changes no shape once every score passes."""
    import torch
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    options = {"box_score_thresh": 0.0, "box_detections_per_img": detections, "num_classes": 21}
    model = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None, **options).eval()
    for module in model.modules():  # the statistics of fresh batch norms would let the activations overflow
        if isinstance(module, torch.nn.BatchNorm2d):
            torch.nn.init.constant_(module.weight, 0.5)

    def predict(image: Rgb) -> np.ndarray:
        with torch.inference_mode():
            return (model([torch.tensor(image).permute(2, 0, 1) / 255])[0]["masks"][:, 0] > 0.5).numpy()

    return predict


def pydensecrf_labels(image: Rgb, logits: np.ndarray, settings: CrfSettings) -> np.ndarray:
    from pydensecrf.densecrf import DenseCRF2D

    height, width, labels = logits.shape
    crf = DenseCRF2D(width, height, labels)
    crf.setUnaryEnergy(np.ascontiguousarray(-logits.reshape(-1, labels).T))
    crf.addPairwiseGaussian(settings.smooth_sigma, settings.smooth_weight)
    crf.addPairwiseBilateral(settings.place_sigma, settings.colour_sigma, image.copy(), settings.colour_weight)
    return np.asarray(crf.inference(settings.steps)).argmax(axis=0).reshape(height, width)


def _count_pixels(sample: Sample) -> int:
    image = sample.read_image()
    return sum(int(opencv_grabcut(image, box).sum()) for box in sample.instances.xyxy)


if __name__ == "__main__":
    print(sum(thread_map(_count_pixels, read_dataset(sys.argv[1], split=sys.argv[2]))), "foreground pixels")
