"""Random dates, amounts, account numbers and MICR lines, in the formats that people write them."""

import datetime
import re
from dataclasses import dataclass
from decimal import Decimal

from chequefields.fields.parsers import AMOUNT_MARK, MONTHS, ON_US, TRANSIT
from chequefields.synthesis.rng import RandomGenerator

_UNITS = """
zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen
""".split()
_TENS = """
- - twenty thirty forty fifty sixty seventy eighty ninety
""".split()
_OTHER_SPELLINGS = {
    "lakh": (0.6, ["lakhs", "lakhs", "lac", "lacs", "lack", "lacks"]),
    "crore": (0.4, ["crores"]),
    "thousand": (0.06, ["thousands"]),
    "forty": (0.4, ["fourty"]),
    "ninety": (0.25, ["ninty"]),
}


@dataclass(frozen=True)
class SampledValue:
    """A field's content.

    Attributes:
        written: The string that is rendered.
        text: The recognizer's target, without separators and ornaments.
        value: The parsed value, or None if `text` has none.
    """

    written: str
    text: str
    value: str | None


def sample_date(rng: RandomGenerator, separated: bool) -> SampledValue:
    """Sample a date, sometimes an impossible one, as DDMMYYYY or with separators."""
    year = rng.randint(2010, 2035) if rng.sample_bernoulli(0.8) else rng.randint(1990, 2059)
    day = datetime.date(year, 1, 1) + datetime.timedelta(rng.randrange(365))
    parts = [f"{day.day:02}", f"{day.month:02}", str(year)]
    value: str | None = day.isoformat()
    if rng.sample_bernoulli(0.12):
        # Without impossible dates the recognizer would learn to correct them.
        parts[rng.randrange(2)] = str(rng.randint(32, 99))
        parts[2] = rng.sample_digits(4) if rng.sample_bernoulli(0.3) else parts[2]
        value = None
    if not separated:
        return SampledValue("".join(parts), "".join(parts), value)
    if rng.sample_bernoulli(0.25):
        parts = [part.lstrip("0") or "0" for part in parts]
    if rng.sample_bernoulli(0.25) and 2000 <= year < 2050:
        parts[2] = parts[2][-2:]
    if value and rng.sample_bernoulli(0.08):
        parts[1] = MONTHS[day.month - 1].capitalize()
    return SampledValue(rng.choice("//-.").join(parts), "/".join(parts), value)


def sample_amount(rng: RandomGenerator, paise_probability: float = 0.08) -> Decimal:
    length = rng.choices(range(2, 11), [1, 6, 16, 23, 21, 15, 10, 6, 2])[0]
    significant = min(length, rng.choice([1, 2, 2, 3, 3, 4, 5, 9, 9]))
    rupees = int((str(rng.randint(1, 9)) + rng.sample_digits(significant - 1)).ljust(length, "0"))
    return (
        Decimal(f"{rupees}.{rng.randint(1, 99):02}")
        if rng.sample_bernoulli(paise_probability)
        else Decimal(rupees)
    )


def perturb_amount(value: Decimal, rng: RandomGenerator) -> Decimal:
    """Return `value` with one digit changed, added or dropped."""
    digits = str(int(value))
    index = rng.randrange(len(digits))
    other = rng.choice([digit for digit in "123456789" if digit != digits[index]])
    changed = rng.choices(
        [digits[:index] + other + digits[index + 1 :], digits + "0", digits[:-1]], [4, 1, 1]
    )[0]
    return int(changed) + value % 1


def format_amount_digits(value: Decimal, rng: RandomGenerator, is_typed: bool) -> SampledValue:
    """Format `value` in digits, with random grouping, paise and terminators."""
    rupees, paise = f"{value:.2f}".split(".")
    indian = re.sub(r"(\d)(?=(\d\d)*\d{3}$)", r"\1,", rupees)
    stray = re.sub(r"(\d)(?=\d{2})", lambda match: match[1] + rng.sample_optional(",", 0.3), rupees)
    written = rng.choices([indian, rupees, f"{int(rupees):,}", stray], [58, 27, 10, 5])[0]
    text = rupees
    if paise != "00" or rng.sample_bernoulli(0.65 if is_typed else 0.22):
        written += ("." if is_typed else rng.choice("..==-")) + paise + rng.sample_optional("/-", 0.12)
        text += "." + paise
    else:
        if not is_typed and rng.sample_bernoulli(0.04):  # A short comma looks like a period.
            written = re.sub(r",(?=\d{3})", ".", written)
        written += rng.choices(["/-", "/=", "/", "", " /-"], [70, 10, 4, 8, 8])[0]
    if is_typed:
        written = "*" * rng.choice([0, 0, 2, 3, 5]) + written + "*" * rng.choice([0, 0, 1, 2])
    elif rng.sample_bernoulli(0.05):
        written = rng.choice(["=", "Rs ", "Rs."]) + written
    return SampledValue(written, text, str(value))


def spell_number(number: int, western: bool = False) -> list[str]:
    """Spell `number` in the Indian system (lakh, crore) or, with `western`, in millions."""
    if number < 20:
        return [_UNITS[number]]
    if number < 100:
        return [_TENS[number // 10]] + (spell_number(number % 10) if number % 10 else [])
    large = [(10**6, "million")] if western else [(10**7, "crore"), (10**5, "lakh")]
    size, name = next(s for s in [*large, (1000, "thousand"), (100, "hundred")] if number >= s[0])
    return [*spell_number(number // size, western), name] + (
        spell_number(number % size, western) if number % size else []
    )


def format_amount_words(value: Decimal, rng: RandomGenerator) -> SampledValue:
    """Format `value` in words, with random spelling variants and capitalization."""
    rupees, paise = int(value), int(value % 1 * 100)
    tokens = spell_number(rupees, rng.sample_bernoulli(0.02))
    if rupees > 100 and rupees % 100 and rng.sample_bernoulli(0.4):
        tokens.insert(-len(spell_number(rupees % 100)), rng.choice(["and", "and", "&"]))
    if rng.sample_bernoulli(0.15):
        tokens.insert(len(tokens) if rng.sample_bernoulli(0.75) else 0, "rupees")
    if paise:
        tokens += (
            ["and", "paise", *spell_number(paise)]
            if rng.sample_bernoulli(0.5)
            else ["and", *spell_number(paise), "paise"]
        )
    if rng.sample_bernoulli(0.75):
        tokens.append("only")
    capitalization_probability = rng.choice([0, 0.5, 0.5, 1, 1])
    for index, token in enumerate(tokens):
        probability, spellings = _OTHER_SPELLINGS.get(token, (0, []))
        token = rng.choice(spellings) if rng.sample_bernoulli(probability) else token
        tokens[index] = (
            token.capitalize()
            if rng.sample_bernoulli(capitalization_probability if index else 0.85)
            else token
        )
    written = " ".join(tokens).upper() if rng.sample_bernoulli(0.12) else " ".join(tokens)
    if rng.sample_bernoulli(0.06):
        written = re.sub(r"(?i)(?<=ty) (?=one|two|three|f|s|eight|nine)", "-", written)
    return SampledValue(written, written, str(value))


def format_accounting_digits(value: Decimal, rng: RandomGenerator) -> SampledValue:
    """Format `value` in digits as accounting programs do, without a trailing zero: `12,500.5`."""
    text = f"{value:.2f}".removesuffix("0")
    return SampledValue(rng.choice([text, f"{Decimal(text):,}"]), text, str(value))


def format_accounting_words(value: Decimal, rng: RandomGenerator) -> SampledValue:
    """Format `value` in words as accounting programs do: `INR Ten and 75/100 Only`."""
    paise = int(value % 1 * 100)
    paise_words = " ".join(spell_number(paise)).title()
    suffixes = [f" and {paise:02}/100", f" and {paise_words} Paise", f" and {paise} Paise" if paise else ""]
    prefix = rng.choice(["INR ", "Indian Rupees ", "Rs. ", "Rupees ", ""])
    text = (
        prefix
        + " ".join(spell_number(int(value))).title()
        + rng.choices(suffixes, [5, 2, 3])[0]
        + rng.sample_optional(" Only", 0.8)
    )
    text = text.upper() if rng.sample_bernoulli(0.25) else text
    return SampledValue(text, text, str(value))


def sample_account_number(rng: RandomGenerator) -> str:
    length = rng.choice([9, 10, 11, 11, 12, 12, 13, 14, 14, 15, 15, 16, 17, 18])
    zero_probability = rng.choice([0, 0.15, 0.35])
    number = "".join(
        rng.choice("0001") if rng.sample_bernoulli(zero_probability) else rng.sample_digits(1)
        for _ in range(length)
    )
    return number[rng.randint(1, 6) :].zfill(length) if rng.sample_bernoulli(0.15) else number


def sample_micr_line(rng: RandomGenerator) -> SampledValue:
    def sample_group(length: int) -> str:
        return rng.sample_digits(rng.choice([length, length, rng.randint(1, length)])).zfill(length)

    serial, sort_code = (
        sample_group(6),
        rng.sample_digits(2) + sample_group(1) + sample_group(3) + sample_group(3),
    )
    account, code = (
        rng.sample_optional(sample_group(6), 0.8),
        rng.choice(["10", "11", "29", "30", "31", "13", sample_group(2)]),
    )
    if rng.sample_bernoulli(0.04):
        account, code = sample_group(7), sample_group(3)
    middle = account + ON_US if account else " " * 7
    written = f"{ON_US}{serial}{ON_US} {sort_code}{TRANSIT} {middle} {code}"
    if rng.sample_bernoulli(0.02):
        written += f" {AMOUNT_MARK}{sample_group(10)}{AMOUNT_MARK}"
    value = " ".join(filter(None, [serial, sort_code, account, code]))
    return SampledValue(written, written.replace(" ", ""), value)
