"""Rebuild the mean face that detections are registered to, and the mean look: mean_face.py PORTRAITS

PORTRAITS holds neutral/<person>.jpg and landmarks.csv with the columns person, point, x and y.
"""

import csv
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from adsme_tf.footage.detection import MEAN_FACE_FILE, MEAN_FACE_SIZE, face_pattern, refine
from adsme_tf.footage.looks import MEAN_LOOK_FILE, look_at
from adsme_tf.footage.pictures import read_image
from adsme_tf.geometry import Pose, crop_face

# Mean landmarks in face coordinates. Fitting to all four shares a face's own proportions between eyes and mouth.
ANCHORS = {
    "eye_outer_image_left": -0.72 - 0.01j,
    "eye_outer_image_right": 0.72 - 0.01j,
    "lip_corner_image_left": -0.39 + 1.065j,
    "lip_corner_image_right": 0.39 + 1.065j,
}


def build(portraits: Path) -> None:
    people: dict[str, dict[str, complex]] = defaultdict(dict)
    with open(portraits / "landmarks.csv", newline="", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            people[row["person"]][row["point"]] = complex(float(row["x"]), float(row["y"]))
    patterns, faces = [], []
    for person, points in people.items():
        axis, origin = np.polyfit(list(ANCHORS.values()), [points[name] for name in ANCHORS], 1)
        grey = read_image(portraits / "neutral" / f"{person}.jpg", cv2.IMREAD_GRAYSCALE)
        patterns.append(face_pattern(crop_face(grey, Pose(axis, origin), 2 * MEAN_FACE_SIZE)))
        faces.append((grey, Pose(axis, origin)))
    mean = np.mean(patterns, axis=0)
    mean += mean[:, ::-1].copy()
    cv2.imwrite(str(MEAN_FACE_FILE), np.round(128 + 127 * mean / np.abs(mean).max()).astype(np.uint8))
    np.save(MEAN_LOOK_FILE, np.mean([look_at(grey, refine(grey, pose)[0]) for grey, pose in faces], axis=0))


if __name__ == "__main__":
    build(Path(sys.argv[1]))
