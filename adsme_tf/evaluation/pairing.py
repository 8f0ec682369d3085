"""Which of the labelled videos each video with events is. Two videos' events are never pooled."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from adsme_tf.databases.video_names import VideoNames, closeness
from adsme_tf.errors import SheetError
from adsme_tf.events import Clip


def pair_videos(truth: list[Clip], found: list[Clip], by_subject: bool, path: Path) -> dict[int, int]:
    """The index in `truth` for those of `found` that have one: by a recording's checksum, or else by name.

    `by_subject` says whether the two sides use the same codes for people. `path` is named in errors.
    """
    names, recordings = VideoNames(truth), defaultdict(list)
    for index, clip in enumerate(truth):
        recordings[clip.recording].append(index)
    pairs: dict[int, int] = {}

    def same_recording(clip: Clip, named: bool) -> list[int]:
        copies = recordings[clip.recording] if clip.recording else []
        return [index for index in copies if index in names.fits(clip.name)] if named and copies else copies

    def same_name(clip: Clip) -> list[int]:
        fits = [
            i
            for i in names.fits(clip.name, clip.subject * by_subject)
            if not (truth[i].face and clip.face) or truth[i].face == clip.face
        ]
        return [index for index in fits if truth[index].face == clip.face] or fits

    # Identical copies have one checksum, so a name decides first among those. A name that fits several videos waits
    # until the others have been taken.
    searches: list[Callable[[Clip], list[int]]] = [
        partial(same_recording, named=True),
        partial(same_recording, named=False),
        same_name,
        same_name,
    ]
    for turn, search in enumerate(searches, 1):
        taken, claims = set(pairs.values()), defaultdict(list)
        for position, clip in enumerate(found):
            fits = [] if position in pairs else [index for index in search(clip) if index not in taken]
            if len(fits) > 1 and turn < len(searches):
                continue
            if len(fits) > 1:
                raise SheetError(
                    f"{path}: {clip.name} may be {_either(truth, fits)}; give more of its path, or its subject"
                )
            for index in fits:
                claims[index].append(position)
        for index, rivals in claims.items():
            ranks = [closeness(found[position].name, truth[index].name) for position in rivals]
            top = max(ranks)
            if len(best := [position for position, rank in zip(rivals, ranks) if rank == top]) > 1:
                raise SheetError(
                    f"{path}: the labels of {truth[index].name} may be those of {_either(found, best)}; "
                    "give the labels more of the path, or the subject or face"
                )
            if len({found[best[0]].recording, truth[index].recording} - {""}) > 1:
                raise SheetError(
                    f"{path}: its {found[best[0]].name} is another recording or face than the labels'; "
                    "to compare them all the same, empty the labels' recording column"
                )
            pairs[best[0]] = index
    return pairs


def _either(clips: list[Clip], indices: list[int]) -> str:
    a, b = (clips[index] for index in indices[:2])
    if a.name != b.name:
        return f"{a.name} or {b.name}"
    return f"face {a.face} or face {b.face}" if a.face != b.face else f"subject {a.subject} or subject {b.subject}"
