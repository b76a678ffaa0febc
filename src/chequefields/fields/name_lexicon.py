"""Words in the names of Indian people and firms. Both lists are in lower case and loaded on first use."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

WordKind = Literal["people", "trades", "places", "others"]
VOCABULARY_PATH = Path(__file__).with_name("name_vocabulary.tsv")


@cache
def load_name_words(kind: WordKind | None = None) -> list[str]:
    """Return the commonest words of one `kind`, or of all kinds, each repeated as often as its weight."""
    groups = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["groups"]
    selected = (group for group in groups if kind in (None, group["kind"]))
    return [word for group in selected for word in group["words"].split() * group["weight"]]


@cache
def load_vocabulary(kind: WordKind | None = None) -> dict[str, int]:
    """Return each word of the full vocabulary, or of one `kind`, with its weight as a pseudo-count.

    `scripts/build_name_vocabulary.py` builds it from `load_name_words` and public word lists.
    """
    cells = VOCABULARY_PATH.read_text("utf-8").split()
    rows = zip(cells[::3], cells[1::3], cells[2::3], strict=True)
    return {word: int(weight) for word, word_kind, weight in rows if kind in (None, word_kind)}
