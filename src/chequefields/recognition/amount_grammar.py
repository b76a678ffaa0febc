"""The grammar of amounts in words: the vocabulary, which token may follow which, and the value."""

from collections.abc import Sequence
from decimal import Decimal
from functools import cache

from chequefields.fields.parsers import quantize_rupees

_UNITS = """one two three four five six seven eight nine ten eleven twelve thirteen fourteen/forteen
fifteen sixteen seventeen eighteen nineteen/ninteen"""
_TENS = "twenty thirty forty/fourty fifty sixty seventy eighty ninety/ninty"
_SCALES = {
    100: "hundred/hundreds",
    1000: "thousand/thousands",
    10**5: "lakh/lakhs/lac/lacs/lack/lacks",
    10**6: "million",
    10**7: "crore/crores",
}
_NUMBERS = {
    spelling: number
    for number, spellings in [
        *enumerate(_UNITS.split(), 1),
        *zip(range(20, 100, 10), _TENS.split(), strict=True),
        *_SCALES.items(),
    ]
    for spelling in spellings.split("/")
}
_AND, _PAISE, _ONLY = ("and", "&"), ("paise", "paisa", "ps"), ("only",)
# The decoder drops spaces and slashes, so "Indian Rupees" and "75/100" are single tokens.
_RUPEES = ("rupees", "rupee", "rs", "inr", "indianrupees", "indianrupee")
_PRINTED_PAISE = {"zero": 0, "no": 0, "nil": 0} | {f"{paise:02}": paise for paise in range(100)}
_FRACTIONS = {f"{paise:02}100": paise for paise in range(100)}


@cache
def get_next_tokens(previous: str | None) -> tuple[str, ...]:
    """Return the tokens that may follow `previous`, or start an amount. `parse_tokens` is stricter."""
    below_hundred = [token for token, number in _NUMBERS.items() if number < 100]
    scales = [token for token, number in _NUMBERS.items() if number >= 100]
    endings = [token for token in (*_AND, *_RUPEES, *_PAISE, *_ONLY) if token != previous]
    if previous is None:
        return (*below_hundred, "hundred", "thousand", *_RUPEES)
    if previous in _ONLY:
        return _RUPEES
    if previous in _PRINTED_PAISE or previous in _FRACTIONS:
        return tuple(endings)
    if previous not in _NUMBERS:
        return (*below_hundred, *endings, *_PRINTED_PAISE, *_FRACTIONS)
    number = _NUMBERS[previous]
    if number >= 100:
        return (*below_hundred, *(token for token in scales if _NUMBERS[token] > number), *endings)
    units = [token for token in below_hundred if _NUMBERS[token] < 10] if number >= 20 else []
    return (*units, *scales, *endings)


def parse_tokens(tokens: Sequence[str]) -> Decimal | None:
    """Return the amount in rupees, or None if `tokens` name no amount or are ambiguous."""
    tokens = _strip_tokens(tokens, _ONLY + _RUPEES)
    rupee_tokens, paise = _split_paise([token for token in tokens if token not in _ONLY])
    if paise is None or paise > 99 or (rupee_tokens and rupee_tokens[-1] in _AND):
        return None
    rupees = _parse_integer([token for token in rupee_tokens if token not in _AND])
    return quantize_rupees(rupees + Decimal(paise) / 100) if rupees else None


def _strip_tokens(tokens: Sequence[str], removable: Sequence[str]) -> Sequence[str]:
    kept = [index for index, token in enumerate(tokens) if token not in removable]
    return tokens[kept[0] : kept[-1] + 1] if kept else []


def _split_paise(tokens: Sequence[str]) -> tuple[Sequence[str], int | None]:
    """Return the tokens of the rupees, and the paise: 0 if there are none, None if they do not parse."""
    marker = next((index for index, token in enumerate(tokens) if token in _PAISE), None)
    if marker is None and not (tokens and tokens[-1] in _FRACTIONS):
        return tokens, 0
    if marker is None:  # "and 75/100"
        start, paise_tokens = len(tokens) - 1, tokens[-1:]
    elif marker < len(tokens) - 1:  # "and paise seventy five"
        start, paise_tokens = marker, tokens[marker + 1 :]
    else:  # "and seventy five paise"
        start = max((index for index, token in enumerate(tokens) if token in _AND + _RUPEES), default=0)
        paise_tokens = tokens[start + 1 : -1]
    text = " ".join(paise_tokens)
    paise = _PRINTED_PAISE.get(text, _FRACTIONS.get(text, _parse_integer(paise_tokens)))
    return _strip_tokens(tokens[:start], _AND + _RUPEES), paise


def _parse_integer(tokens: Sequence[str]) -> int | None:
    numbers = [_NUMBERS.get(token, 0) for token in tokens]
    if not numbers or 0 in numbers:
        return None
    return _sum_numbers(numbers if numbers[0] < 100 else [1, *numbers])


def _sum_numbers(numbers: Sequence[int]) -> int | None:
    """Split at the largest scale: what precedes it is its multiplier, and what follows must be smaller."""
    scale = max(numbers, default=0)
    if scale < 100:
        is_ordered = len(numbers) < 2 or (len(numbers) == 2 and numbers[0] >= 20 and numbers[1] < 10)
        return sum(numbers) if is_ordered else None
    index = numbers.index(scale)
    multiplier, remainder = _sum_numbers(numbers[:index]), _sum_numbers(numbers[index + 1 :])
    if not multiplier or remainder is None or remainder >= scale:
        return None
    return multiplier * scale + remainder
