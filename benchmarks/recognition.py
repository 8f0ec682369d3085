"""How well and how fast emotions are named: recognition.py BENCHMARK PORTRAITS WORK [CLASSIFIER...]

PORTRAITS holds neutral/ and smiling/, with one name for each person in both.
"""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from tracks import Track

from adsme_tf import RecognizerSettings, spot_all, synthesize, train_recognizer
from adsme_tf.evaluation.challenge import score
from adsme_tf.evaluation.tables import Table
from adsme_tf.features.contours import contour_features, inner_face
from adsme_tf.files import write_table
from adsme_tf.footage.detection import find_faces
from adsme_tf.footage.pictures import read_image
from adsme_tf.recognition.settings import CLASSIFIERS, FEATURES


def stills(portraits: Path, work: Path, classifiers: list[str]) -> Table:
    files = sorted(portraits.resolve().glob("*/*.jpg"))
    write_table(
        work / "stills.csv", ["video", "subject", "emotion"], [[file, file.stem, file.parent.name] for file in files]
    )
    greys = [read_image(file, cv2.IMREAD_GRAYSCALE) for file in files]
    faces, rows = [inner_face(grey, find_faces(grey)[0]) for grey in greys], []
    for classifier in classifiers:
        settings = RecognizerSettings("contours", classifier)
        settings = (
            replace(settings, epochs=10, folds=3) if classifier == "alexnet" else settings
        )  # hours on a CPU otherwise
        recognizer = train_recognizer(work / "stills.csv", None, settings, cache=work / "samples")
        rates = []
        for _ in range(2):  # the first pass traces a network's graph
            began = time.perf_counter()
            recognizer.probabilities(np.stack([contour_features([face] * 3, settings.normalisation) for face in faces]))
            rates.append(round(len(faces) / (time.perf_counter() - began)))
        rows.append([classifier, *(found.confusion.accuracy for found in recognizer.validations.values()), rates[-1]])
    header = ["classifier", "accuracy by subject", "by the paper's split", "samples a second from cropped faces"]
    return Table("", "Contours: neutral against smiling portraits", header, rows)


def planted(given: Path, work: Path, classifiers: list[str]) -> Table:
    stand_in, rows = synthesize(work / "stand-in", "manifest"), []
    for features, classifier in ((f, c) for f in FEATURES for c in classifiers if c != "alexnet"):
        recognizer = train_recognizer(
            stand_in, features=features, classifier=classifier, protocols=(), cache=work / "samples"
        )
        row: list[object] = [features, classifier]
        for track in (Track.read(given / name) for name in ("still", "portraits")):
            results = spot_all(track.folder / "videos", work / track.folder.name, recognizer=recognizer, page=False)
            figures = score(track.folder / "labels.csv", results.folder / "events.csv").figures()
            row += [figures["emotion_accuracy"], figures["strs"]]
        rows.append(row)
    header = ["features", "classifier", "still: hits named right", "STRS", "portraits: hits named right", "STRS"]
    return Table("", "Trained on the default stand-in, tested on planted movements", header, rows)


def tables(given: Path, portraits: Path, work: Path, classifiers: list[str]) -> Iterator[Table]:
    yield planted(given, work, classifiers)
    yield stills(portraits, work, classifiers)


if __name__ == "__main__":
    benchmark, faces, scratch = map(Path, sys.argv[1:4])
    for table in tables(benchmark, faces, scratch, sys.argv[4:] or list(CLASSIFIERS)):
        print(table.markdown(), flush=True)
