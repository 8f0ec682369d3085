"""Saving frames as H.264."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import count
from pathlib import Path

import av
import numpy as np

from adsme_tf.files import replacing

_TICK = Fraction(1, 360_000)  # seconds; every usual frame interval is a whole number of these


def write_video(
    path: Path, frames: Iterable[np.ndarray], fps: float, quality: int = 18, times: Iterable[float] | None = None
) -> None:
    """Save BGR frames, at a steady rate or at `times` seconds. `quality` is the CRF: lower is better."""
    with replacing(path) as draft, av.open(draft, "w") as container:
        # Without cpu-independent, x264 writes other bytes each time on some processors.
        options = {"crf": str(quality), "preset": "veryfast", "threads": "1", "x264-params": "cpu-independent=1"}
        stream = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        assert isinstance(stream, av.VideoStream)
        stream.codec_context.time_base = stream.time_base = _TICK
        for number, (image, time) in enumerate(zip(frames, (n / fps for n in count()) if times is None else times)):
            if number == 0:
                stream.height, stream.width = (
                    side + side % 2 for side in image.shape[:2]
                )  # the codec needs even sides
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="bgr24")
            frame.pts, frame.time_base = round(time / _TICK), _TICK
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
