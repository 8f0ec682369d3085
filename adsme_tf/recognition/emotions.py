"""The names of emotions, and the sets of classes that the papers and the challenges use."""

from collections.abc import Collection, Sequence

_SPELLINGS = {"happy": "happiness", "joy": "happiness", "sad": "sadness", "angry": "anger", "surprised": "surprise"}
_SPELLINGS |= {"disgusted": "disgust", "fearful": "fear", "other": "others", "smile": "smiling", "comtempt": "contempt"}
_BASIC = ("anger", "disgust", "fear", "happiness", "sadness", "surprise")
KNOWN = {*_BASIC, "contempt", "repression", "tense", "others", "neutral", "smiling", "positive", "negative"}
KNOWN |= {"helpless", "pain", "confused", "sympathy"}  # CAS(ME)²'s finer names for "others"
_BROADER = {"happiness": "positive"} | dict.fromkeys(
    ("anger", "contempt", "disgust", "fear", "repression", "sadness"), "negative"
)
CLASS_SETS = {
    "fmer3": ("disgust", "happiness", "surprise"),
    "megc3": ("negative", "positive", "surprise"),
    "casme5": ("disgust", "happiness", "others", "repression", "surprise"),
    "ck6": _BASIC,
    "ck7": (*_BASIC, "neutral"),
}


def canonical(emotion: str) -> str:
    """A usual emotion under its usual name. Any other label, such as R1+2, stays as it was typed."""
    typed = " ".join(emotion.split())
    name = _SPELLINGS.get(typed.lower(), typed.lower())
    return name if name in KNOWN else typed


def comparable(emotion: str, classes: Collection[str]) -> str:
    """The emotion's name among `classes`: itself, or else the broader class that the field puts it in."""
    name = canonical(emotion)
    name = next((known for known in classes if known.lower() == name.lower()), name)
    return _BROADER[name] if name not in classes and _BROADER.get(name, "") in classes else name


def parse_classes(classes: str | Sequence[str] | None) -> tuple[str, ...] | None:
    """A set's name, or names of one's own with commas between them."""
    if isinstance(classes, str):
        classes = CLASS_SETS.get(classes.lower(), classes.split(","))
    return None if classes is None else tuple(filter(None, map(canonical, classes)))
