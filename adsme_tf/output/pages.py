"""`report.html`, with each video's data and pictures in `report/`. The page opens from disk and loads nothing else."""

import base64
import json
import re
import shutil
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from adsme_tf.events import Event, shared_frames
from adsme_tf.files import short_hash, write_text
from adsme_tf.footage.excerpts import VIEW_SIZE, Film
from adsme_tf.output import loops
from adsme_tf.output.review import Decision
from adsme_tf.result import Result

PAGE_FILE, PICTURES = "report.html", "report"
_MORE_ALARMS = 8  # the slider goes down to the score that normal footage reaches this many times as often
_CURVE_RATE, _CURVE_POINTS = 25, 36_000  # a second, and at most


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def add_pictures(result: Result, folder: Path, decisions: list[Decision], film: Film | None = None) -> None:
    loops.make_loops(result, _shown(result, decisions), _home(result, folder), film)


def add_video(result: Result, folder: Path, decisions: list[Decision]) -> dict[str, Any]:
    """Write what the page loads when a video is opened, and give its line in the index."""
    add_pictures(result, folder, decisions)
    home, clip, timeline = _home(result, folder), result.clip, result.timeline
    candidates = [asdict(event) | {"loop": loops.read_loop(home, event)} for event in _shown(result, decisions)]
    data = {"candidates": candidates, "spans": result.spans, "floor": _floor(result)} | _curves(result)
    write_text(home / "data.js", f"adsme.loaded({json.dumps(home.name)}, {json.dumps(data)});\n")
    return {
        # Decisions are kept under this, so it must outlast a change of model, threshold or output folder.
        "id": short_hash(str(clip.path), result.provenance["recording"]),
        "recording": result.provenance["recording"],
        "home": home.name,
        "name": clip.name,
        "path": clip.path.as_posix(),
        "fps": clip.fps,
        "face": clip.face,
        "frames": timeline.numbers[[0, -1]].tolist(),
        "seconds": timeline.seconds,
        "interval": timeline.interval,
        "threshold": result.threshold,
        "events": len(result.events),
        "notes": result.notes + result.caveats,
        "subject": next((decision.subject for decision in decisions if decision.subject), ""),
        "decisions": [asdict(d.label) | {"verdict": d.verdict, "note": d.note} for d in decisions],
    }


def write_page(path: Path, videos: list[dict[str, Any]], failures: list[str]) -> None:
    sheet = {"size": VIEW_SIZE, "columns": loops.COLUMNS}
    write_text(path, render("report.html", run={"videos": videos, "failures": failures, "sheet": sheet}))


def drop_other_pictures(folder: Path, videos: list[dict[str, Any]]) -> None:
    """The folder may be sent on, so it must not hold the faces of an earlier run."""
    kept = {video["home"] for video in videos}
    for home in (folder / PICTURES).glob("*"):
        if re.fullmatch("[0-9a-f]{16}", home.name) and home.name not in kept:
            shutil.rmtree(home)


def _home(result: Result, folder: Path) -> Path:
    return folder / PICTURES / result.provenance["recipe"]


def _floor(result: Result) -> float:
    rate = result.provenance["false_alarms"] or result.calibration.rate(result.threshold)
    return min(result.threshold, result.calibration.threshold(_MORE_ALARMS * max(rate, 1.0)))


def _shown(result: Result, decisions: list[Decision]) -> list[Event]:
    floor = _floor(result)
    return [e for e in result.candidates if e.score > floor or any(shared_frames(e, d.label) for d in decisions)]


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
