import subprocess
import sys

import pytest

from tests.farm import muzzle_lane, side_by_side, video_of, yolo_dataset, zipped


def test_a_full_run_with_weights_in_place_reaches_for_no_other_machine(farm, tmp_path):
    if subprocess.run(["unshare", "--net", "true"], capture_output=True).returncode:
        pytest.skip("a network namespace can't be made here")
    farm.identify(side_by_side(1), cropped=False)  # puts the weights in place
    (tmp_path / "herd" / "017").mkdir(parents=True)
    (tmp_path / "herd" / "017" / "a.jpg").write_bytes(side_by_side(1))
    (tmp_path / "lane.mp4").write_bytes(video_of(muzzle_lane([1])))
    (tmp_path / "boxes.zip").write_bytes(zipped(yolo_dataset(range(5))).read())
    command = ["unshare", "--net", sys.executable, "-m", "tests.offline_run", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.stdout.split() == ["017", "0", "1"], done.stderr
