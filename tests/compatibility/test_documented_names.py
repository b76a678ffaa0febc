"""Every import path that the released docs show."""

import importlib

import pytest

DOCUMENTED_NAMES = {
    "chequefields": "locate read draw crop redact Page ChequeFields Limits Rules InputError FIELDS Check"
    " Cheque Field ChequeFields.read ChequeFields.located Page.to_json Page.from_json",
    "chequefields.checks": "Rules judge",
    "chequefields.pages": "open_pages",
    "chequefields.datasets": "load",
    "chequefields.datasets.splits": "leave_bank_out",
    "chequefields.evaluation": "compare evaluate locate_all",
    "chequefields.prior": "Prior.fit",
    "chequefields.synthesis": "generate",
    "chequefields.baseline": "ChequeConfig ChequeFieldRegressor ChequeImageProcessor",
}


@pytest.mark.parametrize(("module_name", "names"), DOCUMENTED_NAMES.items(), ids=DOCUMENTED_NAMES)
def test_documented_name_is_importable(module_name, names):
    if module_name == "chequefields.baseline":
        pytest.importorskip("transformers")
    for name in names.split():
        target = importlib.import_module(module_name)
        for attribute in name.split("."):
            target = getattr(target, attribute)
        assert callable(target) or name == "FIELDS"
