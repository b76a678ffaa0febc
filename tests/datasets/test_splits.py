import shutil
from collections import Counter
from dataclasses import replace

import pytest

from chequefields.datasets import load
from chequefields.datasets.formats import jsonl
from chequefields.datasets.splits import assert_no_duplicates, leave_bank_out, remove_leaks, split_by_bank
from chequefields.errors import InputError


def test_split_by_bank_is_stratified_and_order_independent(samples):
    assigned = split_by_bank(samples, 1, val=1 / 6, test=1 / 3)
    counts = {"train": 3, "val": 1, "test": 2}
    expected = {(bank, split): count for bank in ("north", "south") for split, count in counts.items()}
    assert Counter((sample.bank, sample.split) for sample in assigned) == expected
    assert (
        assigned == split_by_bank(samples[::-1], 1, 1 / 6, 1 / 3) != split_by_bank(samples, 2, 1 / 6, 1 / 3)
    )


def test_leave_bank_out_assigns_bank_to_test(samples):
    assigned = leave_bank_out(samples, "north", 1)
    assert len(assigned) == len(samples)
    assert all((sample.bank == "north") == (sample.split == "test") for sample in assigned)
    with pytest.raises(InputError, match="north, south"):
        leave_bank_out(samples, "east", 1)


def test_assert_no_duplicates_renamed_copy_raises(samples):
    assert_no_duplicates(samples)
    shutil.copyfile(samples[0].path, samples[-1].path)
    with pytest.raises(InputError, match=r"cheque11\.png in test repeats .*cheque00\.png in train"):
        assert_no_duplicates(samples)


def test_assert_no_duplicates_same_micr_raises(samples):
    for sample in samples[0], samples[-1]:
        fields = sample.cheques[0].fields
        fields["micr"] = replace(fields["micr"], value="000001 400001001 10")
    with pytest.raises(InputError, match="duplicates across splits"):
        assert_no_duplicates(samples)


def test_load_path_in_two_splits_raises(samples, tmp_path):
    jsonl.write_labels([samples[0], replace(samples[0], split="test")], tmp_path)
    with pytest.raises(InputError, match="duplicates across splits"):
        load(tmp_path, ["train"])


@pytest.mark.parametrize(
    ("extra", "is_kept"),
    [
        ({"sources": ["cheque00.png", "cheque01.png"]}, True),
        ({"sources": []}, True),
        ({"sources": ["cheque00.png", "cheque08.png"]}, False),
        ({"sources": ["cheque11.png"]}, False),
        ({"sources": ["stranger.png"]}, False),
        ({}, False),
    ],
)
def test_remove_leaks_keeps_only_train_sources(samples, extra, is_kept):
    assert bool(remove_leaks([replace(samples[0], extra=extra)], samples)) == is_kept
