"""From the paths that a user names to clips. Every file in a folder becomes a clip or is told of."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from unicodedata import normalize

from adsme_tf.errors import AdsmeError, FootageError
from adsme_tf.events import Clip
from adsme_tf.files import kind_of
from adsme_tf.footage.containers import VIDEO_SUFFIXES, is_bare_stream, open_video, playing_rate
from adsme_tf.footage.parts import group_parts
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, is_folder, is_hidden
from adsme_tf.progress import SILENT, Progress

Paths = str | Path | Iterable[str | Path]
_MIN_PICTURES, _MIN_BESIDE_CLIPS = 5, 10  # fewer in a folder, or beside videos and folders, are photographs, not frames
_PROXIES = (".lrv", ".lrf", ".thm")  # a camera's small copies of its videos
_NOT_FOOTAGE = ("tty", "concat", "hls", "dash", "image2", "ico", "bin", "xbin", "idf", "adf")  # FFmpeg opens these too
_OUTPUT_NAMES = ("scores", "report", "exports", "report.html", "events.csv", "videos.csv", "review.csv")
_SAME_RATE = 1.1  # the ratio within which two videos play alike


def find_clips(
    paths: Paths,
    fps: float | None = None,
    face: int | None = None,
    *,
    join: bool | None = False,
    progress: Progress = SILENT,
) -> list[Clip]:
    """Every video and frame folder at or below `paths`. `fps` goes to those that state no rate.

    With `join`, all are the parts of one recording; with None, those are that a camera seems to have split.
    """
    if face is not None and face < 1:
        raise AdsmeError(f"faces are counted from 1 at the picture's left, so there is no face {face}")
    search = _Search()
    for path in as_paths(paths):
        search.add(path)
    if others := search.others:
        examples = ", ".join(map(str, others[:3])) + ", ..." * (len(others) > 3)
        progress.say(f"note: passed over what is neither a video nor a run of frames ({len(others)}): {examples}")
    files = list(search.names)
    if join and len(files) > 1 and (folders := [file for file in files if file.is_dir()]):
        raise FootageError(f"{folders[0]}: only video files can be joined")
    groups = [files] if join else [[file] for file in files] if join is False else group_parts(files, progress)
    names = unique_names([first for first, *_ in groups], [search.names[first] for first, *_ in groups])
    return [
        Clip(
            name, first, fps=fps if fps is not None and lacks_rate(first) else None, face=face, later_parts=tuple(later)
        )
        for name, (first, *later) in zip(names, groups)
    ]


def shot_at(rate: float | None, clips: list[Clip], named: Paths) -> list[Clip]:
    """The clips with `rate` as their videos' true one. No file tells that it is slow, so none is assumed to be."""
    videos = [clip for clip in clips if not clip.path.is_dir()]
    if rate is None or not videos:
        return clips
    given = set(as_paths(named))
    if len(videos) > 1 and (found := [clip.path for clip in videos if clip.path not in given]):
        raise FootageError(
            f"{found[0].parent}: --shot-at would retime every video found; name the slow files themselves"
        )
    known = [clip for clip in videos if _playing_rate(clip.path)]
    if other := next((clip for clip in known if not plays_alike(clip, known[0])), None):
        raise FootageError(f"{other.path}: plays at another rate than {known[0].path}; give each its own --shot-at run")
    return [clip if clip.path.is_dir() else replace(clip, fps=rate) for clip in clips]


def plays_alike(a: Clip, b: Clip) -> bool:
    first, second = _playing_rate(a.path), _playing_rate(b.path)
    return bool(first and second and 1 / _SAME_RATE < first / second < _SAME_RATE)


def as_paths(paths: Paths) -> list[Path]:
    listed = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not listed:
        raise AdsmeError("no input was given")
    return listed


def unique_names(paths: list[Path], depths: list[int]) -> list[str]:
    """The last `depth` parts of each path, with more where two would be alike."""
    depths = list(depths)
    while True:
        names = [name_of(path, depth) for path, depth in zip(paths, depths)]
        counts = Counter(names)
        clashes = [i for i, name in enumerate(names) if counts[name] > 1 and name != name_of(paths[i], depths[i] + 1)]
        if not clashes:
            return names
        for i in clashes:
            depths[i] += 1


def name_of(path: Path, depth: int) -> str:
    """A path's last parts. Bytes that are not valid text show as escapes, so that any file can hold the name."""
    text = os.fsencode(os.path.abspath(path)).decode(errors="backslashreplace")
    return normalize("NFC", "/".join(Path(text).parts[1:][-depth:]))


def subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return sorted(folder / entry.name for entry in entries if is_folder(entry) and not is_hidden(entry.name))


def is_output_folder(folder: Path) -> bool:
    return kind_of(folder / "scores" / "index.json") == "scores"


@dataclass
class _Search:
    names: dict[Path, int] = field(default_factory=dict)  # each input, and how many parts of its path name it
    others: list[Path] = field(default_factory=list)
    seen: set[str] = field(default_factory=set)  # real paths, since links may lead to one place twice, or in a circle

    def add(self, path: Path) -> None:
        """An input is named from the folder in which it was found. A relative path keeps its own folder."""
        if not os.path.isdir(path):
            self._take(path, 1 if path.is_absolute() or path.parent.name in ("", "..") else 2)
        elif os.path.realpath(path) not in self.seen:
            count = len(self.others)
            found = list(self._below(path))
            if not found:  # it fails later, with its cause
                del self.others[count:]
            for clip in found or [path]:
                self.names.setdefault(clip, max(1, len(clip.relative_to(path).parts)))

    def _take(self, path: Path, depth: int) -> None:
        if self._is_new(path):
            self.names[path] = depth

    def _is_new(self, path: Path) -> bool:
        count = len(self.seen)
        self.seen.add(os.path.realpath(path))
        return len(self.seen) > count

    def _below(self, folder: Path) -> Iterator[Path]:
        self._is_new(folder)
        try:
            with os.scandir(folder) as scan:
                own = _OUTPUT_NAMES if is_output_folder(folder) else ()
                entries = sorted((e.name, is_folder(e)) for e in scan if not is_hidden(e.name) and e.name not in own)
        except OSError:
            yield folder
            return
        files = [folder / name for name, is_dir in entries if not is_dir]
        videos = [file for file in files if _is_video(file)]
        stems, rest = {video.stem for video in videos}, set(files) - set(videos)
        pictures = {file for file in rest if file.suffix.lower() in IMAGE_SUFFIXES and file.stem not in stems}
        least = _MIN_BESIDE_CLIPS if videos or len(files) < len(entries) else _MIN_PICTURES
        if sum(any(map(str.isdigit, file.stem)) for file in pictures) >= least:
            rest -= pictures
            yield folder
        self.others += sorted(rest)
        yield from filter(self._is_new, videos)
        for child in (folder / name for name, is_dir in entries if is_dir):
            leads_up = Path(os.path.realpath(folder)).is_relative_to(os.path.realpath(child))
            if child.name == "depth" and ("color", True) in entries:  # the second stream of a depth camera
                self.others.append(child)
            elif not leads_up and self._is_new(child):
                yield from self._below(child)


def _is_video(file: Path) -> bool:
    """By its extension, or else by whether FFmpeg finds a moving picture in it."""
    suffix = file.suffix.lower()
    if suffix in VIDEO_SUFFIXES or suffix in IMAGE_SUFFIXES or suffix in _PROXIES:
        return suffix in VIDEO_SUFFIXES
    with suppress(FootageError, OSError), open_video(file) as container:
        stream, name = container.streams.video[0], container.format.name
        is_cover = stream.disposition.attached_pic in stream.disposition
        return not (is_cover or stream.frames == 1 or name in _NOT_FOOTAGE or name.endswith("_pipe"))
    return False


def lacks_rate(path: Path) -> bool:
    """Whether this is a frame folder, or a stream that does not tell its frame rate."""
    with suppress(FootageError, OSError), open_video(path) as container:
        return is_bare_stream(container) and not playing_rate(container)
    return path.is_dir()


def _playing_rate(path: Path) -> float | None:
    with suppress(FootageError, OSError), open_video(path) as container:
        return playing_rate(container)
    return None
