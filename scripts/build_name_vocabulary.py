"""Build fields/name_vocabulary.tsv, the word list of the name language model.

    uv pip install faker indian-names
    apt-get install scowl
    python scripts/build_name_vocabulary.py IFSC.csv /usr/share/dict/scowl

IFSC.csv is the file that `build_branch_directory.py` reads. fields/name_vocabulary.LICENSE has each source's
licence notice.
"""

import argparse
import csv
import importlib
import importlib.resources
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from chequefields.fields.name_lexicon import VOCABULARY_PATH, WordKind, load_name_words

# A word's weight is its pseudo-count in the language model, summed over the sources that have it.
CURATED_WEIGHT = 24
"""For each occurrence in name_lexicon.toml."""
FAKER_WEIGHTS = {"en_IN": 12, "en_PK": 2, "en_GB": 2}
INDIAN_NAMES_WEIGHT = 12
SCOWL_WEIGHTS = {10: 2, 20: 1}
"""By SCOWL size: 10 has the commonest English words."""
MIN_PLACE_COUNT = 3
"""The number of branches whose row must have a word, which excludes most misspellings."""
PLACE_COUNT_EXPONENT = 0.4
PLACE_COLUMNS = ("BANK", "BRANCH", "CENTRE", "DISTRICT", "CITY", "ADDRESS")

Entry = tuple[str, WordKind, int]
"""A word, its kind and its weight."""


def split_words(texts: Iterable[str]) -> set[str]:
    """Return the lower-case words of 3 to 16 ASCII letters that have a vowel."""
    words = re.findall(r"\b[a-z]{3,16}\b", " ".join(texts).lower())
    return {word for word in words if re.search("[aeiouy]", word)}


def iter_curated_words() -> Iterator[Entry]:
    yield from ((word, "people", CURATED_WEIGHT) for word in load_name_words("people"))
    yield from ((word, "trades", CURATED_WEIGHT) for word in load_name_words("trades"))
    yield from ((word, "others", CURATED_WEIGHT) for word in load_name_words("others"))


def iter_personal_names() -> Iterator[Entry]:
    for locale, weight in FAKER_WEIGHTS.items():
        provider = importlib.import_module(f"faker.providers.person.{locale}").Provider
        yield from (
            (word, "people", weight) for word in split_words([*provider.first_names, *provider.last_names])
        )
    name_files = [
        path for path in importlib.resources.files("indian_names").iterdir() if path.name.endswith(".names")
    ]
    words = split_words(path.read_text("utf-8") for path in name_files)
    yield from ((word, "people", INDIAN_NAMES_WEIGHT) for word in words)


def iter_english_words(scowl_directory: Path) -> Iterator[Entry]:
    for size, weight in SCOWL_WEIGHTS.items():
        paths = [scowl_directory / f"{variety}-words.{size}" for variety in ("english", "british")]
        lines = [line for path in paths for line in path.read_text("utf-8").split() if "'" not in line]
        yield from ((word, "others", weight) for word in split_words(lines))


def iter_place_names(ifsc_csv: Path) -> Iterator[Entry]:
    """Yield the words of bank names and branch addresses, which include many personal and firm names."""
    with ifsc_csv.open(encoding="utf-8", newline="") as file:
        counts = Counter(
            word for row in csv.DictReader(file) for word in split_words(map(row.get, PLACE_COLUMNS))
        )
    for word, count in counts.items():
        if count >= MIN_PLACE_COUNT:
            yield word, "places", round((count / MIN_PLACE_COUNT) ** PLACE_COUNT_EXPONENT)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ifsc_csv", type=Path)
    parser.add_argument("scowl_directory", type=Path)
    arguments = parser.parse_args()
    kinds: dict[str, WordKind] = {}
    weights: Counter[str] = Counter()
    for word, kind, weight in (
        *iter_curated_words(),
        *iter_personal_names(),
        *iter_english_words(arguments.scowl_directory),
        *iter_place_names(arguments.ifsc_csv),
    ):
        kinds.setdefault(word, kind)
        weights[word] += weight
    lines = (f"{word}\t{kinds[word]}\t{weights[word]}\n" for word in sorted(weights))
    VOCABULARY_PATH.write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
