"""Telling which video a table means, when tables name videos with more or less of their path."""

import re
from collections import defaultdict
from collections.abc import Sequence
from os.path import commonprefix
from pathlib import PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

from adsme_tf.databases.subjects import person_key, subject_number
from adsme_tf.events import Clip
from adsme_tf.footage.containers import VIDEO_SUFFIXES

_Key = tuple[str | None, tuple[str, ...]]  # a subject or None for any; and a stem with its folders, innermost first


class _Known(NamedTuple):
    position: int
    parts: tuple[str, ...]


class VideoNames:
    """Known videos, indexed by their names, aliases and subjects, so that a search takes constant time."""

    def __init__(self, clips: Sequence[Clip]) -> None:
        self._whole: dict[_Key, list[_Known]] = defaultdict(list)
        self._ending: dict[_Key, list[_Known]] = defaultdict(list)
        for index, clip in enumerate(clips):
            for name in (clip.name, *clip.aliases):
                key, known = _key(parts := _parts(name)), _Known(index, parts)
                # CAS(ME)² has a person's folder under another number than the person.
                folder = [key[1]] if clip.subject and key[1:] and subject_number(key[1]) is not None else []
                for subject in {None, *map(_subject, [clip.subject, *folder])}:
                    self._whole[subject, key].append(known)
                    for length in range(1, len(key) + 1):
                        self._ending[subject, key[:length]].append(known)

    def fits(self, name: str, subject: str = "") -> list[int]:
        """The indices of the videos whose paths end most like this one. Several mean that it is ambiguous."""
        key, subjects = _key(parts := _parts(name)), [_subject(subject), ""] if subject else [None]
        searches = [(self._ending, key), *((self._whole, key[:length]) for length in range(len(key) - 1, 0, -1))]
        for table, wanted in searches:
            if found := [known for who in subjects for known in table.get((who, wanted), [])]:
                found = (
                    [k for k in found if k.parts == parts] or [k for k in found if k.parts[-1] == parts[-1]] or found
                )
                return sorted({known.position for known in found})
        return []


def closeness(a: str, b: str) -> tuple[int, bool]:
    """How many last parts two names share, and whether they are the same to the letter."""
    first, second = _parts(a), _parts(b)
    return len(commonprefix([_key(first), _key(second)])), first == second


def _parts(name: str) -> tuple[str, ...]:
    path = PurePosixPath(normalize("NFC", name).replace("\\", "/"))
    return tuple(part for part in path.parts if part not in ("/", "//", "..")) or ("",)


def _key(parts: tuple[str, ...]) -> tuple[str, ...]:
    *folders, name = (part.lower() for part in parts)
    stem = path.stem if (path := PurePosixPath(name)).suffix in VIDEO_SUFFIXES else name
    # CAS(ME)² names a video by a code and a title, and entries give the code alone.
    return re.sub(r"^s?(\d\d_0\d{3})([a-z]{5,})?$", r"\1", stem), *reversed(folders)


def _subject(text: str) -> str:
    return person_key(text) if (number := subject_number(text)) is None else str(number)
