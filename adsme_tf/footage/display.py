"""Decoded pictures as a player shows them: turned and mirrored by their tag, with square pixels."""

from dataclasses import dataclass

import av
import cv2
import numpy as np
from av.video.reformatter import Interpolation

_LUMA_FIRST = frozenset({"gray", "nv12", "yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"})
_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT  # the default darkens
_UNTAGGED = 2  # FFmpeg's number for an unspecified colour matrix


@dataclass(frozen=True)
class Display:
    mirrored: bool
    aspect: float  # a stored pixel's width over its height

    @staticmethod
    def of(stream: av.VideoStream, first: av.VideoFrame) -> "Display":
        tag = first.side_data.get("DISPLAYMATRIX")
        mirrored = tag is not None and np.linalg.det(np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2]) < 0
        return Display(bool(mirrored), pixel_aspect(stream))

    def grey(self, picture: av.VideoFrame) -> np.ndarray:
        if picture.format.name not in _LUMA_FIRST:
            return self._shown(picture, picture.to_ndarray(format="gray"))
        plane = picture.planes[0]  # a view of the decoder's buffer: no conversion and no copy
        rows = np.frombuffer(memoryview(plane), np.uint8).reshape(-1, plane.line_size)
        return self._shown(picture, rows[: plane.height, : plane.width])

    def colour(self, picture: av.VideoFrame) -> np.ndarray:
        matrix = usual_matrix(picture.width, picture.height) if picture.colorspace == _UNTAGGED else None
        return self._shown(picture, picture.to_ndarray(format="bgr24", src_colorspace=matrix, interpolation=_EXACT))

    def _shown(self, picture: av.VideoFrame, image: np.ndarray) -> np.ndarray:
        if (width := round(picture.width * self.aspect)) != picture.width:
            image = cv2.resize(image, (width, picture.height))
        # The tag's angle says where the rows point, so the mirror that goes with it is the one that keeps them.
        image = image[::-1] if self.mirrored else image
        turns = round(picture.rotation / 90)
        return np.rot90(image, turns) if turns else image


def usual_matrix(width: int, height: int) -> str:
    """The colour matrix that players assume where a video has no tag, or where they ignore it."""
    return "ITU709" if width >= 1280 or height > 576 else "ITU601"


def pixel_aspect(stream: av.VideoStream) -> float:
    return float(stream.sample_aspect_ratio or 1)
