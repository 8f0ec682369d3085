"""How fast spotting is, as ratios within one run: speed.py BENCHMARK WORK [PART...]

The parts are rates, startup, report and length. Run it on an otherwise idle machine.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import av
import cv2
import numpy as np

import adsme_tf
from adsme_tf.evaluation.tables import Table
from adsme_tf.footage.containers import open_video
from adsme_tf.footage.frames import Footage
from adsme_tf.footage.writing import write_video

Rows = Iterator[list[object]]
ADSME = [sys.executable, "-m", "adsme_tf"]


def fastest(work: Callable[[], object], times: int = 3) -> float:
    """In seconds. Whatever else the machine does can only slow a run down."""

    def once() -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return min(once() for _ in range(times))


def command(*arguments: object) -> tuple[float, float]:
    """A process's seconds and peak megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, arguments
    return time.perf_counter() - began, usage.ru_maxrss / 1000


def spot_command(work: Path, *arguments: object) -> tuple[float, float]:
    shutil.rmtree(work / "out", ignore_errors=True)
    return command(*ADSME, "spot", *arguments, "--out", work / "out")


def repeated(source: Path, path: Path, times: int) -> Path:
    """The same packets over and over, so that it costs as much to decode as its source."""
    with av.open(path, "w") as target:
        for turn in range(times):
            with av.open(source) as container:
                stream = container.streams.video[0]
                copy = target.streams.video[0] if turn else target.add_stream_from_template(stream)
                for packet in container.demux(stream):
                    if packet.pts is not None and packet.dts is not None and stream.duration:
                        packet.pts, packet.dts = (stamp + turn * stream.duration for stamp in (packet.pts, packet.dts))
                        packet.stream = copy
                        target.mux(packet)
    return path


def refilmed(source: Path, path: Path, size: tuple[int, int], fps: float, seconds: float) -> Path:
    """The source scaled to a frame's height, against a background with sensor noise."""
    if not path.exists():
        width, height = size
        noise = np.random.default_rng(0).normal(110, 2, (2 * height, width, 1)).astype(np.uint8).repeat(3, axis=2)

        def frames() -> Iterator[np.ndarray]:
            for frame in Footage(source):
                if frame.time >= seconds:
                    return
                face = cv2.resize(frame.colour(), (height * frame.grey.shape[1] // frame.grey.shape[0], height))
                image, left = noise[frame.number * 37 % height :][:height].copy(), (width - face.shape[1]) // 2
                image[:, left : left + face.shape[1]] = face
                yield image

        write_video(path, frames(), fps, quality=20)
    return path


def decode(path: Path) -> int:
    """On every core, converting nothing."""
    with open_video(path) as container:
        return sum(1 for _ in container.decode(video=0))


def rates(given: Path, work: Path) -> Rows:
    videos = given / "portraits/videos"
    usual, fast = sorted(videos.glob("*_30fps.mp4")), min(videos.glob("*_200fps.mp4"))
    pace = json.loads(
        subprocess.run([sys.executable, given / "pace.py", *usual[-2:]], capture_output=True, check=True).stdout
    )

    def rate(path: Path) -> float:
        def spot() -> None:
            shutil.rmtree(work / "out", ignore_errors=True)
            adsme_tf.spot_all(path, work / "out", page=False)

        return decode(path) / fastest(spot)

    ours = rate(repeated(usual[-1], work / "long.mp4", 9))
    yield [
        "3 minutes at 30 fps, over the reference",
        ours / pace["reference"],
        f"{ours:.0f} and {pace['reference']} frames/s",
    ]
    large = repeated(refilmed(usual[-1], work / "1080p.mp4", (1920, 1080), 30, 20), work / "long-1080p.mp4", 4)
    quick = repeated(refilmed(fast, work / "200fps.mp4", (640, 480), 200, 7), work / "long-200fps.mp4", 10)
    for title, path in (("1080p at 30 fps", large), ("640x480 at 200 fps", quick)):
        ours, alone = rate(path), decode(path) / fastest(partial(decode, path))
        yield [f"{title}, over decoding alone", ours / alone, f"{ours:.0f} and {alone:.0f} frames/s"]


def startup(given: Path, work: Path) -> Rows:
    clip = refilmed(min(given.glob("portraits/videos/*_30fps.mp4")), work / "short.mp4", (640, 480), 30, 3)
    importing = fastest(lambda: command(sys.executable, "-c", "import tensorflow"))
    whole = fastest(lambda: spot_command(work, clip))
    yield ["A 3 s clip, seconds beyond importing TensorFlow", whole - importing, f"{whole:.2f} and {importing:.2f} s"]
    yield ["--help, seconds", fastest(lambda: command(*ADSME, "--help")), ""]


def report(given: Path, work: Path) -> Rows:
    videos = sorted(given.glob("*/videos"))
    without, within = (fastest(partial(spot_command, work, *videos, page), 2) for page in ("--no-report", "--report"))
    yield ["The four tracks with the report, over without", within / without, f"{within:.1f} and {without:.1f} s"]
    two = fastest(lambda: spot_command(work, *videos, "--no-report", "--jobs", 2), 2)
    yield ["The four tracks with --jobs 2, over one job", two / without, f"{two:.1f} and {without:.1f} s"]


def length(given: Path, work: Path) -> Rows:
    source = max(given.glob("portraits/videos/*_30fps.mp4"))
    for page in ("--no-report", "--report"):
        short, long = (spot_command(work, repeated(source, work / "long.mp4", times), page) for times in (18, 180))
        yield [f"60 minutes over 6, {page}: time", long[0] / short[0], f"{long[0]:.0f} and {short[0]:.1f} s"]
        yield [f"60 minutes over 6, {page}: memory", long[1] / short[1], f"{long[1]:.0f} and {short[1]:.0f} MB"]


if __name__ == "__main__":
    benchmark, scratch = map(Path, sys.argv[1:3])
    scratch.mkdir(parents=True, exist_ok=True)
    # Length goes first: a child's peak memory is never below its parent's, which the rates raise.
    parts = [part for part in (length, rates, startup, report) if part.__name__ in sys.argv[3:] or not sys.argv[3:]]
    found = [row for part in parts for row in part(benchmark, scratch)]
    print(Table("", "Speed of spot", ["what", "figure", "from"], found).markdown())
