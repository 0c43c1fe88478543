"""SAM 2 (Ravi et al. 2024), which outlines what a box in a picture holds."""

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from vg3d_core.errors import ModelError
from vg3d_core.naming.siglip import fastest_dtype

DEFAULT_MASK_MODEL = "facebook/sam2.1-hiera-tiny"
_SIDE = 1024
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_BOXES_AT_ONCE = 4


class Sam:
    def __init__(self, device: torch.device, source: str = DEFAULT_MASK_MODEL) -> None:
        """`source` is a folder or a name on the hub. The network is touched only if the model is not on disk."""
        from huggingface_hub import try_to_load_from_cache
        from transformers import Sam2Config, Sam2Model

        try:
            offline = Path(source).is_dir() or isinstance(try_to_load_from_cache(source, "model.safetensors"), str)
            # The checkpoint is the video model's, of which this is the part for single pictures.
            config = Sam2Config.from_dict(Sam2Config.get_config_dict(source, local_files_only=offline)[0])
            self._model = Sam2Model.from_pretrained(source, config=config, local_files_only=offline).to(device)
        except Exception as error:  # no such folder, no network, no such model: the libraries raise many kinds
            raise ModelError(
                f"Cannot load the mask model {source}: {error}\nIt downloads once (160 MB). For an offline robot, run "
                f"`hf download {DEFAULT_MASK_MODEL} --local-dir DIR` elsewhere and give DIR as the mask model."
            ) from error

    @torch.inference_mode()
    def outline(self, image: np.ndarray, boxes: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each box, which of `places` (P, 2) its mask holds (B, P), and the IoU (B,) that SAM expects of it.

        `image` is (H, W, 3) uint8; `boxes` (B, 4) are left, top, right and bottom. All x and y run from 0 to 1.
        """
        device = self._model.device
        pixels = torch.tensor((image / 255 - _MEAN) / _DEVIATION, dtype=torch.float32, device=device)
        pixels = functional.interpolate(pixels.permute(2, 0, 1)[None], (_SIDE, _SIDE), mode="bilinear", antialias=True)
        prompts = torch.tensor(boxes * _SIDE, dtype=torch.float32, device=device)
        grid = torch.tensor(places * 2 - 1, dtype=torch.float32, device=device)[None, None]
        with torch.autocast(device.type, torch.bfloat16, enabled=fastest_dtype(device) == torch.bfloat16):
            embeddings = [level.float() for level in self._model.get_image_embeddings(pixels)]
        masks, ious = [], []
        for batch in prompts.split(_BOXES_AT_ONCE):
            result = self._model(image_embeddings=embeddings, input_boxes=batch[None], multimask_output=False)
            logits = functional.grid_sample(
                result.pred_masks[:, :, 0], grid, padding_mode="border", align_corners=False
            )
            masks.append(logits[0, :, 0] > 0)
            ious.append(result.iou_scores[0, :, 0])
        return torch.cat(masks).cpu().numpy(), torch.cat(ious).cpu().numpy()
