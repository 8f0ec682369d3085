"""Taking saved reviews into a study. Each adds to the decisions that are there."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from adsme_tf.catalogue import Entry, common_tail
from adsme_tf.databases.manifest import decision_of, has_frames, read_table
from adsme_tf.databases.rows import Row
from adsme_tf.databases.video_names import VideoNames
from adsme_tf.decisions import Decision, merged
from adsme_tf.errors import SheetError
from adsme_tf.events import UNDECIDED, Clip
from adsme_tf.files import short_hash
from adsme_tf.progress import Progress


@dataclass
class _Video:
    """What a review says of one face in one recording."""

    clip: Clip
    rows: list[Row] = field(default_factory=list)
    decisions: list[Decision] = field(default_factory=list)


class Review:
    """A saved review. Reading it checks every row, so that a bad one stops a command before any work."""

    def __init__(self, path: Path) -> None:
        self.path = path
        sheet = read_table(path, ("video", "onset", "offset"))
        self._notes = sheet.notes
        known = {row.typed("video"): row.text("recording") for row in sheet.rows if row.text("recording")}
        videos: dict[tuple[str, str, int | None], _Video] = {}
        for row in sheet.rows:
            name, face = row.typed("video"), row.whole("face")
            recording = (row.text("recording") or known.get(name, "")).lower()  # a row added by hand has none
            clip = Clip(name, Path(name), face=face, recording=recording)
            video = videos.setdefault((name, recording, None if recording else face), _Video(clip))
            video.rows.append(row)
            if has_frames(row) and not (row.text("untouched") and decision_of(row) == UNDECIDED):
                label = replace(row.label(), emotion=row.typed("emotion"))
                video.decisions.append(Decision(label, decision_of(row), row.typed("note")))
        self._videos = list(videos.values())

    def add_to(self, entries: list[Entry], progress: Progress, is_the_folder_s: bool = False) -> None:
        """The folder's own review.csv is read at every run, so each of its rows counts only the first time."""
        shares = self._share_out(entries)
        if not is_the_folder_s and not any(shares):
            raise SheetError(f"{self.path}: holds no decision on a recording in this study")
        strays = [video.clip.name for video, entry in zip(self._videos, shares) if not entry and video.decisions]
        notes = [f"{self.path}: left out {name}, since no video here is that recording and face" for name in strays]
        gathered: dict[Entry, list[_Video]] = defaultdict(list)
        for video, entry in zip(self._videos, shares):
            if entry:
                gathered[entry].append(video)
        for entry, videos in gathered.items():
            facts: list[Decision | str] = [decision for video in videos for decision in video.decisions]
            facts += [row.subject for video in videos for row in video.rows if row.subject][:1]
            if is_the_folder_s:
                read, entry.rows_read = set(entry.rows_read), list(map(short_hash, facts))
                facts = [fact for fact, mark in zip(facts, entry.rows_read) if mark not in read]
            entry.subject = next((fact for fact in facts if isinstance(fact, str)), entry.subject)
            entry.decisions, changed = merged(entry.decisions, [fact for fact in facts if isinstance(fact, Decision)])
            if changed:
                notes.append(f"{self.path}: changed {changed} of the earlier verdicts on {entry.name}")
            _, outdated = merged(entry.decisions, [made for video in videos for made in video.decisions])
            if is_the_folder_s and outdated:
                notes.append(f"{self.path}: a later review has changed {outdated} of its verdicts on {entry.name}")
        for note in self._notes + notes:
            progress.say(f"note: {note}")

    def rows_on(self, wanted: list[Entry], entries: list[Entry]) -> list[Row]:
        """The rows that are about some of a study's entries."""
        shares = zip(self._videos, self._share_out(entries))
        return [row for video, entry in shares if entry in wanted for row in video.rows]

    def _share_out(self, entries: list[Entry]) -> list[Entry | None]:
        """Each video's entry: by its checksum, since files move and are replaced; by its name only without one."""
        by_recording, by_name = defaultdict(list), defaultdict(list)
        for entry in entries:
            by_recording[entry.recording].append(entry)
            by_name[entry.name].append(entry)
        paths = VideoNames([Clip(entry.paths[0], Path()) for entry in entries])
        shares: list[Entry | None] = []
        for clip in (video.clip for video in self._videos):
            if clip.recording:
                copies = by_recording[clip.recording]
                fits = [entry for entry in copies if entry.name == clip.name][:1]
                fits = fits or sorted(copies, key=lambda entry: -common_tail(Path(entry.paths[0]), clip.path))[:1]
            else:
                fits = by_name.get(clip.name) or [entries[index] for index in paths.fits(clip.name)]
                fits = [entry for entry in fits if entry.face == clip.face] or [
                    e for e in fits if not (e.face and clip.face)
                ]
            if len(fits) > 1:
                raise SheetError(
                    f"{self.path}: {clip.name} fits {len(fits)} rows of videos.csv; give its name and face from there"
                )
            shares.append(fits[0] if fits else None)
        return shares
