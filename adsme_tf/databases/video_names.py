"""Telling which video a table means, when tables name videos with more or less of their path."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath
from unicodedata import normalize

from adsme_tf.databases.source import subject_number
from adsme_tf.footage.frames import VIDEO_SUFFIXES


class VideoNames:
    """Known videos, each as a name and a subject that may be empty."""

    def __init__(self, videos: Iterable[tuple[str, str]]) -> None:
        self._videos = [(_parts(name), _subject(subject)) for name, subject in videos]
        self._by_stem: dict[str, list[int]] = defaultdict(list)
        for index, (parts, _) in enumerate(self._videos):
            self._by_stem[_stem(parts[-1])].append(index)

    def find(self, name: str, subject: str = "") -> int | None:
        """The index of the video whose path ends as this one does. Raises `LookupError` if several fit equally."""
        parts, subject = _parts(name), _subject(subject)
        fits = {}
        for index in self._by_stem.get(_stem(parts[-1]), []):
            known, known_subject = self._videos[index]
            folders = list(zip(parts[-2::-1], known[-2::-1]))
            same_person = not (subject and known_subject) or subject == known_subject
            if same_person and all(a.lower() == b.lower() for a, b in folders):
                fits[index] = known == parts, len(folders), known[-1] == parts[-1]
        best = [index for index, fit in fits.items() if fit == max(fits.values())]
        if len(best) > 1:
            rivals = " or ".join("/".join(self._videos[index][0]) for index in best[:2])
            raise LookupError(f"{name} may be {rivals}; give more of its path, or its subject")
        return best[0] if best else None


def _parts(name: str) -> tuple[str, ...]:
    path = PurePosixPath(normalize("NFC", name).replace("\\", "/"))
    return tuple(part for part in path.parts if part not in ("/", "..")) or ("",)


def _stem(name: str) -> str:
    path = PurePosixPath(name.lower())
    return path.stem if path.suffix in VIDEO_SUFFIXES else name.lower()


def _subject(text: str) -> str:
    return text.lower() if (number := subject_number(text)) is None else str(number)
