"""Reading videos as a stream of upright, timed frames."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import av
from av.container import InputContainer
from PIL import Image

from herd import limits, photos
from herd.errors import Refused

SUFFIXES = {".mp4", ".mov", ".mkv", ".avi", ".m4v", ".webm"}
MISSING_SECONDS = 0.6  # a file that ends so much sooner than it says is cut short
LONGEST_GAP = 60  # seconds between two frames; more is a jump of the camera's clock
STREAM_SCHEMES = ["rtsp", "rtsps", "rtmp", "http", "https", "tcp", "udp"]
SILENCE_SECONDS = 10  # after which a stream counts as lost
_FORMATS = {"mov": "mp4", "matroska": "mkv", "avi": "avi"}
# Playlists are a format too, and would have FFmpeg open whatever they name.
_ONLY_FILES = {"format_whitelist": ",".join(_FORMATS), "protocol_whitelist": "file"}


class NotAVideo(Refused):
    pass


@dataclass(frozen=True)
class VideoFacts(photos.PhotoFacts):
    duration: float


@dataclass
class Frame:
    """Decoded, but turned into pixels only when they are asked for, which costs more than decoding."""

    time: float  # seconds since the first frame
    raw: av.VideoFrame
    stretch: float = 1  # the width of a pixel over its height

    @cached_property
    def size(self) -> tuple[int, int]:
        size = round(self.raw.width * self.stretch), self.raw.height
        return size[::-1] if self._turns % 2 else size

    def fitted(self, long_side: int) -> list[int]:
        scale = min(1, long_side / max(self.size))
        return [max(2, round(side * scale / 2) * 2) for side in self.size]  # encoders want even sides

    def image(self, long_side: int = limits.VIDEO_SIDE) -> Image.Image:
        size = self.fitted(long_side)
        width, height = size[::-1] if self._turns % 2 else size
        pixels = self.raw.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
        image = Image.fromarray(pixels)
        return image.rotate(90 * self._turns, expand=True) if self._turns else image

    @property
    def _turns(self) -> int:
        return round(self.raw.rotation / 90) % 4


def describe(file: IO[bytes], zone: tzinfo) -> VideoFacts:
    with _opened(file) as container:
        if (first := next(decoded(container), None)) is None:
            raise Refused("The video is damaged or was not copied completely.")
        if (duration := _stated_duration(container)) > limits.VIDEO_HOURS * 3600:
            raise Refused(f"The video is longer than {limits.VIDEO_HOURS} hours.")
        tags = {name.lower(): value for name, value in container.metadata.items()}
        format = _FORMATS[container.format.name.partition(",")[0]]
        return VideoFacts(format, *first.size, _began_at(tags, zone), duration)


def frames(path: Path) -> Iterator[Frame]:
    with path.open("rb") as file, _opened(file) as container:
        yield from decoded(container)


def stream(address: str) -> Iterator[Frame]:
    """Only for an address that the operator gave. Errors don't repeat it, because it may hold a password."""
    options = {"protocol_whitelist": ",".join([*STREAM_SCHEMES, "rtp", "tls", "crypto"]), "rtsp_transport": "tcp"}
    try:
        container = av.open(address, options=options | {"analyzeduration": "1000000"}, timeout=SILENCE_SECONDS)
    except av.FFmpegError as error:
        raise Refused(f"The stream can't be reached: {error.strerror}.") from None
    with container:
        if not _has_picture(container):
            raise Refused("The stream has no picture.")
        yield from decoded(container)


def image_at(path: Path, time: float, long_side: int = limits.VIDEO_SIDE) -> Image.Image:
    """Of the first frame from `time` on, or else of the last."""
    with path.open("rb") as file, _opened(file) as container:
        last = first = next(decoded(container), None)
        if first is None or last is None:
            raise Refused("The video is damaged.")
        if time > 0:
            origin = first.raw.time or 0
            with suppress(av.FFmpegError):  # without an index it is read from here on
                container.seek(round((origin + time) * av.time_base))
            for last in decoded(container, origin):
                if last.time >= time - 0.002:
                    break
        return last.image(long_side)


def is_whole(path: Path) -> bool:
    """Whether it says how long it is, and holds that much. A camera fills that in last."""
    with suppress(Refused, av.FFmpegError), path.open("rb") as file, _opened(file) as container:
        stream = container.streams.video[0]
        stamps = [packet.dts for packet in container.demux(stream) if packet.dts is not None]
        held = float((max(stamps) - min(stamps)) * stream.time_base) if stamps and stream.time_base else 0
        return not is_cut_short(held, len(stamps), _stated_duration(container))
    return False


def is_cut_short(last_time: float, frame_count: int, stated: float) -> bool:
    return not stated or last_time + last_time / max(1, frame_count - 1) < 0.99 * stated - MISSING_SECONDS


def decoded(container: InputContainer, origin: float | None = None) -> Iterator[Frame]:
    """Passes over damaged frames, and ends where the file does. Time never runs backward."""
    stream = container.streams.video[0]
    if not stream.codec_context.is_open:
        stream.cctx.thread_type = "AUTO"
    usual_step, stretch = 1 / float(stream.guessed_rate or 25), float(stream.sample_aspect_ratio or 1)
    time, longest_gap = None, max(LONGEST_GAP, _stated_duration(container))  # a camera may record only on motion
    for raw in _raw_frames(container):
        if max(raw.width, raw.height) * max(stretch, 1) > limits.VIDEO_SIDE:
            raise Refused(f"The video is more than {limits.VIDEO_SIDE:,} pixels wide or high.")
        # AVI keeps no times, and what FFmpeg makes up for it is out of order where frames are.
        stamp = raw.time if raw.pts is not None and container.format.name != "avi" else None
        if stamp is None:
            stamp = float((raw.dts or 0) * stream.time_base) if stream.time_base else 0
        origin = stamp if origin is None else origin
        if time is not None and not time < stamp - origin <= time + longest_gap:
            origin = stamp - time - usual_step
        time = stamp - origin
        yield Frame(round(time, 3), raw, stretch)


def clock(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


@contextmanager
def _opened(file: IO[bytes]) -> Iterator[InputContainer]:
    try:
        container: Any = av.open(file, "r", container_options=_ONLY_FILES)
    except (av.FFmpegError, OSError) as error:
        raise NotAVideo("This video can't be read. Use MP4, MOV, MKV or AVI, and copy it completely.") from error
    with container:
        if not _has_picture(container):
            raise Refused("The file holds no picture that can be decoded.")
        yield container


def _has_picture(container: InputContainer) -> bool:
    return any(stream.codec_context for stream in container.streams.video[:1])


def _raw_frames(container: InputContainer) -> Iterator[av.VideoFrame]:
    stream = container.streams.video[0]
    try:
        for packet in container.demux(stream):
            with suppress(av.FFmpegError):
                yield from stream.decode(packet)
    except av.FFmpegError:
        with suppress(av.FFmpegError):
            yield from stream.decode(None)  # the frames that the decoder still holds


def _stated_duration(container: InputContainer) -> float:
    """That of the picture, where it is given: the sound may run longer."""
    stream = container.streams.video[0]
    if container.format.name == "avi" and stream.frames and stream.time_base:
        return float(stream.frames * stream.time_base)
    if stream.duration and stream.time_base:
        return max(0, float(stream.duration * stream.time_base))
    with suppress(KeyError, ValueError):
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
        return max(0, 3600 * hours + 60 * minutes + seconds)
    return max(0, (container.duration or 0) / av.time_base)


def _began_at(tags: dict[str, str], zone: tzinfo) -> datetime | None:
    """An iPhone's own tag survives trimming and sharing, which reset the general one."""
    for name in ("com.apple.quicktime.creationdate", "creation_time", "date"):
        with suppress(ValueError):
            stated = datetime.fromisoformat(tags.get(name, ""))
            if taken := photos.parse_camera_time(tags[name], "", stated.tzinfo or zone):
                return taken
    return None
