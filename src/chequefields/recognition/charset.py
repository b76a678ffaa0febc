"""The recognizer's output classes."""

import string

ILLEGIBLE = "?"
"""The class for a blot, an overwritten or covered character, or a word in a script that is not read."""
CHARSET = "\0" + string.digits + string.ascii_letters + " ./&-⑆⑇⑈⑉" + ILLEGIBLE
"""Index 0 is the CTC blank. The order is that of the trained weights."""
CHARACTER_INDEX = {character: index for index, character in enumerate(CHARSET)}


def filter_to_charset(text: str) -> str:
    """Remove the characters that `CHARSET` lacks from `text`, and collapse whitespace."""
    return " ".join("".join(character for character in text if character in CHARACTER_INDEX).split())
