"""One person is one person, however their code is spelt on each row."""

import re
from collections import defaultdict
from dataclasses import replace
from unicodedata import normalize

from adsme_tf.events import Clip


def person_key(subject: str) -> str:
    """Alike for codes that differ only in letter case, leading zeros, or a sign between letters and digits."""
    words = re.findall(r"\d+|[^\W\d_]+|[^\w\s-]", normalize("NFKC", subject).casefold())
    return " ".join(str(int(word)) if word.isdecimal() and "." not in words else word for word in words) or subject


def subject_number(text: str) -> int | None:
    """1 for "01", "s1" and "sub01"."""
    match = re.fullmatch(r"(?:sub|s)?0*(\d+)", text, re.IGNORECASE)
    return int(match[1]) if match else None


def plain(person: str) -> str:
    """A number without its leading zeros, which spreadsheets add and drop at will; any other code as it is."""
    return str(int(person)) if person.isdecimal() else person


def with_one_spelling(clips: list[Clip]) -> tuple[list[Clip], list[str]]:
    """The clips with each person's code as it was first typed, and a note for each that had several."""
    spellings: dict[str, dict[str, None]] = defaultdict(dict)
    for clip in clips:
        spellings[person_key(clip.subject)][clip.subject] = None
    notes = [f"the subjects {' and '.join(ways)} count as one person" for ways in spellings.values() if len(ways) > 1]
    return [replace(clip, subject=next(iter(spellings[person_key(clip.subject)]))) for clip in clips], notes
