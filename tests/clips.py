"""Making the videos that tests need, awkward ones included."""

import csv
import shutil
from fractions import Fraction
from functools import cache

import av
import cv2
import numpy as np

from adsme_tf.anatomy import Action
from adsme_tf.synthesis.animator import Camera, animate
from adsme_tf.synthesis.portraits import load_portrait, portrait_files
from adsme_tf.synthesis.script import Movement, Script

EVENTS = [Movement(Action("AU1+2"), 1.2, 1.35, 1.6, 0.035), Movement(Action("AU12", "left"), 3.4, 3.55, 3.8, 0.035)]
CAMERA = Camera(eye_span=60)


@cache
def portrait(index=0):
    return load_portrait(portrait_files()[index])


def script(events=(), seconds=5, **changes):
    return Script(seconds, list(events), **{"blinks": [(2.3, 0.25)], "sway": 0.03} | changes)


def frames_of(script, camera=CAMERA, person=0):
    return list(animate(portrait(person), script, camera))


def encode(
    path,
    frames,
    times=None,
    codec="libx264",
    pixels="yuv420p",
    rotation=0,
    fps=30,
    options=None,
    mirror=False,
    **coding,
):
    """Write with PyAV alone. The stored pictures are such that `rotation`, and then `mirror`, make them upright."""
    with av.open(path, "w", options=options or {}) as container:
        quality = {"crf": "16", "preset": "ultrafast", "bf": "2"} if codec == "libx264" else {}
        stream = container.add_stream(codec, fps, quality | ({"deadline": "realtime"} if "vpx" in codec else {}))
        coder = stream.codec_context
        coder.pix_fmt, coder.bit_rate = pixels, 0 if quality else 4_000_000
        if times is not None:
            coder.time_base = Fraction(1, 90_000)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        for name, value in coding.items():
            setattr(coder, name, value)
        for number, image in enumerate(frames):
            stored = np.rot90(image[:, ::-1] if mirror else image, -rotation // 90)
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(stored), format="bgr24")
            if number == 0:
                coder.width, coder.height = picture.width, picture.height
            if times is not None:
                picture.pts, picture.time_base = round(times[number] * 90_000), Fraction(1, 90_000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode(None))
    return path


def save_frames(folder, frames, first=0, name="img{}.jpg"):
    folder.mkdir(parents=True, exist_ok=True)
    for number, image in enumerate(frames, first):
        cv2.imencode(name[-4:], image)[1].tofile(folder / name.format(number))
    return folder


def assert_found(result, movements=EVENTS, slack=0.1):
    """The events are these movements and no others."""
    assert len(result.events) == len(movements), result
    for event, movement in zip(result.events, movements):
        assert abs(event.onset_s - movement.onset) <= slack and abs(event.offset_s - movement.offset) <= slack, event


def write_review(path, result, verdicts, subject=""):
    """As the page saves one. `verdicts` are events, each with its decision."""
    rows = [[result.clip.name, subject, e.onset, e.offset, verdict, result.clip.recording] for e, verdict in verdicts]
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["video", "subject", "onset", "offset", "decision", "recording"], *rows])
    return path


def copied(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(source, path)


def contents(folder):
    """Every file below a folder, but for its lock and ledger."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".adsme" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def read_csv(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
