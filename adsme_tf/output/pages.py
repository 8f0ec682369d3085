"""`report.html`, with each video's data and pictures in `report/`. The page opens from disk and loads nothing else."""

import base64
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from adsme_tf.catalogue import Entry
from adsme_tf.decisions import Decision
from adsme_tf.events import Event, touched
from adsme_tf.files import write_text
from adsme_tf.folders import Folder
from adsme_tf.footage.excerpts import VIEW_SIZE, Film
from adsme_tf.output import loops
from adsme_tf.output.inventory import Row
from adsme_tf.result import Result, table_of

PAGE_FILE, PICTURES = "report.html", "report"
_MORE_ALARMS = 8  # the slider goes down to the score that normal footage reaches this many times as often
_CURVE_RATE, _CURVE_POINTS = 25, 36_000  # a second, and at most


def render_table(results: Iterable[Result], failures: Sequence[str] = ()) -> str:
    """The events as a notebook shows them."""
    columns, rows = table_of(results)
    notes = [(r.clip.name, note) for r in results for note in ["no event"] * (not r.events) + r.notes + r.caveats]
    return _render("table.html", columns=columns, rows=rows, notes=notes + [("", failure) for failure in failures])


def home_of(result: Result) -> str:
    """The folder of a result's pictures, within the study's."""
    return f"{PICTURES}/{result.provenance['recipe']}"


def add_pictures(result: Result, root: Path, decisions: list[Decision], film: Film | None = None) -> None:
    loops.make_loops(result, _shown(result, decisions), root / home_of(result), film)


def add_video(result: Result, root: Path, entry: Entry) -> dict[str, Any]:
    """Write what the page loads when a video is opened, and give its line in the index. It holds no path."""
    add_pictures(result, root, entry.decisions)
    home, timeline = root / home_of(result), result.timeline
    candidates = [asdict(event) | {"loop": loops.read_loop(home, event)} for event in _shown(result, entry.decisions)]
    data = {"candidates": candidates, "spans": result.spans, "floor": _floor(result)} | _curves(result)
    write_text(home / "data.js", f"adsme.loaded({json.dumps(home.name)}, {json.dumps(data)});\n")
    return {
        "id": entry.key,
        "recording": entry.recording,
        "home": home.name,
        "name": entry.name,
        "fps": result.clip.fps,
        "face": entry.face,
        "followed": result.face,
        "frames": timeline.numbers[[0, -1]].tolist(),
        "stride": timeline.stride,
        "seconds": timeline.seconds,
        "interval": timeline.interval,
        "threshold": result.threshold,
        "events": [{"onset": event.onset, "apex": event.apex, "offset": event.offset} for event in result.events],
        "notes": result.notes + result.caveats,
        "subject": entry.subject,
        "decisions": [asdict(d.label) | {"verdict": d.verdict, "note": d.note} for d in entry.decisions],
    }


def write_page(path: Path, videos: list[dict[str, Any]], failed: list[Row]) -> None:
    faces = Counter(video["name"] for video in videos)
    videos = [v | {"title": v["name"] + f", face {v['followed']}" * (faces[v["name"]] > 1)} for v in videos]
    failures = [f"{row['video']}: {row['note']}" for row in failed]
    sheet = {"size": VIEW_SIZE, "columns": loops.COLUMNS}
    write_text(path, _render("report.html", run={"videos": videos, "failures": failures, "sheet": sheet}))


def drop_other_pictures(folder: Folder, homes: set[str]) -> None:
    """The folder may be sent on, so it must hold no face but those of its results."""
    for home in (f"{PICTURES}/{path.name}" for path in list((folder.root / PICTURES).glob("[0-9a-f]" * 16))):
        for file in list((folder.root / home).glob("*")) if home not in homes else []:
            folder.remove(f"{home}/{file.name}")


def _render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def _floor(result: Result) -> float:
    rate = result.provenance["false_alarms"] or result.calibration.rate(result.threshold)
    return min(result.threshold, result.calibration.threshold(_MORE_ALARMS * max(rate, 1.0)))


def _shown(result: Result, decisions: list[Decision]) -> list[Event]:
    floor, decided = _floor(result), touched(result.candidates, [decision.label for decision in decisions])
    return [event for index, event in enumerate(result.candidates) if event.score > floor or index in decided]


def _curves(result: Result) -> dict[str, Any]:
    """The score and each block's surprise at their highest in each bin of time, as bytes."""
    seconds = result.timeline.seconds
    bins = int(np.clip(seconds * min(_CURVE_RATE, 1 / result.timeline.interval), 2, _CURVE_POINTS))
    top = max(1.5 * result.threshold, min(1.05 * float(result.curve.max()), 4 * result.threshold), 1e-6)
    surprise = np.median(result.log_likelihood, axis=0) - result.log_likelihood
    rows = np.column_stack([result.curve / top, surprise / (np.percentile(surprise, 99.9) + 1e-6)])
    table = np.zeros((bins, rows.shape[1]), np.uint8)
    where = np.minimum(result.time / seconds * bins, bins - 1).astype(int)
    np.maximum.at(table, where, (255 * rows.clip(0, 1)).astype(np.uint8))
    return {"top": top, "bins": bins, "curves": base64.b64encode(table.T.tobytes()).decode()}


@cache
def _templates() -> jinja2.Environment:
    return jinja2.Environment(loader=jinja2.PackageLoader("adsme_tf.output"), autoescape=True)
