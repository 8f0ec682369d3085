"""The formats that `--format` names. Most give a file for each video; the rest give one for the whole run."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path, PurePosixPath

from adsme_tf.errors import AdsmeError
from adsme_tf.files import write_json, write_table, write_text
from adsme_tf.footage.frames import VIDEO_SUFFIXES
from adsme_tf.output.annotated import write_annotated
from adsme_tf.output.elan import write_elan
from adsme_tf.result import Result

EXPORTS = "exports"
JSON_VERSION = 1
BORIS_BEHAVIOUR = "micro-expression"


def write_boris(result: Result, path: Path) -> None:
    """The workbook that BORIS imports into an open observation: one row starts a state event and one stops it."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["time", "subject", "code", "modifier", "comment"])
    for start, end, event in result.intervals(gap=0.001):  # a stop and a start at one time would be ambiguous
        comment = "; ".join(filter(None, [event.movement, f"score {event.score}", event.note]))
        for time, remark in ((start, comment), (end, "")):
            texts = [ILLEGAL_CHARACTERS_RE.sub(" ", text) for text in ("", BORIS_BEHAVIOUR, event.emotion, remark)]
            sheet.append([round(time, 3), *texts])
    for row in sheet.iter_rows(min_col=2):
        for cell in row:
            cell.data_type = "s"  # text that starts with "=" stays text
    book.save(path)


def write_subtitles(result: Result, path: Path) -> None:
    """SubRip or WebVTT, by the suffix."""
    is_vtt = path.suffix == ".vtt"

    def clock(seconds: float) -> str:
        whole, millis = divmod(round(1000 * seconds), 1000)
        return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{'.' if is_vtt else ','}{millis:03}"

    cues = ["WEBVTT\n"] if is_vtt else []
    for number, (start, end, event) in enumerate(result.intervals(), 1):
        text = " ".join(f"{event.caption} {event.note}".split())
        # SubRip has no escapes, and players take what is in angle or curly brackets for styling.
        text = html.escape(text, quote=False) if is_vtt else text.translate(str.maketrans("<>{}", "‹›()"))
        cues.append(f"{number}\n{clock(start)} --> {clock(end)}\n{text}\n")
    write_text(path, "".join(f"{cue}\n" for cue in cues))


def write_plot(result: Result, path: Path) -> None:
    from adsme_tf.output.plots import save_figure

    save_figure(result.plot(), path)


def write_events_json(results: Iterable[Result], path: Path) -> None:
    videos = [
        {"video": r.clip.name, "frames": len(r.timeline.numbers), "threshold": r.threshold, "notes": r.notes}
        | {"reviewed": r.reviewed is not None, "provenance": r.provenance, "spans": r.spans}
        | {"events": [asdict(event) for event in r.events]}
        for r in results
    ]
    write_json(path, "adsme events", JSON_VERSION, {"videos": videos})


def write_challenge_2023(results: Iterable[Result], path: Path) -> None:
    rows = [[_bare(r.clip.name), event.onset, event.offset, "me"] for r in results for event in r.events]
    write_table(path, ["vid", "onset", "offset", "type"], rows)


def write_challenge_2024(results: Iterable[Result], path: Path) -> None:
    rows = [
        [_subject(r.clip.path), _bare(r.clip.name), event.onset, event.offset, event.emotion]
        for r in results
        for event in r.events
    ]
    write_table(path, ["subject", "video", "onset", "offset", "emotion"], rows)


FOR_EACH_VIDEO: dict[str, tuple[str, Callable[[Result, Path], None]]] = {
    "elan": (".eaf", write_elan),
    "boris": (".boris.xlsx", write_boris),
    "srt": (".srt", write_subtitles),
    "vtt": (".vtt", write_subtitles),
    "mp4": (".annotated.mp4", write_annotated),
} | {kind: (f".{kind}", write_plot) for kind in ("png", "svg", "pdf")}
FOR_THE_RUN: dict[str, tuple[str, Callable[[Iterable[Result], Path], None]]] = {
    "json": ("events.json", write_events_json),
    "megc2023": ("megc2023.csv", write_challenge_2023),
    "megc2024": ("megc2024.csv", write_challenge_2024),
}


def parse_formats(formats: str | Iterable[str]) -> list[str]:
    """Names, each of which may be a list with commas."""
    known = [*FOR_EACH_VIDEO, *FOR_THE_RUN]
    names = re.findall(r"[^,\s]+", (formats if isinstance(formats, str) else ",".join(formats)).lower())
    if unknown := [name for name in names if name not in known]:
        raise AdsmeError(f"no format is called {unknown[0]!r}; choose from {', '.join(known)}")
    return list(dict.fromkeys(names))


def file_stems(names: Sequence[str]) -> list[str]:
    """Each video's name without its extension, unless two would then be alike."""
    counts = Counter(_bare(name).lower() for name in names)
    return [_bare(name) if counts[_bare(name).lower()] == 1 else name for name in names]


def _bare(name: str) -> str:
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in VIDEO_SUFFIXES else name


def _subject(path: Path) -> str:
    """As the databases give it: a folder such as s15, or the start of a name such as 006_1. Otherwise unknown."""
    if re.fullmatch(r"(sub|s)\d+", path.parent.name, re.IGNORECASE):
        return path.parent.name
    return match[1] if (match := re.fullmatch(r"(\d{3})_\d+", path.stem)) else ""
