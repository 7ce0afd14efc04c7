"""The one place that imports Ultralytics. It gets no network, installs nothing, and unpickles only known types."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import cv2
import torch
from PIL import Image

HOME = Path(tempfile.mkdtemp(prefix="herdid-yolo-"))
atexit.register(shutil.rmtree, HOME, ignore_errors=True)
os.environ.pop("ULTRALYTICS_API_KEY", None)
os.environ.update(
    YOLO_OFFLINE="1",
    YOLO_AUTOINSTALL="false",
    YOLO_VERBOSE="false",
    YOLO_CONFIG_DIR=str(HOME),
    ULTRALYTICS_SAFE_LOAD="1",
)
_open_image, _opencv_threads, _torch_threads = Image.open, cv2.getNumThreads(), torch.get_num_threads()

from ultralytics.engine.results import Boxes  # noqa: E402
from ultralytics.models.yolo.detect import DetectionTrainer  # noqa: E402
from ultralytics.models.yolo.segment import SegmentationTrainer  # noqa: E402
from ultralytics.nn.tasks import DetectionModel, SegmentationModel, torch_safe_load  # noqa: E402
from ultralytics.trackers.bot_sort import BOTSORT  # noqa: E402
from ultralytics.utils import SETTINGS, USER_CONFIG_DIR  # noqa: E402
from ultralytics.utils.nms import non_max_suppression  # noqa: E402
from ultralytics.utils.ops import process_mask  # noqa: E402

Image.open = _open_image  # its replacement tries to install a package when a file is not an image
cv2.setNumThreads(_opencv_threads)
torch.set_num_threads(_torch_threads)
SETTINGS.update(
    dict.fromkeys(["sync", "clearml", "comet", "dvc", "mlflow", "raytune", "tensorboard", "wandb"], False)
    | dict.fromkeys(["runs_dir", "weights_dir", "datasets_dir"], str(HOME))
)
(USER_CONFIG_DIR / "Arial.ttf").touch()  # else it is downloaded, for plots that we don't draw

__all__ = [
    "BOTSORT",
    "Boxes",
    "DetectionModel",
    "DetectionTrainer",
    "SegmentationModel",
    "SegmentationTrainer",
    "non_max_suppression",
    "process_mask",
    "torch_safe_load",
]
