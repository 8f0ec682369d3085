"""Removing every trace of some recordings from an output folder."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

from adsme_tf.catalogue import EVENTS_FILE, EXPORTS, SCORES, VIDEOS_FILE, Entry, stored_entry, without_suffix
from adsme_tf.databases.rows import Row
from adsme_tf.databases.sheets import read_sheet, without_rows
from adsme_tf.databases.video_names import VideoNames
from adsme_tf.errors import AdsmeError, FootageError, SheetError, StorageError
from adsme_tf.events import Clip
from adsme_tf.folders import edited_copies
from adsme_tf.footage.inputs import Paths, as_paths, find_clips
from adsme_tf.output import emotions, exports, pages
from adsme_tf.output.enrolment import entries_of
from adsme_tf.output.publishing import publish
from adsme_tf.output.store import load_result
from adsme_tf.output.study import Study, open_study
from adsme_tf.progress import SILENT, Progress

_TEXTS = (".csv", ".tsv", ".txt", ".json", ".html", ".eaf", ".srt", ".vtt")
_LARGEST_TEXT = 100_000_000  # bytes


@dataclass(frozen=True)
class Forgotten:
    names: list[str]
    remains: list[Path]  # the user's own files in the folder that still name one of them


def forget(videos: Paths, folder: str | Path, face: int | None = None, progress: Progress = SILENT) -> Forgotten:
    """Remove recordings from an output folder: their scores, decisions, pictures, exports and rows in every table.

    Each of `videos` is a name from videos.csv, a video, or a folder of videos. `face` removes that face alone. If one
    fits nothing or several recordings, nothing is removed. The videos themselves are never touched.
    """
    with open_study(Path(folder), progress) as study:
        review, entries = study.own_review(), study.catalogue.entries
        wanted = list(dict.fromkeys(entry for video in as_paths(videos) for entry in _find(study, video, face)))
        faces = {(entry.name, face) for entry in wanted}
        study.settle()
        _erase_files(study, wanted)
        if review and (rows := review.rows_on(wanted, entries)):
            study.folder.redact(review.path.name, without_rows(rows))
        # The catalogue is saved last, so that an interrupted command can be given again.
        study.catalogue.entries = [entry for entry in entries if entry not in wanted]
        publish(study, [], page=study.folder.lists(pages.PAGE_FILE))
        _erase_rows(study, faces)
        kept = {entry.name for entry in study.catalogue.entries}
        gone = [entry for entry in wanted if entry.name not in kept]
        emotions.remove(study.folder, {entry.content for entry in gone})
        study.save()
        return Forgotten(list(dict.fromkeys(entry.name for entry in wanted)), _remains(study, gone))


def _find(study: Study, video: Path, face: int | None) -> list[Entry]:
    """By its name in the study; or else by the file's content or place; or else by the end of a name."""
    catalogue, name = study.catalogue, normalize("NFC", video.as_posix())
    named = [entry for entry in catalogue.entries if entry.name == name]
    place = Path(os.path.realpath(video))
    found = [entry for entry in catalogue.entries if any(Path(path).is_relative_to(place) for path in entry.paths)]
    if named and found and not set(named) & set(found):
        raise AdsmeError(
            f"{video}: the study calls this file {found[0].name}, and another one {name}; "
            "give a full path, or give the name from another folder"
        )
    for other in dict.fromkeys(entry.name for entry in found if named and entry.name != name):
        study.folder.progress.say(f"note: {other} came from the same place as {name}, and is another recording")
    if not named and video.exists():
        with suppress(FootageError):
            found += entries_of(catalogue, find_clips(video))
    found = named or found
    if not found:
        fits = VideoNames([Clip(entry.name, Path()) for entry in catalogue.entries]).fits(name)
        found = [catalogue.entries[index] for index in fits if not video.exists()]
        if len(names := sorted({entry.name for entry in found})) > 1:
            raise AdsmeError(f"{video}: may be {names[0]} or {names[1]}; give its name as in {VIDEOS_FILE}")
    if not (found := [entry for entry in found if face is None or _face_of(study, entry) == face]):
        what = "recording" if face is None else f"recording with a face {face}"
        raise AdsmeError(f"{video}: {catalogue.root} holds no such {what}; {VIDEOS_FILE} lists what it does")
    return found


def _face_of(study: Study, entry: Entry) -> int | None:
    with suppress(StorageError):
        return load_result(study.catalogue.scores_of(entry)).face
    return entry.face


def _erase_files(study: Study, wanted: list[Entry]) -> None:
    folder = study.folder
    for name in (exports.file_of(entry, kind) for entry in wanted if entry.stem for kind in exports.FOR_EACH_VIDEO):
        for file in folder.erase(name):
            folder.progress.say(f"note: removed {file}, which had been edited")
    recordings, listed = {entry.recording for entry in wanted}, {entry.scores for entry in study.catalogue.entries}
    for file in (folder.root / SCORES).glob("*.h5"):  # an interrupted or an older run may have left another copy
        if file.name not in listed and (stray := stored_entry(file)) and stray.recording in recordings:
            folder.remove(f"{SCORES}/{file.name}")
    for entry in wanted:
        folder.remove(f"{SCORES}/{entry.scores}")


def _erase_rows(study: Study, faces: set[tuple[str, int | None]]) -> None:
    """From the user's edited copies of the two tables, whose other rows stay as they are."""

    def is_wanted(row: Row) -> bool:
        return any((row.typed("video"), face) in faces for face in (None, row.whole("face")))

    for copy in (copy for name in (EVENTS_FILE, VIDEOS_FILE) for copy in edited_copies(study.folder.root / name)):
        with suppress(SheetError):  # it is then among the remains
            if rows := list(filter(is_wanted, read_sheet(copy, {"video": (), "face": ()}, ("video",)).rows)):
                study.folder.redact(copy.name, without_rows(rows))


def _remains(study: Study, gone: list[Entry]) -> list[Path]:
    folder, names = study.folder, [entry.name for entry in study.catalogue.entries]
    # A name that is also the end of another's would be found in that one's rows.
    signs = {entry.recording for entry in gone} - {entry.recording for entry in study.catalogue.entries} - {""}
    signs |= {entry.name for entry in gone if not any(entry.name in name for name in names)}
    stems = {Path(without_suffix(entry.name)).name for entry in gone} - {Path(without_suffix(n)).name for n in names}
    own_videos = {path for entry in (*gone, *study.catalogue.entries) for path in entry.paths}

    def tells(file: Path) -> bool:
        if not file.is_file() or folder.is_intact(file.relative_to(folder.root).as_posix()):
            return False
        if file.name.partition(".")[0] in stems:
            return os.path.realpath(file) not in own_videos
        is_text = file.suffix.lower() in _TEXTS and file.stat().st_size < _LARGEST_TEXT
        return is_text and any(map(file.read_bytes().__contains__, map(str.encode, signs)))

    return sorted(filter(tells, [*folder.root.iterdir(), *(folder.root / EXPORTS).rglob("*")]))
