"""The choices on which published figures differ."""

from dataclasses import dataclass
from typing import Literal, get_args

ApRule = Literal["area", "11-point"]
VoidRule = Literal["ignored", "background"]

THRESHOLDS = (30, 50, 70, 75)  # the IoUs of mAP^r, in percent


@dataclass(frozen=True)
class Protocol:
    ap: ApRule = "area"  # the area under the precision envelope, or its mean at recalls 0, 0.1, ... 1
    void: VoidRule = "ignored"  # what the truth's void pixels count as
    miou_min_confidence: float = 0.5  # detections under this are left out of the class map
    miou_crf: bool = False  # a DenseCRF refines the class map, as in the thesis's table 5.1; it needs the images

    def __post_init__(self) -> None:
        for value, choices in ((self.ap, get_args(ApRule)), (self.void, get_args(VoidRule))):
            if value not in choices:
                raise ValueError(f"{value!r} is not one of {choices}")


DEFAULT_PROTOCOL = Protocol()
