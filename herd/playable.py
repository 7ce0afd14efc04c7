"""Writes the copy of a video that browsers play."""

from fractions import Fraction
from pathlib import Path
from typing import Any

import av

from herd.videos import Frame

COPY_PIXELS = 854
COPY_RATE = 15  # frames a second, at most
_MILLISECOND = Fraction(1, 1000)


class Copy:
    """H.264 in MP4, without sound or the original's GPS position."""

    def __init__(self, path: Path, is_live: bool = False) -> None:
        """A live one can be read while it is written, and after a crash."""
        path.parent.mkdir(parents=True, exist_ok=True)
        flags = "frag_keyframe+empty_moov+default_base_moof" if is_live else "faststart"
        self._container = av.open(str(path), "w", "mp4", container_options={"movflags": flags, "flush_packets": "1"})
        self._stream: Any = None
        self._due = 0.0

    def add(self, frame: Frame, time: float) -> None:
        if time < self._due:
            return
        self._due = time + 0.99 / COPY_RATE
        picture = frame.raw
        if frame.size != (picture.width, picture.height) or picture.rotation:
            picture = av.VideoFrame.from_image(frame.image(COPY_PIXELS))
        if self._stream is None:
            options = {"preset": "ultrafast", "crf": "29", "g": "24", "threads": "1"}
            self._stream = self._container.add_stream("libx264", COPY_RATE, options, time_base=_MILLISECOND)
            self._stream.cctx.width, self._stream.cctx.height = frame.fitted(COPY_PIXELS)
        small = picture.reformat(
            self._stream.cctx.width, self._stream.cctx.height, "yuv420p", interpolation="FAST_BILINEAR"
        )
        small.pts, small.time_base, small.pict_type = round(time * 1000), _MILLISECOND, 0
        self._container.mux(self._stream.encode(small))

    def close(self) -> None:
        if self._stream is not None:
            self._container.mux(self._stream.encode())
        self._container.close()
