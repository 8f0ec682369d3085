"""Store what this release writes, with its answers, for every later release to open: make.py EMPTY_FOLDER

Run it once for each release that changes a format. Never make an older archive again.
"""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import adsme_tf
from adsme_tf.anatomy import Action
from adsme_tf.databases.layouts import read_source
from adsme_tf.footage.writing import write_video
from adsme_tf.recognition.samples import load_samples
from adsme_tf.synthesis.animator import Camera, animate
from adsme_tf.synthesis.portraits import load_portrait, portrait_files
from adsme_tf.synthesis.script import Movement, Script


def make(work):
    kept, answers, rows = work / "kept", {}, ["video,subject,onset,apex,offset,emotion"]
    for person, (unit, emotion) in enumerate((("AU1+2", "surprise"), ("AU12", "positive"))):
        script = Script(1.6, [Movement(Action(unit), 0.6, 0.75, 1.0, 0.04)], sway=0.02)
        write_video(work / f"{person}.mp4", animate(load_portrait(portrait_files()[person]), script, Camera()), 30)
        rows.append(f"{person}.mp4,p{person},18,22,30,{emotion}")
    (work / "manifest.csv").write_text("\n".join(rows))

    spotter = adsme_tf.Spotter.load()
    spotter.save(kept / "spotter")
    answers["blocks"] = spotter.score(adsme_tf.prepare(work / "manifest.csv", kept / "cache").clips[0]).blocks
    for features, classifier in (("motion", "svm"), ("contours", "svm"), ("motion", "cnn10")):
        settings = replace(adsme_tf.RecognizerSettings(features, classifier), epochs=3)
        name = f"{features}-{classifier}"
        recognizer = adsme_tf.train_recognizer(work / "manifest.csv", kept / name, settings, protocols=())
        answers[f"{name} maps"] = maps = load_samples(read_source(work / "manifest.csv"), settings).maps
        answers[name] = recognizer.probabilities(maps)
    np.savez(kept / "answers.npz", **answers)

    first, second = (
        r.provenance["recording"] for r in adsme_tf.spot_all([work / "0.mp4", work / "1.mp4"], kept / "out")
    )
    shutil.rmtree(kept / "out/report")
    (kept / "out/review.csv").write_text(
        "\ufeffvideo,subject,onset,apex,offset,emotion,decision,note,fps,face,recording\n"
        f'"{work / "0.mp4"}","p0",17,22,31,"surprise","accepted","\'=é",,,"{first}"\n'
        f'"{work / "1.mp4"}","p1",18,22,30,"","rejected","",,,"{second}"\n',
        encoding="utf-8",
    )
    shutil.make_archive(Path(__file__).with_name(adsme_tf.__version__), "zip", kept)
    shutil.rmtree(work)  # the archive names these videos, and must open without them


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    make(Path(sys.argv[1]).resolve())
