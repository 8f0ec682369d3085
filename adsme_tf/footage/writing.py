"""Saving frames as H.264."""

import heapq
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import count
from pathlib import Path
from typing import Any

import av
import numpy as np

from adsme_tf.files import replacing
from adsme_tf.footage.display import usual_matrix
from adsme_tf.footage.sound import RATE

_TICK = Fraction(1, 360_000)  # seconds; every usual frame interval is a whole number of these
_MATRIX_TAGS = {"ITU709": 1, "ITU601": 6}  # as H.264 numbers them
_BT709, _LIMITED_RANGE = 1, 1


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    fps: float,
    quality: int = 18,
    times: Iterable[float] | None = None,
    sound: Iterable[av.AudioFrame] | None = None,
) -> None:
    """Save BGR frames, at a steady rate or at `times` seconds. `quality` is the CRF: lower is better."""
    with replacing(path) as draft, av.open(draft, "w") as container:
        # Without cpu-independent, x264 writes other bytes each time on some processors.
        options = {"crf": str(quality), "preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1"}
        video = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        assert isinstance(video, av.VideoStream)
        video.codec_context.time_base = video.time_base = _TICK
        audio: Any = None if sound is None else container.add_stream("aac", RATE, layout="stereo")
        pictures = _pictures(video, frames, (n / fps for n in count()) if times is None else times)
        parts: Iterable[Any] = heapq.merge(pictures, sound or (), key=lambda part: part.time)
        for part in parts:
            container.mux((audio if isinstance(part, av.AudioFrame) else video).encode(part))
        for stream in filter(None, (video, audio)):
            container.mux(stream.encode(None))


def _pictures(stream: av.VideoStream, frames: Iterable[np.ndarray], times: Iterable[float]) -> Iterator[av.VideoFrame]:
    coder = stream.codec_context
    for number, (image, time) in enumerate(zip(frames, times)):
        if number == 0:
            coder.height, coder.width = (side + side % 2 for side in image.shape[:2])  # the codec needs even sides
            matrix = usual_matrix(coder.width, coder.height)
            coder.colorspace, coder.color_range = _MATRIX_TAGS[matrix], _LIMITED_RANGE
            coder.color_primaries = coder.color_trc = _BT709
        picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
        picture = picture.reformat(coder.width, coder.height, "yuv420p", dst_colorspace=matrix, dst_color_range="MPEG")
        picture.pts, picture.time_base = round(time / _TICK), _TICK
        yield picture
