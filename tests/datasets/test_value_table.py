import json

import pytest

from chequefields.datasets import load
from chequefields.errors import InputError

EXPECTED = {"date": "2025-01-31", "amount": "125000.50", "acno": "003456789012", "name": ""}
FILES = {
    "csv": (
        "labels.csv",
        "\ufeffFile,Date,Amount,Account Number,Payee,IFSC,Signed\r\n"
        'a.jpg,31/01/2025,"1,25,000.50",003456789012,-,,Yes\r\n,,,,,,\r\n',
    ),
    "flat": ("labels.jsonl", json.dumps({"file": "a.jpg", **EXPECTED, "ifsc": None, "signed": True})),
    "native": (
        "labels.jsonl",
        json.dumps(
            {
                "file": "a.jpg",
                "cheques": [
                    {"fields": {key: {"value": value} for key, value in EXPECTED.items()}, "signed": True}
                ],
            }
        ),
    ),
}


@pytest.mark.parametrize(("file_name", "content"), FILES.values(), ids=FILES)
def test_load_values_without_boxes_only_when_boxes_are_optional(tmp_path, file_name, content):
    (tmp_path / file_name).write_bytes(content.encode())
    (sample,) = load(tmp_path, require_boxes=False)
    (cheque,) = sample.cheques
    assert (sample.path.name, cheque.unboxed_values, cheque.signed) == ("a.jpg", EXPECTED, True)
    with pytest.raises(InputError, match="box of acno is missing"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,acno\na.jpg,5.01002E+13", "line 2: the value of acno"),
        ("file,date\na.jpg,01/31/2025", "line 2: the value of date"),
        ("file,amount\na.jpg,1,250", "more cells than the header"),
        ("file,name,payee\na.jpg,A,B", "two columns give name"),
        ("file,signed\na.jpg,maybe", "signed must be"),
        ("scan,amount\na.jpg,5", "no column names the image"),
        ("file,total\na.jpg,5", "no column is a field"),
    ],
)
def test_load_invalid_csv_names_cause(tmp_path, content, message):
    (tmp_path / "labels.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        load(tmp_path, require_boxes=False)


def test_load_csv_maps_heading_with_classes(tmp_path):
    (tmp_path / "labels.csv").write_text("file,Cheque Total\na.jpg,5")
    (sample,) = load(tmp_path, classes={"Cheque Total": "amount"}, require_boxes=False)
    assert sample.cheques[0].unboxed_values == {"amount": "5"}
