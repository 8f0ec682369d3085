"""An event's pictures for the review page: one sheet of frames, plain and magnified, and its measured movement."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from adsme_tf.events import Event
from adsme_tf.files import replacing, write_text
from adsme_tf.footage.excerpts import BORDER, CELL, VIEW_POSE, VIEW_SIZE, Excerpt, Film, without_eyes
from adsme_tf.footage.flow import CELLS
from adsme_tf.result import Result

COLUMNS = 8  # frames along a sheet's row; the magnified frames follow the plain ones
_MAGNIFICATION = 6
MAX_FRAMES = 320  # in a loop; a longer event, as the paper's threshold can give, shows evenly spaced frames
_MARGIN_S = 0.12  # on each side, for moving the onset and the offset
_ARROWS = 14
_GRID = np.dstack(np.meshgrid(*[np.arange(VIEW_SIZE, dtype=np.float32)] * 2))


def make_loops(result: Result, events: Sequence[Event], folder: Path, film: Film | None = None) -> None:
    """Write the loops that `folder` lacks, unless the video has gone or changed since it was scored."""
    new = [event for event in events if not _file(folder, event, ".json").exists()]
    if not (new and result.has_its_footage):
        return
    margin = int(np.clip(round(_MARGIN_S / result.timeline.interval), 4, 10))
    wanted = [result.frames_of(event, margin) for event in new]
    for index, excerpt in result.excerpts([run[:: -(-len(run) // MAX_FRAMES)] for run in wanted], film):
        _write_loop(result, new[index], excerpt, folder)


def read_loop(folder: Path, event: Event) -> dict[str, Any] | None:
    path = _file(folder, event, ".json")
    return json.loads(path.read_bytes()) | {"sheet": _file(folder, event, ".jpg").name} if path.exists() else None


def _file(folder: Path, event: Event, suffix: str) -> Path:
    return folder / f"{event.onset}-{event.offset}{suffix}"


def _write_loop(result: Result, event: Event, excerpt: Excerpt, folder: Path) -> None:
    moved = without_eyes(excerpt.displacement())
    moved -= moved[excerpt.index_of(event.onset)].copy()
    tiles = [*excerpt.views, *map(_magnified, excerpt.views, moved)]
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)
    sheet = cv2.vconcat([cv2.hconcat(tiles[start : start + COLUMNS]) for start in range(0, len(tiles), COLUMNS)])
    with replacing(_file(folder, event, ".jpg")) as draft:
        draft.write_bytes(cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].data)

    pose = result.pose_at(event.apex_s)
    place = VIEW_POSE.to_pixels((complex(event.x, event.y) - pose.origin) / pose.axis)
    cells = moved.reshape(len(moved), -1)
    peak = cells[excerpt.index_of(event.apex)]
    strongest = np.argsort(-np.abs(peak))[:_ARROWS]
    largest = float(np.abs(peak).max()) + 1e-9
    along = (cells[:, strongest] @ peak[strongest].conj()).real / (np.sum(np.abs(peak[strongest]) ** 2) + 1e-18)
    rows, columns = (CELL * (index + BORDER + 0.5) for index in divmod(strongest, CELLS))
    arrows = np.stack([columns, rows, peak[strongest].real / largest, peak[strongest].imag / largest], axis=1)
    facts = {
        "frames": excerpt.numbers,
        "times": [round(result.timeline.time_of(number), 4) for number in excerpt.numbers],
        "trace": (100 * largest * along.astype(float)).round(3).tolist(),  # per cent of the eye span
        "place": [round(place.real, 1), round(place.imag, 1)],
        "arrows": arrows.round(2).tolist(),
    }
    write_text(_file(folder, event, ".json"), json.dumps(facts))  # last, since it marks the loop as whole


def _magnified(view: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """The view with the skin pushed further along the way that it has gone."""
    cells = cv2.copyMakeBorder(moved.view(np.float32).reshape(CELLS, CELLS, 2), *[BORDER] * 4, cv2.BORDER_CONSTANT)
    extra = cv2.GaussianBlur(cells, (5, 5), 1.0) * (_MAGNIFICATION * VIEW_POSE.eye_span)
    limit = 0.2 * VIEW_POSE.eye_span  # beyond this a face tears
    where = _GRID - cv2.resize(limit * np.tanh(extra / limit), (VIEW_SIZE, VIEW_SIZE))
    return cv2.remap(view, where, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
