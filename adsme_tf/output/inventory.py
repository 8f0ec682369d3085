"""`videos.csv`: a row for each input and face, so that a failed video never looks like a calm one."""

from collections import Counter
from pathlib import Path

from adsme_tf.catalogue import Entry
from adsme_tf.events import VERDICTS
from adsme_tf.footage.frames import END
from adsme_tf.result import Result

COLUMNS = ["video", "face", "subject", "status", "seconds", "scored_seconds", "events", "expressions", "note"]
COLUMNS += [*VERDICTS, "threshold", "model", "baseline", "lost_frames", "later_parts", "recording"]
Row = dict[str, object]


def scored_row(entry: Entry, result: Result) -> Row:
    """`events` counts the model's own, as in `events.csv`; the three verdicts count what a review has made of them."""
    verdicts = Counter(event.decision or "undecided" for event in (*result.events, *result.rejected))
    return _identity(entry) | {
        "face": result.face,
        "status": result.status,
        "seconds": round(result.timeline.seconds, 2),
        "scored_seconds": round(result.scored_seconds, 2),
        "events": len(result.above(result.threshold)),
        "note": "; ".join(result.notes),
        **{verdict: verdicts[verdict] for verdict in VERDICTS},
        "threshold": round(result.threshold, 3),
        "model": result.provenance["model"],
        "baseline": result.provenance["baseline"],
        "lost_frames": " ".join(f"{first}..{last if last < END else ''}" for first, last in result.timeline.lost),
    }


def failed_row(entry: Entry, cause: str) -> Row:
    return _identity(entry) | {"face": entry.face, "status": "failed", "note": cause}


def _identity(entry: Entry) -> Row:
    parts = "|".join(Path(path).name.encode(errors="backslashreplace").decode() for path in entry.paths[1:])
    return {"video": entry.name, "subject": entry.subject, "later_parts": parts, "recording": entry.recording}
