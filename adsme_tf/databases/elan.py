"""ELAN files as labels."""

import os
from collections import defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes, urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from adsme_tf.databases.source import Source
from adsme_tf.databases.timed import Span, known_by_file_name, timed_clip
from adsme_tf.databases.worksheets import checked
from adsme_tf.errors import SheetError
from adsme_tf.events import ACCEPTED, REJECTED, VERDICTS, Clip, Label, overlaps
from adsme_tf.folders import original_of, was_edited
from adsme_tf.footage.containers import VIDEO_SUFFIXES

EVENT_TIER = "micro-expressions"
SOURCE_PROPERTY = "adsme_frames"  # a frame folder, which cannot be linked as media
FPS_PROPERTY = "adsme_fps"  # its rate, or the true rate of a slow-motion video
PARTS_PROPERTY = "adsme_later_parts"  # the files that follow the linked one, quoted as in a URL
FACE_PROPERTY, RECORDING_PROPERTY = "adsme_face", "adsme_recording"
_Texts = list[tuple[Label, str]]  # a tier's annotations: their milliseconds, without the last, and their text


def read_elan(files: list[Path], root: Path, fps: float | None = None) -> Source:
    source = Source("elan", root)
    seen: dict[tuple[str, int | None], Path] = {}
    for file in _without_copies(files, source.notes):
        clip = _clip(file, fps, source)
        if (other := seen.setdefault((clip.name, clip.face), file)) != file:
            raise SheetError(f"{file}: labels the same video as {other}, perhaps as another coder; give one of them")
        source.clips.append(clip)
    return replace(source, clips=known_by_file_name(source.clips))


def path_of(url: str) -> Path:
    """A media link as a path. A host makes it a UNC path, which Windows also writes with four or five slashes."""
    parsed = urlparse(url.replace("#", "%23").replace("?", "%3F"))
    host = "" if parsed.netloc in ("", "localhost") else f"//{parsed.netloc}"
    path = "//" + parsed.path.lstrip("/") if parsed.path.startswith("//") else host + parsed.path
    return Path(unquote(path) if path.startswith("//") else url2pathname(path))


def _without_copies(files: list[Path], notes: list[str]) -> list[Path]:
    """Where adsme has written an export again, the coder's work is in the copy that was set aside."""
    versions = defaultdict(list)
    for file in files:
        versions[original_of(file)].append(file)
    for original, alike in ((original, alike) for original, alike in versions.items() if alike[1:]):
        alike[:] = [file for file in alike if file != original or was_edited(file)]
        if alike[1:]:
            raise SheetError(f"{alike[0]}: both this and {alike[1].name} have been edited; move one of them away")
        notes.append(f"{alike[0]}: read in place of {original.name}, which is as adsme wrote it")
    return [file for file, *_ in versions.values()]


def _clip(path: Path, fps: float | None, source: Source) -> Clip:
    try:
        document = _Document(path)
        properties = {entry.get("NAME"): entry.text or "" for entry in document.root.iter("PROPERTY")}
        media = next(filter(_is_video, document.root.iter("MEDIA_DESCRIPTOR")), None)
        links = {"MEDIA_URL": properties.get(SOURCE_PROPERTY, "")} if media is None else media.attrib
        if not links["MEDIA_URL"]:
            raise SheetError(f"{path}: no video is linked")
        relative = links.get("RELATIVE_MEDIA_URL", "").removeprefix("file:")
        places = [path_of(links["MEDIA_URL"]), *(path.parent / name for name in (relative, unquote(relative)) if name)]
        tiers, origin = document.event_tiers(source.notes), int(links.get("TIME_ORIGIN", 0))
        spans = [span for tier in tiers for span in document.spans(tier, origin)]
        if RECORDING_PROPERTY in properties and REJECTED in document.tiers:
            spans += [span._replace(emotion="", verdict=REJECTED) for span in document.spans(REJECTED, origin)]
        source.is_review |= any(span.verdict != ACCEPTED for span in spans)
        given = float(properties[FPS_PROPERTY]) if FPS_PROPERTY in properties else None
        face = int(properties[FACE_PROPERTY]) if FACE_PROPERTY in properties else None
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise SheetError(f"{path}: not a readable ELAN file ({error})") from None
    parts = [Path(os.fsdecode(unquote_to_bytes(part))) for part in properties.get(PARTS_PROPERTY, "").split()]
    # A linked video may be in slow motion: its labels are then timed by the rate at which it plays.
    rate = given if given and (media is None or any(map(os.path.exists, places))) else fps
    clip = timed_clip(path, places, spans, rate, document.about(tiers[0], "PARTICIPANT") if tiers else "", parts)
    return replace(clip, fps=given or clip.fps, face=face, recording=properties.get(RECORDING_PROPERTY, ""))


def _is_video(media: Element) -> bool:
    """Systems call some video files sound, such as .3gp."""
    suffix = Path(media.get("MEDIA_URL", "")).suffix.lower()
    return suffix in VIDEO_SUFFIXES or not media.get("MIME_TYPE", "").startswith("audio")


class _Document:
    def __init__(self, path: Path) -> None:
        self.path, self.root = path, ElementTree.parse(checked(path)).getroot()
        self.tiers = {tier.attrib["TIER_ID"]: tier for tier in self.root.iter("TIER")}
        self._slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in self.root.iter("TIME_SLOT")}
        self._annotations = {a.attrib["ANNOTATION_ID"]: a for a in self.root.iterfind("TIER/ANNOTATION/*")}

    def event_tiers(self, notes: list[str]) -> list[str]:
        """The tiers with "micro" in their name, but not those under one; or else the only one that has times."""
        named = [name for name in self.tiers if "micro" in name.lower() and "microphone" not in name.lower()]
        if named := [name for name in named if not set(self._lineage(name)[1:]) & set(named)]:
            used = [name for name in named if len(self.tiers[name])] or named[:1]
            for pair in combinations(used, 2):
                self._check_one_coder(*pair)
            notes += [f"{self.path}: read the tiers {', '.join(used)} together"] * (len(used) > 1)
            return used
        timed = [name for name, tier in self.tiers.items() if tier.find("ANNOTATION/ALIGNABLE_ANNOTATION") is not None]
        if len(timed) > 1:
            raise SheetError(
                f"{self.path}: which of the tiers {', '.join(timed)} holds the labels? Rename it {EVENT_TIER}"
            )
        return timed

    def about(self, tier: str, attribute: str) -> str:
        return next(filter(None, (self.tiers[name].get(attribute) for name in self._lineage(tier))), "")

    def spans(self, tier: str, origin: int) -> list[Span]:
        """The emotion is on a dependent tier of that name if there is one, and otherwise the annotation's own text."""
        own = self._texts(tier)
        emotions, decisions = (self._details(tier, own, word) for word in ("emotion", "decision"))
        spans = []
        for index, (time, text) in enumerate(own):
            verdict = (decisions or {}).get(index, "").strip().lower() or ACCEPTED
            if verdict not in VERDICTS:
                raise SheetError(f"{self.path}: the decision {verdict!r} is not accepted, rejected or undecided")
            start, end = ((origin + millis) / 1000 for millis in (time.onset, time.offset + 1))
            spans.append(Span(start, end, text if emotions is None else emotions.get(index, ""), verdict))
        return spans

    def _check_one_coder(self, a: str, b: str) -> None:
        people = ({self.about(tier, who) for tier in (a, b)} - {""} for who in ("ANNOTATOR", "PARTICIPANT"))
        times = ([time for time, _ in self._texts(tier)] for tier in (a, b))
        if any(len(names) > 1 for names in people) or any(True for _ in overlaps(*times)):
            raise SheetError(
                f"{self.path}: the tiers {a} and {b} seem to be of two coders or people; leave 'micro' in one name only"
            )

    def _lineage(self, tier: str) -> list[str]:
        names = [tier]
        while (parent := self.tiers[names[-1]].get("PARENT_REF")) in self.tiers and parent not in names:
            names.append(str(parent))
        return names

    def _details(self, tier: str, own: _Texts, word: str) -> dict[int, str] | None:
        """For each annotation, the text that lies within it on a dependent tier with `word` in its name."""
        child = next((n for n, t in self.tiers.items() if t.get("PARENT_REF") == tier and word in n.lower()), None)
        if child is None:
            return None
        details = self._texts(child)
        return {i: details[j][1] for i, j in overlaps([time for time, _ in own], [time for time, _ in details])}

    def _texts(self, tier: str) -> _Texts:
        """An annotation without times of its own has those of the one that it refers to."""
        texts = []
        for annotation in self.tiers[tier].iterfind("ANNOTATION/*"):
            timed = annotation
            for _ in self._lineage(tier)[1:]:
                timed = self._annotations[timed.get("ANNOTATION_REF", timed.attrib["ANNOTATION_ID"])]
            start, end = (self._slots[timed.attrib[f"TIME_SLOT_REF{nth}"]] for nth in "12")
            if start is None or end is None:
                raise SheetError(f"{self.path}: annotation {annotation.get('ANNOTATION_ID')} is not aligned to a time")
            texts.append(
                (Label(int(start), max(int(start), int(end) - 1)), annotation.findtext("ANNOTATION_VALUE") or "")
            )
        return texts
