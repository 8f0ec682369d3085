"""Entering a run's inputs in a study: which are there already, and what the new ones are called."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from adsme_tf.catalogue import Catalogue, Entry, common_tail, counted_name, free_name
from adsme_tf.errors import FootageError
from adsme_tf.events import Clip
from adsme_tf.files import checksum, file_digest, fingerprint, short_hash
from adsme_tf.footage.frame_folders import numbered_images
from adsme_tf.progress import Progress


@dataclass(frozen=True)
class _Input:
    """A clip with what tells its recording from any other. One that cannot be read has no content."""

    clip: Clip
    files: tuple[Path, ...] = ()
    fingerprint: str = ""
    content: str = ""
    sample: str = ""
    size: int = 0

    @property
    def paths(self) -> list[str]:
        return list(map(str, self.clip.paths))

    def recording(self, face: int | None) -> str:
        """What a review's decisions belong to. The letter keeps a spreadsheet from taking it for a number."""
        return f"r{short_hash(self.sample, face)}" if self.content else ""

    def is_recording_of(self, entry: Entry) -> bool:
        if entry.content:
            return entry.content == self.content
        return bool(entry.recording) and entry.recording == self.recording(entry.face)

    def continues(self, entry: Entry) -> bool:
        """Whether the entry is of this recording when it was shorter: half copied, or without its later parts."""
        return 0 < entry.size < self.size and file_digest(*self.files, limit=entry.size) == entry.content


def enrol(catalogue: Catalogue, clips: list[Clip], rejoin: bool, progress: Progress) -> list[Entry]:
    """Each clip's entry, found or added. With `rejoin`, a part of a recording that is here stands for all of it."""
    clips = [clip.resolved() for clip in clips]
    if rejoin:
        wholes = {part: entry.clip for entry in catalogue.entries if entry.paths[1:] for part in entry.clip.paths}
        clips = list({(whole := _whole(clip, wholes)).paths: whole for clip in clips}.values())
    digests = {(tuple(entry.paths), entry.fingerprint): entry.content for entry in catalogue.entries}
    with ThreadPoolExecutor(4) as pool:
        inputs = list(progress.each("Reading", pool.map(lambda clip: _identify(clip, digests), clips), len(clips)))
    register = _Register(catalogue, progress)
    # Those that have not moved go first, so that identical copies each keep their own entry.
    known = [register.at_its_place(given) for given in inputs]
    known = [faces or register.elsewhere(given) for given, faces in zip(inputs, known)]
    # A rate that new inputs need is meant for them. Given to known recordings alone, it is a correction.
    is_for_new = any(given.clip.fps and not any(e.fps for e in faces) for given, faces in zip(inputs, known))
    return [register.enter(given, faces, is_for_new) for given, faces in zip(inputs, known)]


def entries_of(catalogue: Catalogue, clips: list[Clip]) -> list[Entry]:
    """The entries that have these clips' content, wherever their files were."""
    inputs = [_identify(clip, {}) for clip in clips]
    return [
        entry for entry in catalogue.entries if any(given.is_recording_of(entry) for given in inputs if given.content)
    ]


def content_of(clip: Clip) -> str:
    return _identify(clip, {}).content


def _whole(clip: Clip, wholes: dict[Path, Clip]) -> Clip:
    whole = wholes.get(clip.path)
    if whole and set(clip.paths) < set(whole.paths) and all(path.exists() for path in whole.paths):
        return replace(clip, path=whole.path, later_parts=whole.later_parts)
    return clip


def _identify(clip: Clip, digests: dict[tuple[tuple[str, ...], str], str]) -> _Input:
    with suppress(OSError, FootageError):
        files = tuple(numbered_images(clip.path).values()) if clip.path.is_dir() else clip.paths
        if files := tuple(file for file in files if file.is_file() and file.stat().st_size):
            mark = fingerprint(*clip.paths)
            content = digests.get((tuple(map(str, clip.paths)), mark)) or file_digest(*files)
            return _Input(clip, files, mark, content, checksum(files), sum(file.stat().st_size for file in files))
    return _Input(clip)


class _Register:
    """Finds recordings, each as the list of its faces' entries, and gives none to two inputs."""

    def __init__(self, catalogue: Catalogue, progress: Progress) -> None:
        self._catalogue, self._progress = catalogue, progress
        self._free: dict[str, list[Entry]] = defaultdict(list)
        self._names_at: dict[str, dict[str, None]] = defaultdict(dict)  # by first path, and by content
        for entry in catalogue.entries:
            self._free[entry.name].append(entry)
            for place in (entry.paths[0], entry.content):
                self._names_at[place][entry.name] = None
        self._taken = {name.lower() for name in self._free}
        self._keys = {key for entry in catalogue.entries for key in (entry.key, Path(entry.scores).stem)}

    def at_its_place(self, given: _Input) -> list[Entry]:
        here = self._at(given.paths[0])[::-1]
        same = [faces for faces in here if given.is_recording_of(faces[0]) or not given.content]
        return self._take(same or [faces for faces in here if given.continues(faces[0])])

    def elsewhere(self, given: _Input) -> list[Entry]:
        """The recording where it was before; or else the input that failed at this place, which this one mends."""
        copies = self._at(given.content) + self._at("") if given.content else []
        moved = [faces for faces in copies if given.is_recording_of(faces[0])]
        # Failed files may be alike without being one, as downloads that gave the same error page are.
        moved = [f for f in moved if any(map(self._holds_work, f)) or common_tail(Path(f[0].paths[0]), given.clip.path)]
        moved.sort(key=lambda faces: -common_tail(Path(faces[0].paths[0]), given.clip.path))
        failed = [faces for faces in self._at(given.paths[0]) if not any(map(self._holds_work, faces))]
        if moved and Path(moved[0][0].name).name != given.clip.path.name:
            self._progress.say(f"note: {given.clip.name} is the recording that this study calls {moved[0][0].name}")
        return self._take(moved or failed)

    def enter(self, given: _Input, faces: list[Entry], keeps_its_rate: bool) -> Entry:
        clip = given.clip
        entry = next((entry for entry in faces if entry.face == clip.face), None)
        if entry is None:
            entry = Entry(faces[0].name if faces else self._new_name(given), given.paths, clip.face)
            self._catalogue.entries.append(entry)
        rate = entry.fps or next((known.fps for known in faces if known.fps), None)
        entry.fps = rate if rate and (keeps_its_rate or not clip.fps) else clip.fps
        if clip.fps and entry.fps != clip.fps:
            self._progress.say(
                f"note: {entry.name} keeps its {entry.fps:g} frames a second; spot it alone to change that"
            )
        # A file that cannot be read today leaves its results as they are.
        for known in (*faces, entry) if given.content else ():
            known.paths, known.fingerprint = given.paths, given.fingerprint
            known.content, known.size = given.content, given.size
        if not self._holds_work(entry):
            entry.recording, entry.failure = given.recording(clip.face), ""
            keys = (short_hash(given.paths[0], entry.recording, *range(clashes)) for clashes in count())
            self._keys.discard(entry.key)
            entry.key = next(key for key in keys if key not in self._keys)
            entry.scores = f"{entry.key}.h5"
            self._keys.add(entry.key)
        return entry

    def _new_name(self, given: _Input) -> str:
        clip = given.clip
        if earlier := list(self._names_at.get(given.paths[0], ())):
            name = counted_name(earlier[0], self._taken)
            self._progress.say(f"note: {clip.name} holds another recording now, added as {name}; {earlier[-1]} stays")
        elif clip.name.lower() in self._taken:
            name = free_name(clip.path, clip.name.count("/") + 2, self._taken)
        else:
            name = clip.name
        if given.content and (twins := list(self._names_at[given.content])):
            self._progress.say(f"note: {name} and {twins[0]} are identical files, and each is counted")
        for part in given.paths[1:]:
            for alone in self._names_at.get(part, ()):
                self._progress.say(f"note: {alone} is a part of {name}, and is counted twice until you forget it")
        self._names_at[given.content][name] = None
        self._taken.add(name.lower())
        return name

    def _holds_work(self, entry: Entry) -> bool:
        return bool(entry.decisions) or self._catalogue.is_scored(entry)

    def _at(self, place: str) -> list[list[Entry]]:
        return [self._free[name] for name in self._names_at.get(place, ()) if name in self._free]

    def _take(self, recordings: list[list[Entry]]) -> list[Entry]:
        return self._free.pop(recordings[0][0].name) if recordings else []
