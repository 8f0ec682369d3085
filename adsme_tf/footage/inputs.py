"""From the paths that a user names to clips with names that tell them apart."""

import os
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from adsme_tf.errors import AdsmeError
from adsme_tf.events import Clip
from adsme_tf.footage.frames import VIDEO_SUFFIXES
from adsme_tf.footage.pictures import IMAGE_SUFFIXES, visible_files

Paths = str | Path | Iterable[str | Path]
_MIN_FRAMES = 5  # fewer pictures beside videos or folders are thumbnails, not a frame folder


def find_clips(
    paths: Paths,
    fps: float | None = None,
    face: int | None = None,
    shot_at: float | None = None,
    skip: Path | None = None,
) -> list[Clip]:
    """Every video and frame folder at or below `paths`. `fps` goes to frame folders, and `shot_at` to videos.

    The pictures and exports in an output folder are left out; `skip` is one that may be new.
    """
    if face is not None and face < 1:
        raise AdsmeError(f"faces are counted from 1 at the picture's left, so there is no face {face}")
    found: dict[Path, Path] = {}
    for path in as_paths(paths):
        for clip in (_below(path, skip) if path.is_dir() else []) or [path]:
            found.setdefault(clip.resolve(), clip)
    files = list(found.values())
    return [
        Clip(name, file, fps=fps if file.is_dir() else shot_at, face=face)
        for name, file in zip(unique_names(files), files)
    ]


def as_paths(paths: Paths) -> list[Path]:
    listed = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
    if not listed:
        raise AdsmeError("no input was given")
    return listed


def unique_names(paths: list[Path]) -> list[str]:
    """Each file's name, with as many of its folders as set it apart from the others."""
    # A name that is not valid text shows its odd bytes as escapes, so that it can be written to any file.
    paths = [Path(os.fsencode(os.path.abspath(path)).decode(errors="backslashreplace")) for path in paths]
    depths = [1] * len(paths)
    while True:
        names = ["/".join(path.parts[1:][-depth:]) for path, depth in zip(paths, depths)]
        counts = Counter(names)
        clashes = [i for i, name in enumerate(names) if counts[name] > 1 and depths[i] < len(paths[i].parts) - 1]
        if not clashes:
            return names
        for i in clashes:
            depths[i] += 1


def subfolders(folder: Path) -> list[Path]:
    with os.scandir(folder) as entries:
        return sorted(folder / e.name for e in entries if e.is_dir() and not e.name.startswith((".", "__MACOSX")))


def _below(folder: Path, skip: Path | None) -> list[Path]:
    clips = visible_files(folder, VIDEO_SUFFIXES)
    is_output = (folder / "scores" / "index.json").is_file() or (skip and folder.resolve() == skip.resolve())
    for child in subfolders(folder):
        loops = folder.resolve().is_relative_to(child.resolve())
        if not (loops or (is_output and child.name in ("report", "exports"))):
            clips += _below(child, skip)
    pictures = len(visible_files(folder, IMAGE_SUFFIXES))
    return [folder] if not clips and pictures >= _MIN_FRAMES else clips
