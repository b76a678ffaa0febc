"""Count the verdicts on labelled cheques: for payment on their own date, and for KYC.

python -m benchmarks.verdicts LABELS RESULTS [--split test]

RESULTS is the JSON Lines output of `chequefields read`.
"""

import argparse
import datetime
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchmarks.measuring import format_section
from chequefields import Page, datasets
from chequefields.checks import judge
from chequefields.datasets import LabelledCheque
from chequefields.evaluation import compare, match_pages
from chequefields.evaluation.matching import is_same_value
from chequefields.fields.banks import BANK_PREFIXES, LISTED_CODES
from chequefields.results import Purpose

VERDICTS = ("pass", "review", "fail", "not found")


def iter_groups(label: LabelledCheque) -> Iterator[tuple[Purpose, str]]:
    """Yield the rows that a cheque is counted in: none if its labels do not determine its state."""
    value = {name: field.value if field else None for name, field in label.fields.items()}
    filled = [value[name] for name in ("date", "name", "amount", "words")]
    differ = (
        value["amount"] and value["words"] and not is_same_value("amount", value["amount"], value["words"])
    )
    faults = {
        "unsigned": label.signed is False,
        "cancelled": label.cancelled,
        "a blank field": "" in filled,
        "words and figures differ": differ,
        "before CTS-2010": label.extra.get("cts") is False,
    }
    yield from (("payment", fault) for fault, present in faults.items() if present)
    ifsc, micr = value["ifsc"], value["micr"]
    # A generated bank whose MICR line happens to name a real bank is correctly held for review.
    if ifsc and micr and (ifsc[:4] in BANK_PREFIXES or micr.split()[1][3:6] not in LISTED_CODES):
        if all(filled) and label.signed and not any(faults.values()):
            yield "payment", "in order"
        if value["acno"]:
            yield "kyc", "cancelled" if label.cancelled else "not cancelled"


def get_cheque_date(label: LabelledCheque) -> datetime.date:
    with suppress(ValueError):
        if (field := label.fields["date"]) and field.value:
            return datetime.date.fromisoformat(field.value)
    return datetime.date.today()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--split", action="append")
    arguments = parser.parse_args()
    samples = datasets.load(arguments.labels, arguments.split)
    pages = match_pages(samples, map(Page.from_json, arguments.results.read_text("utf-8").splitlines()))
    counts: dict[tuple[Purpose, str], Counter[str | None]] = defaultdict(Counter)
    comparisons = map(compare, samples, pages, strict=True)
    for pair in (pair for comparison in comparisons for pair in comparison.cheques):
        for purpose, group in iter_groups(pair.ground_truth) if pair.ground_truth else ():
            verdict = (
                judge(pair.prediction, get_cheque_date(pair.ground_truth), purpose).verdict
                if pair.prediction
                else "not found"
            )
            counts[purpose, group][verdict] += 1
    rows = [
        (*key, row.total(), *(row[verdict] for verdict in VERDICTS)) for key, row in sorted(counts.items())
    ]
    note = "A cheque with several faults is counted under each."
    print(format_section("Verdicts", note, ("purpose", "cheques that are", "count", *VERDICTS), rows))


if __name__ == "__main__":
    main()
