"""Edit labelled scans as pens and accidents do, and count the edits that pass or give a wrong value.

    python -m benchmarks.faulty_cheques LABELS --split val

Each scan must be filled by one signed, dated cheque. It is checked for payment on its own date.
The images with an error are listed on stderr.
"""

import argparse
import sys
import tempfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.faulty_cheques_drawing import EditedScan
from benchmarks.faulty_cheques_edits import EDITS
from benchmarks.measuring import format_section
from benchmarks.verdicts import get_cheque_date
from chequefields import Cheque, ChequeFields, datasets
from chequefields.datasets import Sample
from chequefields.evaluation.matching import is_same_value
from chequefields.results import format_value

_CONTROL = "unedited"
_COLUMNS = ("images", "pass unedited", "pass", "fail", "unflagged", "wrong value", "value kept")
_NOTE = """\
`pass unedited`: the scan passes without the edit. `unflagged`: every check that the scan passed still passes.
`wrong value`: an accepted value differs from the label. `value kept`: the struck or covered field has one."""


def create_edit(
    name: str, sample: Sample, samples: Sequence[Sample], seed: int, directory: Path
) -> tuple[Path, Sample]:
    """Write the edited scan to `directory`, unless it is there. Return its path and its donor scan."""
    rng = np.random.default_rng([seed, zlib.crc32(f"{name}/{sample.path.stem}".encode())])
    others = [other for other in samples if other is not sample] or [sample]
    donor = others[rng.integers(len(others))]
    path = directory / f"{name} {sample.path.stem} {donor.path.stem} {seed}.jpg"
    if not path.exists():
        scan = EditedScan(sample, rng)
        EDITS[name].apply(scan, EditedScan(donor, rng))
        Image.fromarray(scan.pixels).save(path, quality=int(rng.integers(80, 95)))
    return path, donor


def contradicts_label(cheque: Cheque, sample: Sample) -> bool:
    """Return whether any accepted value of `cheque` differs from a labelled value of `sample`."""
    labels = sample.cheques[0].fields
    return any(
        not is_same_value(key, format_value(field.value), label.value)
        for key, field in cheque.iter_fields()
        if field.value is not None and (label := labels.get(key)) and label.value is not None
    )


def count_outcomes(
    cheques: Sequence[Cheque], control: Sequence[Cheque], sources: Sequence[Sample], edited_key: str | None
) -> dict[str, bool]:
    """Return the `_COLUMNS` of one image. A cheque is wrong if it contradicts every one of `sources`."""
    passed_checks = {check.name for cheque in control for check in cheque.checks if check.outcome == "passed"}
    return {
        "images": True,
        "pass unedited": any(cheque.verdict == "pass" for cheque in control),
        "pass": any(cheque.verdict == "pass" for cheque in cheques),
        "fail": any(cheque.verdict == "fail" for cheque in cheques),
        "unflagged": any(
            all(check.outcome == "passed" for check in cheque.checks if check.name in passed_checks)
            for cheque in cheques
        ),
        "wrong value": any(
            all(contradicts_label(cheque, source) for source in sources) for cheque in cheques
        ),
        "value kept": any(
            key == edited_key and field.value is not None
            for cheque in cheques
            for key, field in cheque.iter_fields()
        ),
    }


def measure_edits(
    models: ChequeFields, samples: Sequence[Sample], names: Sequence[str], seeds: range, directory: Path
) -> Iterator[tuple[str, dict[str, bool]]]:
    """Yield the name and the outcomes of each scan's control, and of each of its edits."""
    for sample in samples:
        on = get_cheque_date(sample.cheques[0])
        control = models.read(sample.path, on)[0].cheques
        yield _CONTROL, count_outcomes(control, control, [sample], None)
        for name, seed in ((name, seed) for name in names for seed in seeds):
            try:
                path, donor = create_edit(name, sample, samples, seed, directory)
            except LookupError as error:
                print(f"skipped {name}: {error}", file=sys.stderr)
                continue
            sources = [sample, donor] if EDITS[name].shows_donor else [sample]
            outcomes = count_outcomes(models.read(path, on)[0].cheques, control, sources, EDITS[name].field)
            if outcomes["wrong value"] or (outcomes["unflagged"] and EDITS[name].group == "faulty"):
                print(f"{'wrong value' if outcomes['wrong value'] else 'unflagged'}: {path}", file=sys.stderr)
            yield name, outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--split", action="append")
    parser.add_argument("--kind", action="append", help="only edits whose name contains this; repeatable")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--repeats", type=int, default=1, help="edits of each kind for each scan")
    parser.add_argument("--model", type=Path, help="a model directory")
    parser.add_argument("--output", type=Path, help="a directory that keeps the edited images for later runs")
    arguments = parser.parse_args()
    if arguments.output:
        arguments.output.mkdir(parents=True, exist_ok=True)
    samples = datasets.load(arguments.labels, arguments.split)
    names = [name for name in EDITS if any(kind in name for kind in arguments.kind or [""])]
    seeds = range(arguments.seed, arguments.seed + arguments.repeats)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = arguments.output or Path(temporary_directory)
        results = list(measure_edits(ChequeFields(arguments.model), samples, names, seeds, directory))
    for name, outcomes in results:
        columns = [column for column, is_counted in outcomes.items() if is_counted]
        counts[name].update(columns)
        if name != _CONTROL:
            totals[f"**all: {EDITS[name].group}**"].update(columns)
    rows = [(name, *(row[column] for column in _COLUMNS)) for name, row in (counts | totals).items()]
    print(format_section("Faulty cheques", _NOTE, ("edit", *_COLUMNS), rows))


if __name__ == "__main__":
    main()
