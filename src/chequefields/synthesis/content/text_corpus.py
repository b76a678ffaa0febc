"""Synthetic names, addresses and banks, and the standard captions printed on cheques."""

from functools import cache
from itertools import accumulate

from chequefields.fields.branches import get_branch, get_branch_count
from chequefields.fields.name_lexicon import WordKind, load_name_words, load_vocabulary
from chequefields.synthesis.rng import RandomGenerator

_ONSETS = "b bh ch d dh g h j k kh kr l m n p pr r s sh sr t th v y f z w k m n r s v".split()
_VOWELS = "a a a a a i i u e e o ee oo ai".split()
_CODAS = ["", "", "", "", "n", "r", "sh", "l", "m", "t", "nd", "k", "j", "th"]
_STREETS = "Road Marg Nagar Street Colony Complex Towers Plaza Chowk Bazar Layout Circle Estate Floor".split()
_CITIES = """
Mumbai Delhi Chennai Kolkata Hyderabad Bengaluru Pune Jaipur Lucknow Kochi Indore Patna Surat Nagpur
Bhopal Gujarat Maharashtra Kerala Karnataka Punjab
""".split()
_HINDI = (
    "बैंक शाखा नगर मार्ग भारत सहकारी ग्रामीण मुख्य बाजार रोड जिला लिमिटेड खाता बचत केवल सभी पर देय में के लिए वैध".split()
)

_FIRM_SUFFIXES = (
    "Pvt Ltd,Pvt. Ltd.,Pvt Ltd.,Ltd,Ltd.,Limited,Private Limited,Company,Co.,& Co,& Sons,LLP,Trust".split(",")
)

HINDI_NUMBERS = "एक दो तीन चार पाँच दस बीस पचास सौ हजार लाख रुपये मात्र".split()
IFSC_CAPTIONS = [
    "IFSC :",
    "IFSC:",
    "IFSC :",
    "IFS Code :",
    "IFS Code:",
    "IFS CODE:",
    "IFS CODE -",
    "IFSC CODE :",
    "IFSC Code :",
    "IFSC Code:",
    "IFSC -",
    "IFSC",
    "IFS CODE :",
    "IFSC Code",
]
IFSC_LEADS = ["RTGS / NEFT", "RTGS/NEFT", "RTGS / NEFT /", "RTGS/NEFT-", "NEFT / RTGS"]
PAY = ["Pay", "Pay", "PAY", "PAY", "Pay अदा करें", "अदा करें Pay"]
BEARER = [
    "या धारक को or Bearer",
    "या धारक को Or Bearer",
    "OR BEARER / या धारक को",
    "Or Bearer",
    "OR BEARER",
    "या धारक को OR BEARER",
    "को या उनके आदेश पर OR ORDER",
    "Or Order",
    "or Bearer या धारक को",
]
RUPEES = ["Rupees रुपये", "रुपये Rupees", "रुपये RUPEES", "RUPEES", "Rupees", "RUPEES / रुपये"]
ACCOUNT = [
    ("खा. सं.", "A/c No."),
    ("A/c No.", "खाता क्र."),
    ("A/c. No.",),
    ("A/C NO.",),
    ("A/c No.",),
    ("खाता सं.", "A/c. No."),
    ("खाता संख्या", "Account No."),
    ("SB A/c No.",),
    ("Current A/c. No. :",),
    ("A/c No.",),
    ("खाता सं. A/c No.",),
]
SIGN_HERE = [
    "Please sign above",
    "Please sign above",
    "Please Sign Above",
    "Please sign above this line",
    "कृपया ऊपर हस्ताक्षर करें Please sign above",
    "Please sign above / कृपया यहाँ हस्ताक्षर करें",
]
SIGNATORY = [
    "Authorised Signatory",
    "Authorised Signatories",
    "AUTHORISED SIGNATORY",
    "Proprietor",
    "Director",
    "Partner",
    "Authorised Signatory(ies)",
    "Proprietor / Authorised Signatory",
]
VALIDITY = [
    "Valid for 3 months only",
    "VALID FOR THREE MONTHS FROM THE DATE OF ISSUE",
    "Weekly holiday on Sunday",
    "केवल 3 महीने के लिए वैध / VALID FOR 3 MONTHS ONLY",
    "Valid for three months from date of instrument",
]
NOTICES = [
    "Payable at par at all our branches",
    "PAYABLE AT PAR AT ALL BRANCHES IN INDIA",
    "MULTI-CITY CHEQUE",
    "Payable at par through clearing / transfer at all branches of the Bank",
    "VALID UPTO Rs. 10 LACS",
    "सभी शाखाओं पर सममूल्य पर देय",
    "SAVINGS ACCOUNT",
    "CURRENT ACCOUNT",
    "SB A/C",
    "CBS",
    "NEW ACCOUNT",
    "VALID FOR Rs. 500000/- & UNDER",
    "PERSONAL BANKING : SAVINGS",
    "NOT OVER Rs. 50,000/-",
]
FORM_WORDS = """
Name Date Amount Total Branch Account Address Signature Deposit Cash Particulars Invoice Receipt No.
Quantity Rate Tax Balance Mobile Customer Reference Payment Received from the of and for with to Rupees
Bank Description Statement Credit Debit Details Please Office Use Only Cheque Number Applicant Code
""".split()


def sample_word(rng: RandomGenerator) -> str:
    syllables = [rng.choice(_ONSETS) + rng.choice(_VOWELS) for _ in range(rng.choice([1, 2, 2, 3]))]
    start = rng.choice(["a", "i", "u", "an", "e", "o"]) if rng.sample_bernoulli(0.15) else ""
    return (start + "".join(syllables) + rng.choice(_CODAS)).capitalize()


@cache
def _load_cumulative_vocabulary(kind: WordKind) -> tuple[list[str], list[float]]:
    """Square roots flatten the weights, so that the recognizer sees rare words too."""
    vocabulary = load_vocabulary(kind)
    return list(vocabulary), list(accumulate(weight**0.5 for weight in vocabulary.values()))


def _sample_vocabulary(kind: WordKind, rng: RandomGenerator) -> str:
    words, cumulative_weights = _load_cumulative_vocabulary(kind)
    return rng.choices(words, cum_weights=cumulative_weights)[0].capitalize()


def sample_name(rng: RandomGenerator) -> str:
    """Sample a common name, a rarer one, a place, a splice of two names, or random syllables."""
    source = rng.choices(["common", "people", "places", "splice", "syllables"], [28, 36, 16, 10, 10])[0]
    if source == "syllables":
        return sample_word(rng)
    if source in ("people", "places"):
        return _sample_vocabulary("people" if source == "people" else "places", rng)
    first, second = rng.choices(load_name_words("people"), k=2)
    return (
        first if source == "common" else first[: rng.randint(2, 5)] + second[-rng.randint(2, 6) :]
    ).capitalize()


def sample_person(rng: RandomGenerator) -> str:
    parts = [sample_name(rng) for _ in range(rng.choice([2, 2, 3, 3, 4]))]
    if rng.sample_bernoulli(0.3):
        parts[0] = "".join(f"{letter}." for letter in rng.sample_letters(rng.choice([1, 1, 2])))
    elif rng.sample_bernoulli(0.2):
        parts[-1] = rng.sample_optional(".", 0.4) + rng.sample_letters(1)
    title = rng.choice(["Mr.", "Mrs.", "Smt.", "Dr.", "Shri"])
    return rng.sample_optional(f"{title} ", 0.06) + " ".join(parts)


def sample_firm(rng: RandomGenerator) -> str:
    words = [
        _sample_vocabulary("others", rng) if rng.sample_bernoulli(0.4) else sample_name(rng)
        for _ in range(rng.choice([1, 1, 1, 2]))
    ]
    if rng.sample_bernoulli(0.15):
        words[0] = rng.choice([".", ". ", " ", "", ""]).join(rng.sample_letters(rng.randint(2, 4)))
    if rng.sample_bernoulli(0.75):
        words.append(_sample_vocabulary("trades", rng))
    if len(words) > 1 and rng.sample_bernoulli(0.12):
        words.insert(-1, rng.choice(["&", "&", "and", "of"]))
    if rng.sample_bernoulli(0.55):
        words.append(rng.choice(_FIRM_SUFFIXES))
    return rng.sample_optional(rng.choice(["M/s ", "M/s. ", "M/S "]), 0.1) + " ".join(words)


def sample_payee(rng: RandomGenerator) -> str:
    name = rng.choices([sample_person(rng), sample_firm(rng), "Self"], [55, 41, 4])[0]
    return name + rng.sample_optional(f" A/c {rng.sample_digits(11)}", 0.04)


def sample_bank(rng: RandomGenerator) -> str:
    templates = ["{} Bank", "Bank of {}", "{} Bank Ltd.", "The {} Co-op. Bank", "{} Gramin Bank", "{} Bank"]
    return rng.choice(templates).format(sample_word(rng) + rng.choice(["vi", "ra", "an"]))


def sample_hindi(rng: RandomGenerator, count: int) -> str:
    return " ".join(rng.choices(_HINDI, k=count))


def sample_address(rng: RandomGenerator) -> str:
    parts = [f"{sample_word(rng)} {rng.choice(_STREETS)}" for _ in range(rng.choice([0, 1, 1, 2]))]
    if rng.sample_bernoulli(0.4):
        parts.insert(0, rng.choice(["No. ", "Plot ", "", "("]) + rng.sample_digits(rng.randint(1, 5)))
    if not parts or rng.sample_bernoulli(0.6):
        parts.append(rng.choice(_CITIES) + rng.choice([" - ", "-", " ", ", "]) + rng.sample_digits(6))
    return ", ".join(parts)


def sample_ifsc(rng: RandomGenerator) -> str:
    """Sample a listed IFSC, one with a character changed, or a random well-formed one.

    The last two keep the recognizer from recalling the directory instead of reading the print.
    """
    if rng.sample_bernoulli(0.6):
        code = list(get_branch(rng.randrange(get_branch_count()))[0])
        if rng.sample_bernoulli(0.35):
            code[rng.randrange(5, 11)] = rng.choice([rng.sample_digits(1), rng.sample_letters(1)])
        return "".join(code)
    branch = rng.choices(
        [
            rng.sample_digits(rng.randint(1, 6)).zfill(6),
            rng.sample_letters(6),
            rng.sample_letters(3) + rng.sample_digits(3),
        ],
        [80, 13, 7],
    )[0]
    # I is the hardest letter to see, and stands in the codes of most large banks.
    bank_code = rng.sample_letters(3) + rng.choice([rng.sample_letters(1), *"BNC"])
    return "".join("I" if rng.sample_bernoulli(0.09) else letter for letter in bank_code) + f"0{branch}"


def sample_hard_negative(rng: RandomGenerator) -> str:
    """Sample small print that resembles an IFSC or an account number."""
    return rng.choice(
        [
            f"Tel : {rng.sample_digits(rng.randint(7, 11))}",
            f"Tel : {rng.sample_digits(7)} Fax : {rng.sample_digits(7)}",
            f"SWIFT : {rng.sample_letters(4)}INBB{rng.sample_digits(3)}",
            f"MICR Code : {rng.sample_digits(9)}",
            f"Branch Code : {rng.sample_digits(5)}",
            f"CBS Code : {rng.sample_digits(6)}",
            f"PREFIX : {rng.sample_digits(10)}",
            f"SAN : {rng.sample_digits(12)}",
            f"{rng.sample_letters(5)}   {rng.sample_digits(6)}",
        ]
    )
