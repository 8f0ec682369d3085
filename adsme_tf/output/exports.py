"""The formats that `--format` names. Most give a file for each video; the rest give one for the whole study."""

import html
import io
import re
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path

from adsme_tf.catalogue import EXPORTS, Entry
from adsme_tf.databases.exported import BORIS_BEHAVIOUR, BORIS_SUFFIX, JSON_KIND, JSON_VERSION
from adsme_tf.errors import AdsmeError
from adsme_tf.events import UNDECIDED, Event
from adsme_tf.files import write_json, write_text
from adsme_tf.output.annotated import write_annotated
from adsme_tf.output.elan import write_elan
from adsme_tf.output.inventory import Row
from adsme_tf.output.megc import write_challenge_2023, write_challenge_2024
from adsme_tf.result import Result


def write_boris(result: Result, path: Path) -> None:
    """The workbook that BORIS imports into an open observation: one row starts a state event and one stops it."""
    import openpyxl
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["time", "subject", "code", "modifier", "comment"])
    for start, end, event in result.intervals(gap=0.001):  # a stop and a start at one time would be ambiguous
        comment = "; ".join(filter(None, [event.movement, f"score {event.score}", event.decision, event.note]))
        for time, remark in ((start, comment), (end, "")):
            texts = [ILLEGAL_CHARACTERS_RE.sub(" ", text) for text in ("", BORIS_BEHAVIOUR, event.emotion, remark)]
            sheet.append([round(time, 3), *texts])
    for row in sheet.iter_rows(min_col=2):
        for cell in row:
            cell.data_type = "s"  # text that starts with "=" stays text
    book.save(packed := io.BytesIO())  # in memory, since openpyxl leaves its file open on a full disk
    path.write_bytes(packed.getvalue())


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


def write_events_json(results: Iterable[Result], failed: list[Row], path: Path) -> None:
    """A video is `reviewed` once each of its events has a verdict. Failed ones stand apart from those with no event."""

    def record(event: Event) -> dict[str, object]:
        return asdict(event) | {"decision": event.decision or UNDECIDED}

    videos = [
        {"video": r.clip.name, "face": r.face, "subject": r.clip.subject, "status": r.status}
        | {"frames": len(r.timeline.numbers), "threshold": r.threshold, "notes": r.notes}
        | {"reviewed": bool(r.decisions) and all(event.decision != UNDECIDED for event in r.events)}
        | {"provenance": r.provenance, "spans": r.spans}
        | {"events": list(map(record, r.events)), "rejected": list(map(record, r.rejected))}
        for r in results
    ]
    others = [{name: row[name] for name in ("video", "face", "subject", "status", "note")} for row in failed]
    write_json(path, JSON_KIND, JSON_VERSION, {"videos": videos, "failed": others})


FOR_EACH_VIDEO: dict[str, tuple[str, Callable[[Result, Path], None]]] = {
    "elan": (".eaf", write_elan),
    "boris": (BORIS_SUFFIX, write_boris),
    "srt": (".srt", write_subtitles),
    "vtt": (".vtt", write_subtitles),
    "mp4": (".annotated.mp4", write_annotated),
} | {kind: (f".{kind}", write_plot) for kind in ("png", "svg", "pdf")}
FOR_THE_STUDY: dict[str, tuple[str, Callable[[Iterable[Result], list[Row], Path], None]]] = {
    "json": (f"{EXPORTS}/events.json", write_events_json),
    "megc2023": (f"{EXPORTS}/megc2023.csv", write_challenge_2023),
    "megc2024": (f"{EXPORTS}/megc2024.csv", write_challenge_2024),
}


def parse_formats(formats: str | Iterable[str]) -> list[str]:
    """Names, each of which may be a list with commas."""
    known = [*FOR_EACH_VIDEO, *FOR_THE_STUDY]
    names = re.findall(r"[^,\s]+", (formats if isinstance(formats, str) else ",".join(formats)).lower())
    if unknown := [name for name in names if name not in known]:
        raise AdsmeError(f"no format is called {unknown[0]!r}; choose from {', '.join(known)}")
    return list(dict.fromkeys(names))


def file_of(entry: Entry, kind: str) -> str:
    return f"{EXPORTS}/{entry.stem}{FOR_EACH_VIDEO[kind][0]}"


def files_of_study(entries: list[Entry]) -> list[str]:
    """The name of every export that a study could have."""
    own = [file_of(entry, kind) for entry in entries if entry.stem for kind in FOR_EACH_VIDEO]
    return own + [name for name, _ in FOR_THE_STUDY.values()]
