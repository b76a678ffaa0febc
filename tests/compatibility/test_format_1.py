"""Results and labels that commit 1b9e3ad wrote. The fixtures are never rewritten."""

import json
from pathlib import Path

import pytest

from chequefields import Page, datasets

FIXTURES = Path(__file__).with_name("format_1")


def select_keys(actual, stored):
    """Return `actual` without the keys that `stored` lacks, at any depth."""
    if isinstance(stored, dict):
        return {key: select_keys(actual[key], value) for key, value in stored.items()}
    if isinstance(stored, list):
        return [select_keys(*pair) for pair in zip(actual, stored, strict=True)]
    return actual


@pytest.mark.parametrize("file_name", ["read.jsonl", "locate.jsonl"])
def test_stored_results_round_trip(file_name):
    lines = (FIXTURES / file_name).read_text("utf-8").splitlines()
    assert {json.loads(line)["status"] for line in lines} == {"ok", "no_cheque", "error"}
    for line in lines:
        stored, actual = json.loads(line), Page.from_json(line).to_dict()
        assert select_keys(actual, stored) == stored


def test_stored_labels_load_with_every_value():
    records = list(map(json.loads, (FIXTURES / "labels/labels.jsonl").read_text("utf-8").splitlines()))
    samples = datasets.load(FIXTURES / "labels")
    assert len(samples) == len(records) == 2
    for sample, record in zip(samples, records, strict=True):
        ((cheque,), (stored,)) = sample.cheques, record["cheques"]
        assert (cheque.signed, cheque.cancelled) == (stored["signed"], stored["cancelled"])
        for name, stored_field in stored["fields"].items():
            field = cheque.fields[name]
            actual = field and (list(map(list, field.quad)), field.value, field.text)
            assert actual == (stored_field and tuple(map(stored_field.get, ("quad", "value", "text"))))
