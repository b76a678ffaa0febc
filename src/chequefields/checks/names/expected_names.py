"""A validated list of expected names, indexed for lookup by string distance."""

import hashlib
import unicodedata
from collections.abc import Iterable, Iterator

from rapidfuzz import fuzz, process

from chequefields.checks.names.variants import Name
from chequefields.errors import InputError

MAX_NAME_LENGTH = 200
_CANDIDATES_PER_KEY = 4

type Names = str | Iterable[str] | ExpectedNames


class ExpectedNames:
    """Names of which any may match. Build it once to reuse a long list for many cheques. Picklable.

    Raises:
        InputError: If a name is blank, is longer than `MAX_NAME_LENGTH` or is not in the Latin script.
    """

    def __init__(self, names: str | Iterable[str]) -> None:
        texts = [names] if isinstance(names, str) else list(names)
        self._names = {text: _parse_expected_name(text) for text in texts}
        entries = [
            (key, text) for text, name in self._names.items() for key in sorted(name.get_search_keys())
        ]
        self._search_keys = [key for key, _ in entries]
        self._texts = [text for _, text in entries]

    @staticmethod
    def coerce(names: Names | None) -> ExpectedNames:
        """Return `names` itself if it is already indexed, and an empty list for None."""
        return names if isinstance(names, ExpectedNames) else ExpectedNames(() if names is None else names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    @property
    def digest(self) -> str:
        """A fingerprint of the names, independent of their order."""
        return hashlib.sha256(repr(sorted(self._names)).encode()).hexdigest()[:12]

    def describe(self) -> str:
        """Return the name for a check's reason, or the number of names if there are several."""
        return next(iter(self._names)) if len(self) == 1 else f"any of the {len(self)} expected names"

    def find_candidates(self, written: Name) -> dict[str, Name]:
        """Return the few names nearest to `written`, keyed by their text as it was given."""
        if len(self) <= _CANDIDATES_PER_KEY or not written.words:
            return dict(list(self._names.items())[:_CANDIDATES_PER_KEY])
        texts = (
            self._texts[index]
            for key in sorted(written.get_search_keys())
            for _, _, index in process.extract(
                key, self._search_keys, scorer=fuzz.ratio, limit=_CANDIDATES_PER_KEY
            )
        )
        return {text: self._names[text] for text in texts}


def _parse_expected_name(text: str) -> Name:
    if not isinstance(text, str):
        raise InputError(f"an expected name must be a string, got {type(text).__name__}")
    if len(text) > MAX_NAME_LENGTH:
        raise InputError(f"an expected name must have at most {MAX_NAME_LENGTH} characters, got {len(text)}")
    if any(
        character.isalpha() and not character.isascii() for character in unicodedata.normalize("NFKD", text)
    ):
        raise InputError(f"an expected name must be in the Latin script, got {text!r}")
    name = Name.parse(text)
    if not any(map(str.isalnum, name.words)):
        raise InputError(f"an expected name must have a letter or a digit, got {text!r}")
    return name
