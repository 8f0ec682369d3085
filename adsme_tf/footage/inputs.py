"""From the paths that a user names to clips with names that tell them apart."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from adsme_tf.events import Clip
from adsme_tf.footage.frames import IMAGE_SUFFIXES, VIDEO_SUFFIXES, visible_files

_MIN_FRAMES = 5  # fewer pictures beside videos or folders are thumbnails, not a frame folder


def find_clips(paths: Iterable[Path], fps: float | None = None, skip: Path | None = None) -> list[Clip]:
    """Every video and frame folder at or below `paths`, but for the folder `skip`. `fps` goes to frame folders only."""
    found: dict[Path, Path] = {}
    for path in paths:
        for clip in (_below(path, skip) if path.is_dir() else []) or [path]:
            found.setdefault(clip.resolve(), clip)
    names = unique_names([path.absolute() if path.name not in ("", "..") else real for real, path in found.items()])
    return [Clip(name, path, fps=fps if path.is_dir() else None) for name, path in zip(names, found.values())]


def unique_names(paths: list[Path]) -> list[str]:
    """Each file's name, with as many of its folders as set it apart from the others."""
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
    return sorted(p for p in folder.iterdir() if p.is_dir() and not p.name.startswith((".", "__MACOSX")))


def _below(folder: Path, skip: Path | None) -> list[Path]:
    clips = visible_files(folder, VIDEO_SUFFIXES)
    for child in subfolders(folder):
        is_output = (child / "scores").is_dir() and (child / "events.csv").is_file()
        loops = folder.resolve().is_relative_to(child.resolve())
        if not (is_output or loops or (skip and child.resolve() == skip.resolve())):
            clips += _below(child, skip)
    pictures = len(visible_files(folder, IMAGE_SUFFIXES))
    return [folder] if not clips and pictures >= _MIN_FRAMES else clips
