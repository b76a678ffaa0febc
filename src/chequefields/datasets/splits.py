"""Seeded train, val and test splits, and checks against leakage between them."""

import hashlib
import random
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import replace

from chequefields.datasets.samples import Sample
from chequefields.datasets.validation import format_message_list
from chequefields.errors import InputError
from chequefields.fields.specs import MICR


def select_splits(samples: Sequence[Sample], splits: Collection[str] | None) -> list[Sample]:
    """Return the samples in `splits`, each of which must exist, or all samples if `splits` is empty."""
    available = {sample.split or "none" for sample in samples}
    if unknown := set(splits or ()) - available:
        raise InputError(f"the labels have no split {min(unknown)}; they have {', '.join(sorted(available))}")
    return [sample for sample in samples if not splits or (sample.split or "none") in splits]


def split_by_bank(samples: Sequence[Sample], seed: int, val: float = 0.1, test: float = 0.15) -> list[Sample]:
    """Assign train, val and test splits, stratified by bank. The order of `samples` has no effect.

    Args:
        samples: The samples; their existing splits are replaced.
        seed: The seed of the shuffle.
        val: The fraction of each bank for val.
        test: The fraction of each bank for test. Each bank keeps at least one sample in train.
    """
    if min(val, test) < 0 or val + test >= 1:
        raise InputError(f"val and test must be at least 0 with a sum below 1, got val={val}, test={test}")
    samples_by_bank = defaultdict(list)
    for sample in sorted(samples, key=lambda sample: (sample.path, sample.page)):
        samples_by_bank[sample.bank or ""].append(sample)
    assigned = []
    for bank, group in sorted(samples_by_bank.items()):
        random.Random(f"{seed} {bank}").shuffle(group)
        held_out = ["test"] * round(test * len(group)) + ["val"] * round(val * len(group))
        splits = held_out[: len(group) - 1] + ["train"] * len(group)
        assigned += [replace(sample, split=split) for sample, split in zip(group, splits, strict=False)]
    return assigned


def leave_bank_out(samples: Sequence[Sample], bank: str, seed: int, val: float = 0.1) -> list[Sample]:
    """Assign all of `bank` to test, and split the other banks into train and val as `split_by_bank` does."""
    if any(sample.bank is None for sample in samples):
        raise InputError("to leave a bank out, every image's label must have a bank")
    if not (held_out := [replace(sample, split="test") for sample in samples if sample.bank == bank]):
        banks = ", ".join(sorted({str(sample.bank) for sample in samples}))
        raise InputError(f"the labels have no bank {bank}; they have {banks}")
    return split_by_bank([sample for sample in samples if sample.bank != bank], seed, val, 0) + held_out


def assert_no_duplicates(samples: Iterable[Sample]) -> None:
    """Raise `InputError` if two splits share a file's content or a labelled MICR line."""
    _assert_disjoint_splits(samples, lambda sample: [_hash_image(sample), *_get_micr_values(sample)])


def assert_no_repeated_paths(samples: Iterable[Sample]) -> None:
    """Raise `InputError` if two splits share a path. Unlike `assert_no_duplicates`, this opens no file."""
    _assert_disjoint_splits(samples, lambda sample: [(sample.path, sample.page)])


def remove_leaks(synthetic: Iterable[Sample], real: Iterable[Sample]) -> list[Sample]:
    """Return the `synthetic` samples whose `extra["sources"]` are all `real` images in the train split."""
    training, held_out = set[str](), set[str]()
    for sample in real:
        (training if sample.split == "train" else held_out).add(sample.path.name)
    allowed = training - held_out
    return [
        sample
        for sample in synthetic
        if "sources" in sample.extra and allowed.issuperset(sample.extra["sources"])
    ]


def _assert_disjoint_splits(samples: Iterable[Sample], get_keys: Callable[[Sample], list[Hashable]]) -> None:
    first_by_key: dict[Hashable, Sample] = {}
    messages = []
    for sample in samples:
        earlier = [first_by_key.setdefault(key, sample) for key in get_keys(sample)]
        if other := next((other for other in earlier if other.split != sample.split), None):
            messages.append(f"{sample.path} in {sample.split} repeats {other.path} in {other.split}")
    if messages:
        raise InputError(format_message_list("duplicates across splits", messages))


def _hash_image(sample: Sample) -> tuple[bytes, int]:
    with sample.path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest(), sample.page


def _get_micr_values(sample: Sample) -> list[str]:
    fields = (cheque.fields.get(MICR.key) for cheque in sample.cheques)
    return [field.value for field in fields if field and field.value]
