"""Entries for the MEGC challenges, with subjects and videos named as the databases' sheets name them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path, PurePosixPath

from adsme_tf.catalogue import without_suffix
from adsme_tf.databases.casme_squared import sheet_names
from adsme_tf.databases.layouts import sheet_above
from adsme_tf.errors import SheetError
from adsme_tf.events import Clip
from adsme_tf.files import write_table
from adsme_tf.result import Result


def write_challenge_2023(results: Iterable[Result], _: object, path: Path) -> None:
    found = [(result.clip, result.events) for result in results]
    names = _video_names([clip for clip, _ in found], lambda _: "")
    rows = [[names[clip.name], event.onset, event.offset, "me"] for clip, events in found for event in events]
    write_table(path, ["vid", "onset", "offset", "type"], rows)


def write_challenge_2024(results: Iterable[Result], _: object, path: Path) -> None:
    found, names_in = [(result.clip, result.events) for result in results], cache(_sheet_names)
    names, rows = _video_names([clip for clip, _ in found], _subject), []
    for clip, events in found:
        subject, video = _subject(clip), names[clip.name]
        if code := re.search(r"/s(\d+)/\1_(\d{4})[^/]*$", clip.path.as_posix()):  # CAS(ME)²
            if (key := (int(code[1]), code[2])) not in (known := names_in(clip.path.parent)):
                raise SheetError(f"{clip.path}: an entry names it as CAS(ME)²'s workbook does; put that beside rawpic")
            subject, video = known[key]
        elif _is_casme_cubed(clip.path):
            video = clip.path.parent.name
        rows += [[subject, video, event.onset, event.offset, event.emotion] for event in events]
    write_table(path, ["subject", "video", "onset", "offset", "emotion"], rows)


def _video_names(clips: list[Clip], subject_of: Callable[[Clip], str]) -> dict[str, str]:
    """Without folders or extension, unless two videos would then be alike."""
    short = {clip.name: (subject_of(clip), PurePosixPath(without_suffix(clip.name)).name) for clip in clips}
    short |= {c.name: ("", "_".join(c.path.parts[-3:-1])) for c in clips if _is_casme_cubed(c.path)}
    counts = Counter(short.values())
    return {name: key[1] if counts[key] == 1 else name for name, key in short.items()}


def _subject(clip: Clip) -> str:
    """A folder such as sub01, or the start of a name such as 006_1; otherwise the Person of a review."""
    if _is_casme_cubed(clip.path):
        return clip.path.parts[-3]
    if re.fullmatch(r"(sub|s)\d+", clip.path.parent.name, re.IGNORECASE):
        return clip.path.parent.name
    return match[1] if (match := re.fullmatch(r"(\d{3})_\d+", clip.path.stem)) else clip.subject


def _is_casme_cubed(path: Path) -> bool:
    return bool(re.search(r"/spNO\.\d+/[^/]+/color$", path.as_posix(), re.IGNORECASE))


def _sheet_names(person: Path) -> dict[tuple[int, str], tuple[str, str]]:
    return sheet_names(sheet) if (sheet := sheet_above(person, "casme-squared")) else {}
