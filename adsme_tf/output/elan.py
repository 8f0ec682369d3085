"""Writing ELAN's annotation format, EAF 3.0."""

import mimetypes
import os
import re
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from urllib.parse import quote
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from adsme_tf.databases.elan import (
    EVENT_TIER,
    FACE_PROPERTY,
    FPS_PROPERTY,
    PARTS_PROPERTY,
    RECORDING_PROPERTY,
    SOURCE_PROPERTY,
)
from adsme_tf.events import REJECTED
from adsme_tf.result import Result

_SCHEMA = {"xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance"}
_SCHEMA["xsi:noNamespaceSchemaLocation"] = "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_elan(result: Result, path: Path) -> None:
    """A tier of events with their details on dependent tiers, and tiers of what was rejected and unscored."""
    now = datetime.now(UTC).isoformat(timespec="seconds")
    document = Element("ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="adsme", DATE=now, FORMAT="3.0", VERSION="3.0")
    header = SubElement(document, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    order, ids = SubElement(document, "TIME_ORDER"), count(1)

    def annotate(tier: Element, kind: str, text: str, **links: str) -> str:
        annotation = SubElement(SubElement(tier, "ANNOTATION"), kind, {"ANNOTATION_ID": f"a{next(ids)}"} | links)
        SubElement(annotation, "ANNOTATION_VALUE").text = _NOT_XML.sub(" ", text)
        return annotation.attrib["ANNOTATION_ID"]

    def timed_tier(name: str, spans: list[tuple[float, float, str]]) -> list[str]:
        tier, made = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="interval", TIER_ID=name), []
        if result.clip.subject:
            tier.set("PARTICIPANT", _NOT_XML.sub(" ", result.clip.subject))
        for start, end, text in spans:
            first, last = f"ts{len(order) + 1}", f"ts{len(order) + 2}"
            for slot, time in ((first, start), (last, end)):
                SubElement(order, "TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=str(round(1000 * time)))
            made.append(annotate(tier, "ALIGNABLE_ANNOTATION", text, TIME_SLOT_REF1=first, TIME_SLOT_REF2=last))
        return made

    parents = timed_tier(EVENT_TIER, [(start, end, event.movement) for start, end, event in result.intervals()])
    for detail in ("emotion", "regions", "score", "note", "decision"):
        tier = SubElement(document, "TIER", LINGUISTIC_TYPE_REF="detail", PARENT_REF=EVENT_TIER, TIER_ID=detail)
        for parent, event in zip(parents, result.events):
            annotate(tier, "REF_ANNOTATION", str(getattr(event, detail)), ANNOTATION_REF=parent)
    if rejected := result.intervals(rejected=True):
        timed_tier(REJECTED, [(start, end, f"{event.movement} {event.note}".strip()) for start, end, event in rejected])
    played = result.timeline.played
    timed_tier("unscored", [(played(start), played(end), "no face") for start, end in result.spans["unscored"]])
    order[:] = sorted(order, key=lambda slot: int(slot.attrib["TIME_VALUE"]))

    SubElement(document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="interval", TIME_ALIGNABLE="true")
    association = "Symbolic_Association"
    SubElement(
        document, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="detail", TIME_ALIGNABLE="false", CONSTRAINTS=association
    )
    SubElement(document, "CONSTRAINT", STEREOTYPE=association, DESCRIPTION="One annotation for each of the parent's")
    _describe(header, result, path, next(ids) - 1)
    ElementTree.indent(document)
    ElementTree.ElementTree(document).write(path, encoding="UTF-8", xml_declaration=True)


def _describe(header: Element, result: Result, path: Path, last_id: int) -> None:
    video = result.clip.path.absolute()
    properties: dict[str, object] = {"lastUsedAnnotationId": last_id, RECORDING_PROPERTY: result.clip.recording}
    if result.clip.fps:
        properties[FPS_PROPERTY] = result.clip.fps
    if result.clip.face:
        properties[FACE_PROPERTY] = result.clip.face
    if result.clip.later_parts:
        properties[PARTS_PROPERTY] = " ".join(
            quote(os.fsencode(os.path.relpath(p, video.parent))) for p in result.clip.later_parts
        )
    if result.clip.fps and result.timeline.slowing == 1 and not video.is_file():  # a folder, which ELAN cannot play
        properties[SOURCE_PROPERTY] = video.as_uri()
    else:
        kind = mimetypes.guess_type(video.name)[0] or ""
        kind = kind if kind.startswith("video/") else "video/*"  # systems take .3gp for sound, and .ts for text
        media = SubElement(header, "MEDIA_DESCRIPTOR", MEDIA_URL=video.as_uri(), MIME_TYPE=kind)
        if video.drive == path.absolute().drive:
            media.set("RELATIVE_MEDIA_URL", _NOT_XML.sub(" ", Path(os.path.relpath(video, path.parent)).as_posix()))
    for name, value in properties.items():
        SubElement(header, "PROPERTY", NAME=name).text = str(value)
