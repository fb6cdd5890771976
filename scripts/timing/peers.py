"""What people run today, for the benchmark and the tests' reference outputs."""

from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

from wsis_jax.core.geometry import Box, Boxes, pixel_window, widen
from wsis_jax.core.images import Rgb
from wsis_jax.core.instances import Instances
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


def torch_device() -> str:
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def mixed_precision() -> Any:
    """bfloat16 on a GPU, as ours is."""
    import torch

    return torch.autocast("cuda", torch.bfloat16, enabled=torch_device() == "cuda")


def transformers_sam() -> Callable[[Rgb, Boxes], np.ndarray]:
    """SAM 2.1 tiny in PyTorch, called as its model card shows, with all of an image's boxes at once."""
    import torch
    from transformers import Sam2Model, Sam2Processor

    model = Sam2Model.from_pretrained(SAM_WEIGHTS).eval().to(torch_device())
    processor = Sam2Processor.from_pretrained(SAM_WEIGHTS)

    def label(image: Rgb, boxes: Boxes) -> np.ndarray:
        inputs = processor(images=image.copy(), input_boxes=[boxes.tolist()], return_tensors="pt").to(model.device)
        with torch.inference_mode(), mixed_precision():
            logits = model(**inputs, multimask_output=False).pred_masks.float()
        return processor.post_process_masks(logits, inputs["original_sizes"])[0][:, 0].cpu().numpy()

    return label


def torchvision_mask_rcnn(detections: int) -> Callable[[Sequence[Rgb]], list[np.ndarray]]:
    import torch

    model = _mask_rcnn(box_score_thresh=0.0, box_detections_per_img=detections).eval()

    def predict(images: Sequence[Rgb]) -> list[np.ndarray]:
        with torch.inference_mode(), mixed_precision():
            return [(found["masks"][:, 0] > 0.5).cpu().numpy() for found in model(list(map(as_tensor, images)))]

    return predict


def torchvision_mask_rcnn_update(image: Rgb, objects: Instances, batch: int) -> Callable[[], Any]:
    import torch

    model = _mask_rcnn().train()
    optimizer = torch.optim.SGD(model.parameters(), 1e-6, 0.9)
    target = {
        "boxes": torch.tensor(objects.xyxy, dtype=torch.float32),
        "labels": torch.tensor(objects.class_id % 20 + 1),
        "masks": torch.from_numpy(objects.dense_masks(*image.shape[:2]).view(np.uint8)),
    }

    def update() -> float:
        optimizer.zero_grad()
        targets = [{name: value.to(torch_device()) for name, value in target.items()} for _ in range(batch)]
        with mixed_precision():
            loss = torch.stack(list(model([as_tensor(image) for _ in range(batch)], targets).values())).sum()
        loss.backward()
        optimizer.step()
        return loss.item()  # which waits for a GPU

    return update


def as_tensor(image: Rgb) -> Any:
    import torch

    return torch.tensor(image).to(torch_device()).permute(2, 0, 1) / 255


def _mask_rcnn(**options: float) -> Any:
    """R50-FPN at its default size. Its weights are random, which changes no shape once every score passes."""
    import torch
    from torchvision.models.detection import maskrcnn_resnet50_fpn

    model = maskrcnn_resnet50_fpn(weights=None, weights_backbone=None, num_classes=21, **options)
    for module in model.modules():  # the statistics of fresh batch norms would let the activations overflow
        if isinstance(module, torch.nn.BatchNorm2d):
            torch.nn.init.constant_(module.weight, 0.5)
    return model.to(torch_device())


def pydensecrf_labels(image: Rgb, logits: np.ndarray, settings: Any) -> np.ndarray:
    from pydensecrf.densecrf import DenseCRF2D

    height, width, labels = logits.shape
    crf = DenseCRF2D(width, height, labels)
    crf.setUnaryEnergy(np.ascontiguousarray(-logits.reshape(-1, labels).T))
    crf.addPairwiseGaussian(settings.smooth_sigma, settings.smooth_weight)
    crf.addPairwiseBilateral(settings.place_sigma, settings.colour_sigma, image.copy(), settings.colour_weight)
    return np.asarray(crf.inference(settings.steps)).argmax(axis=0).reshape(height, width)
