"""ELAN files as labels."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from adsme_tf.databases.sheets import checked
from adsme_tf.databases.source import Source
from adsme_tf.databases.timed import Span, timed_clip
from adsme_tf.errors import SheetError
from adsme_tf.events import Clip

EVENT_TIER = "micro-expressions"
SOURCE_PROPERTY = "adsme_frames"  # a frame folder, which cannot be linked as media
FPS_PROPERTY = "adsme_fps"  # its rate, or the true rate of a slow-motion video


def read_elan(files: list[Path], fps: float | None = None) -> Source:
    return Source("elan", files[0] if len(files) == 1 else files[0].parent, [_clip(file, fps) for file in files])


def _clip(path: Path, fps: float | None) -> Clip:
    try:
        document = ElementTree.parse(checked(path)).getroot()
        properties = {entry.get("NAME"): entry.text or "" for entry in document.iter("PROPERTY")}
        media = next(
            (m for m in document.iter("MEDIA_DESCRIPTOR") if not m.get("MIME_TYPE", "").startswith("audio")), None
        )
        links = {"MEDIA_URL": properties.get(SOURCE_PROPERTY, "")} if media is None else media.attrib
        if not links["MEDIA_URL"]:
            raise SheetError(f"{path}: no video is linked")
        relative = links.get("RELATIVE_MEDIA_URL", "").removeprefix("file:")
        places = [Path(url2pathname(urlparse(links["MEDIA_URL"].replace("#", "%23").replace("?", "%3F")).path))]
        places += [path.parent / name for name in (relative, unquote(relative)) if name]
        tiers = _event_tiers(path, document)
        spans = [span for tier in tiers for span in _spans(path, document, tier, int(links.get("TIME_ORIGIN", 0)))]
        given = float(properties[FPS_PROPERTY]) if FPS_PROPERTY in properties else None
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise SheetError(f"{path}: not a readable ELAN file ({error})") from None
    # A linked video may be in slow motion: its labels are then timed by the rate at which it plays.
    rate = given if media is None and given else fps
    clip = timed_clip(path, places, spans, rate, tiers[0].get("PARTICIPANT", "") if tiers else "")
    return replace(clip, fps=given or clip.fps)


def _event_tiers(path: Path, document: Element) -> list[Element]:
    """The tiers with "micro" in their name, or else the only one that has timed annotations."""
    if named := [
        t for t in document.iter("TIER") if "micro" in t.attrib["TIER_ID"].lower() and "PARENT_REF" not in t.attrib
    ]:
        return named
    timed = [tier for tier in document.iter("TIER") if tier.find("ANNOTATION/ALIGNABLE_ANNOTATION") is not None]
    if len(timed) > 1:
        names = ", ".join(tier.attrib["TIER_ID"] for tier in timed)
        raise SheetError(f"{path}: which of the tiers {names} holds the labels? Rename it {EVENT_TIER}")
    return timed


def _spans(path: Path, document: Element, tier: Element, origin: int) -> list[Span]:
    """The emotion is on a dependent tier of that name if there is one, and otherwise the annotation's own text."""
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")}
    children = [t for t in document.iter("TIER") if t.get("PARENT_REF") == tier.attrib["TIER_ID"]]
    named = next((child for child in children if "emotion" in child.attrib["TIER_ID"].lower()), None)
    emotions = {} if named is None else {a.attrib["ANNOTATION_REF"]: _text(a) for a in named.iter("REF_ANNOTATION")}
    spans = []
    for annotation in tier.iter("ALIGNABLE_ANNOTATION"):
        name, start, end = (
            annotation.attrib["ANNOTATION_ID"],
            *(slots[annotation.attrib[f"TIME_SLOT_REF{n}"]] for n in "12"),
        )
        if start is None or end is None:
            raise SheetError(f"{path}: annotation {name} is not aligned to a time")
        emotion = _text(annotation) if named is None else emotions.get(name, "")
        spans.append(Span((origin + int(start)) / 1000, (origin + int(end)) / 1000, emotion))
    return spans


def _text(annotation: Element) -> str:
    return annotation.findtext("ANNOTATION_VALUE") or ""
