"""What output folders know of the videos that a review, an export or a table of events names."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from adsme_tf.catalogue import EXPORTS, VIDEOS_FILE, Catalogue, Entry
from adsme_tf.databases.sheets import NoHeaderError, read_sheet
from adsme_tf.errors import StorageError
from adsme_tf.events import Clip, Label
from adsme_tf.footage.frames import END
from adsme_tf.footage.inputs import is_output_folder, subfolders

_INVENTORY = ("video", "face", "status", "lost_frames", "later_parts", "recording")


class Studies:
    """The output folders near a file: its own folder or the working one, those within them, and those beside them."""

    def __init__(self, near: Path) -> None:
        self._near = near.absolute().parent

    def entry_of(self, clip: Clip) -> Entry | None:
        """The entry of a clip's recording. One whose files are still there comes first, then one of its name."""
        copies = self._by_recording.get(clip.recording, [])
        return max(copies, key=lambda entry: (entry.clip.path.exists(), entry.name == clip.name), default=None)

    @cached_property
    def _by_recording(self) -> dict[str, list[Entry]]:
        folders, found = [self._near, Path.cwd()], defaultdict(list)
        for above in (*folders, self._near.parent):
            with suppress(OSError):
                folders += [above, *subfolders(above)]
        for folder in dict.fromkeys(folders):
            with suppress(StorageError, OSError):
                for entry in Catalogue.load(folder).entries if is_output_folder(folder) else []:
                    found[entry.recording].append(entry)
        return found


def exported_entry(file: Path, suffix: str) -> Entry | None:
    """The entry that a file in a study's `exports` was written for."""
    for exports in (folder for folder in file.absolute().parents if folder.name == EXPORTS):
        if is_output_folder(exports.parent):
            stem = file.absolute().relative_to(exports).as_posix().removesuffix(suffix)
            return next((entry for entry in Catalogue.load(exports.parent).entries if entry.stem == stem), None)
    return None


@dataclass(frozen=True)
class Spotted:
    """A row of `videos.csv`."""

    clip: Clip
    unread: tuple[Label, ...]  # the frames that could not be read, which are all of them if it failed
    later_parts: tuple[str, ...] = ()


def spotted_beside(events: Path) -> list[Spotted]:
    """The videos that a table of adsme's events was made from, if their `videos.csv` is beside it or its `exports`."""
    events = events.absolute()
    exports = next((folder for folder in (events, *events.parents) if folder.name == EXPORTS), events)
    is_ours = exports.name == EXPORTS or re.match("events|review", events.name)
    if not (is_ours and (path := exports.with_name(VIDEOS_FILE)).is_file()):
        return []
    spotted = []
    with suppress(NoHeaderError):
        for row in read_sheet(path, dict.fromkeys(_INVENTORY, ()), _INVENTORY).rows:
            spans = "0.." if row.text("status") == "failed" else row.text("lost_frames")
            ends = (span.partition("..") for span in spans.split())
            unread = tuple(Label(int(first), int(last or END)) for first, _, last in ends)
            clip = Clip(row.typed("video"), Path(), face=row.whole("face"), recording=row.text("recording"))
            spotted.append(Spotted(clip, unread, tuple(filter(None, row.typed("later_parts").split("|")))))
    return spotted
