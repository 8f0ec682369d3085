"""Finding faces: Viola-Jones boxes, refined by registration to a mean face."""

import threading
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from adsme_tf.footage.pictures import read_image
from adsme_tf.geometry import CROP_SPAN, Pose, crop_face, crop_points

MEAN_FACE_FILE = Path(__file__).parent.parent / "bundled" / "mean_face.png"
MEAN_FACE_SIZE = 48
MIN_LIKENESS = 0.2  # correlation with the mean face below which a box is taken for something else
# Of some 470 patterns in faceless pictures, two got 15 votes and none 30. A doubtful face counts where no sure one is.
_MIN_VOTES, _SURE_VOTES = 15, 30
_BOX_SPAN = 0.38  # eye span, as a share of a Viola-Jones box
_BOX_EYES = complex(0.5, 0.395)  # the point between the eyes, likewise
_SEARCH_SIDES = (240, 720)  # a quick search for large faces, then a thorough one
_CROPPED, _RIM = 400, 0.35  # an upright picture up to this high may be cropped to less than a box, so it gets a rim
_local = threading.local()  # a cascade may not be shared between threads


def find_faces(grey: np.ndarray, thorough: bool = True) -> list[Pose]:
    """The faces in a picture, largest first. Faces under a tenth of its shorter side need a thorough search."""
    weak: list[Pose] = []
    for side in _SEARCH_SIDES[: 1 + thorough]:
        scale = min(1.0, side / min(grey.shape))
        small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        small = cv2.normalize(small, None, 0, 255, cv2.NORM_MINMAX)  # the cascade skips dim windows
        if side == _SEARCH_SIDES[-1]:
            small = cv2.createCLAHE(3, (8, 8)).apply(small)  # a face before a window is dim in a bright picture
        rim = round(_RIM * min(small.shape)) if grey.shape[1] <= grey.shape[0] <= _CROPPED else 0
        small = cv2.copyMakeBorder(small, rim, rim, rim, rim, cv2.BORDER_REPLICATE)
        for tilt in (0, 20, -20):
            faces: list[Pose] = []
            for box in _boxes(small, tilt):
                origin = (box.origin + (0.5 - rim) * (1 + 1j)) / scale - 0.5 - 0.5j
                pose, likeness = refine(grey, Pose(box.axis / scale, origin))
                if likeness < MIN_LIKENESS or any(pose.distance(face) < 1 for face in faces):
                    continue
                if (votes := _votes(grey, pose)) >= _MIN_VOTES:
                    (faces if votes >= _SURE_VOTES else weak).append(pose)
            if faces:
                return sorted(faces, key=lambda face: -face.eye_span)
    return weak[:1] if thorough else []


def is_face(grey: np.ndarray, pose: Pose) -> bool:
    """Whether a search would take what is at this pose for a face."""
    return _votes(grey, pose) >= _MIN_VOTES


def is_sure(grey: np.ndarray, pose: Pose) -> bool:
    """Whether this is a face beyond doubt. A turned or half-hidden one is not, and nor is a pattern like one."""
    return _votes(grey, pose) >= _SURE_VOTES


def refine(grey: np.ndarray, pose: Pose) -> tuple[Pose, float]:
    """Register a rough pose to the mean face; also gives the correlation reached."""
    solver, mean, weight = _registration()
    start, best, likeness = pose, pose, -1.0
    for _ in range(10):
        seen = face_pattern(crop_face(grey, pose, 2 * MEAN_FACE_SIZE)).ravel()
        seen /= np.sqrt(weight @ seen**2) + 1e-9
        reached = float((weight * mean) @ seen)
        if reached < likeness + 0.001 or start.distance(pose) > 0.6:
            break
        best, likeness = pose, reached
        change = solver @ (reached * mean - seen) / max(reached, 0.5)
        pose = pose.moved(complex(*change[:2]), complex(*change[2:]))
    return best, likeness


def face_pattern(crop: np.ndarray) -> np.ndarray:
    """A crop at half its size with its lighting and contrast evened out, so that all faces look alike."""
    small = cv2.resize(crop, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    detail = cv2.GaussianBlur(small, (0, 0), 1.0) - cv2.GaussianBlur(small, (0, 0), 3.5)
    energy = cv2.GaussianBlur(detail * detail, (0, 0), 5.0)
    return detail / np.sqrt(energy + 0.3 * energy.mean() + 1e-6)


def _boxes(grey: np.ndarray, tilt: float) -> list[Pose]:
    centre = complex(*grey.shape[::-1]) / 2
    if tilt:
        grey = cv2.warpAffine(grey, cv2.getRotationMatrix2D((centre.real, centre.imag), tilt, 1), grey.shape[::-1])
    turn = complex(np.exp(1j * np.radians(tilt)))
    return [
        Pose(turn * _BOX_SPAN * int(side), centre + turn * (complex(x, y) + _BOX_EYES * int(side) - centre))
        for x, y, side, _ in _cascade("alt2").detectMultiScale(grey, 1.15, 1, minSize=(28, 28))
    ]


def _votes(grey: np.ndarray, pose: Pose) -> int:
    """How many windows agree on a closer look, with the face upright.

    Short of a sure face, the count is made with the shading taken out, which helps a face and spoils most patterns.
    """
    crop = crop_face(grey, pose.moved(0.5, -0.3j), 80)
    if crop[46:56, 33:47].std() < 0.1 * crop[28:38, 27:53].std():
        return 0  # two dots on a plain ground: lettering, not eyes over a mouth
    low, high = np.percentile(crop[20:60, 25:55], [1, 99])
    if (votes := _count((crop - low) * 200 / (high - low + 1) + 25)) >= _SURE_VOTES:
        return votes
    detail = (crop + 10) / (cv2.GaussianBlur(crop, (0, 0), 7) + 10) - 1
    return _count(128 + 40 * detail / (detail[20:60, 25:55].std() + 1e-6))


def _count(crop: np.ndarray) -> int:
    """Not by the cascade that searched, since the two are fooled by different patterns."""
    picture = np.clip(crop, 0, 255).astype(np.uint8)
    return int(max(_cascade("alt").detectMultiScale2(picture, 1.05, 1, minSize=(38, 38))[1], default=0))


def _cascade(name: str) -> cv2.CascadeClassifier:
    if not hasattr(_local, name):
        # From memory, since OpenCV on Windows cannot open a path that is not ASCII.
        text = Path(cv2.data.haarcascades, f"haarcascade_frontalface_{name}.xml").read_text("utf-8")
        stored, cascade = (
            cv2.FileStorage(text, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY),
            cv2.CascadeClassifier(),
        )
        cascade.read(stored.getFirstTopLevelNode())
        setattr(_local, name, cascade)
    return getattr(_local, name)


@cache
def _registration() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The least-squares solver for a small similarity against the mean face, that face at unit norm, and weights."""
    points = crop_points(MEAN_FACE_SIZE).ravel()
    # Only the inner face counts: its outline changes with the hair and the background.
    half_width = np.interp(points.imag, [-0.8, -0.4, 0.1, 1.2, 1.6], [0, 1.0, 1.0, 0.65, 0])
    weight = np.clip((half_width - np.abs(points.real)) / 0.2, 0, 1)
    mean = read_image(MEAN_FACE_FILE, cv2.IMREAD_GRAYSCALE) - 128.0
    mean /= np.sqrt(weight @ mean.ravel() ** 2)
    down, right = np.gradient(mean, CROP_SPAN / MEAN_FACE_SIZE)
    gradient = (right - 1j * down).ravel()
    slopes = np.stack([(gradient * move).real for move in (points, 1j * points, 1, 1j)])
    return np.linalg.solve(slopes * weight @ slopes.T, slopes * weight), mean.ravel(), weight
