"""Dividing people between training, validation and test. No person is ever in two of them."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from adsme_tf.databases.subjects import person_key, plain
from adsme_tf.errors import AdsmeError

# ADS-ME section 4.1: validation and test subjects. Its SMIC "subject 112" does not exist and is read as 12.
PAPER_SPLITS = {
    "casme": ((2, 9, 13), (6, 12, 18)),
    "casme2": ((23, 24, 26), (1, 7, 21, 22, 25)),
    "smic-e": ((1, 4, 11), (2, 8, 12)),
}


@dataclass(frozen=True)
class Split:
    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...] = ()


def default_split(layout: str, people: Iterable[str], labelled: bool) -> Split:
    """The paper's split for its databases. Otherwise a fifth validates and, if there are labels, a fifth tests."""
    order = shuffled(people)
    if layout in PAPER_SPLITS:
        validation, test = (tuple(p for p in order if int(p) in subjects) for subjects in PAPER_SPLITS[layout])
        train = tuple(person for person in order if person not in validation + test)
        if train and validation and test:
            return Split(train, validation, test)
    return holding_out(order, order[: _fifth(order)] if labelled and len(order) >= 3 else [])


def holding_out(people: Iterable[str], test: Iterable[str]) -> Split:
    """Test on `test` and validate on a fifth of the rest. A lone person has to serve for training and validation."""
    order = shuffled(people)
    test = as_spelt(test, order)
    rest = tuple(person for person in order if person not in test)
    if not rest:
        raise AdsmeError("no subject is left to train on")
    return Split(rest[_fifth(rest) :] or rest, rest[: _fifth(rest)], test)


def as_spelt(wanted: Iterable[str], people: Sequence[str]) -> tuple[str, ...]:
    """Some of `people`, however a user has spelt them."""
    known = {person_key(person): person for person in people}
    spelt = {person: person if person in people else known.get(person_key(person), "") for person in map(str, wanted)}
    if unknown := [person for person, found in spelt.items() if not found]:
        raise AdsmeError(f"there is no subject {unknown[0]}; the subjects are {', '.join(sorted(people))}")
    return tuple(dict.fromkeys(spelt.values()))


def leave_one_subject_out(people: Iterable[str]) -> list[Split]:
    order = shuffled(people)
    return [holding_out(order, [person]) for person in sorted(order)]


def shuffled(people: Iterable[str]) -> list[str]:
    """In an order that looks random and is the same on every machine."""
    return sorted(set(people), key=lambda person: (zlib.crc32(plain(person).encode()), person))


def _fifth(people: list[str] | tuple[str, ...]) -> int:
    return max(1, round(len(people) / 5))
