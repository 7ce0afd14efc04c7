"""The papers' pipeline with stock libraries, in one process on all cores. Prints its seconds per photo of a folder.

Weights don't change its speed, so they are random.
"""

import sys
import time
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

from recognition.vision import confined  # noqa: F401 - keeps Ultralytics off the network


def main(folder):
    from ultralytics import YOLO

    threads, detector = torch.get_num_threads(), YOLO("yolov8n.yaml")
    encoder = timm.create_model("vit_base_patch16_224", num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(encoder))
    gallery = np.random.default_rng(0).normal(size=(94, 768)).astype(np.float32)

    def identify(path):
        photo = Image.open(path).convert("RGB")
        detector.predict(photo, imgsz=640, verbose=False)
        crop = photo.crop((photo.width // 4, photo.height // 4, 3 * photo.width // 4, 3 * photo.height // 4))
        with torch.inference_mode():
            vector = encoder(prepare(crop)[None])[0].numpy()
        return (gallery @ vector / np.linalg.norm(gallery, axis=1)).argmax()

    paths = sorted(folder.iterdir())[:40]
    identify(paths[0])
    torch.set_num_threads(threads)  # Ultralytics leaves a core unused
    identify(paths[1])
    began = time.monotonic()
    for path in paths:
        identify(path)
    print((time.monotonic() - began) / len(paths))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
