import itertools
import pickle
import random
from collections import defaultdict

import numpy as np
import pytest

from chequefields.checks import ExpectedNames, judge
from chequefields.checks.names.likelihood import LineOutput
from chequefields.errors import InputError
from chequefields.fields.name_lexicon import load_vocabulary
from chequefields.results import Cheque, QualityIssue


def make_unsure_name(text, substitutions=None):
    """Return an unsure field's attributes. `substitutions` gives the probabilities at chosen indices."""
    time_steps = []
    for index, character in enumerate(text):
        time_steps += [(0.001, (substitutions or {}).get(index, {character: 0.999})), (1.0, {})]
    return {"guess": text, "time_steps": tuple(time_steps)}


@pytest.fixture
def get_outcome(make_cheque, make_page):
    def run(cheque, **names):
        (option,) = names
        checks = judge(cheque, make_page().on, "payment", **names).checks
        return next(check.outcome for check in checks if check.name == f"{option}_matches")

    return run


@pytest.mark.parametrize("make_field", [str, make_unsure_name])
@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("RAMESH  KUMAR.", "ramesh kumar"),
        ("Rameshkumar", "Ramesh Kumar"),
        ("Smt. Asha Rao", "Asha Rao"),
        ("Asha Rao", "Dr. Asha Rao"),
        ("Shri Ramesh Kumar", "Mr Ramesh Kumar"),
        ("M/s. Rao & Sons", "Rao and Sons"),
        ("Om Traders", "M/S Om Traders"),
        ("Om Steel Pvt. Ltd.", "Om Steel Private Limited"),
        ("Om Steel Private Limited", "Om Steel (P) Ltd"),
        ("Om Steel P Ltd", "Om Steel Pvt Ltd"),
        ("R. K. Sharma", "Ramesh Kumar Sharma"),
        ("Ramesh Kumar Sharma", "R.K. Sharma"),
        ("Lakshmi Narayana .G", "G. Lakshmi Narayana"),
        ("Sunitha Verma", "Sunita Verma"),
        ("Venkatesh Subramenian", "Venkatesh Subramanian"),
        ("Venkatesh Subramanian", "Venkatesh Subrananian"),
        ("L.I.C. of India", "LIC of India"),
        ("Jose DSouza", "José D'Souza"),
        ("Asha Rao A/c 003456789012", "Asha Rao"),
    ],
)
def test_payee_matches_same_name_passes(make_cheque, get_outcome, make_field, written, expected):
    assert get_outcome(make_cheque(name=make_field(written)), payee=expected) == "passed"


@pytest.mark.parametrize("make_field", [str, make_unsure_name])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Rajesh Kumar", "Ramesh Kumar"),
        ("GIC of India", "LIC of India"),
        ("Ramesh Kumar", "Ramesh Kumari"),
        ("Ramesh Kumar", "Ramesh Kumar Sharma"),
        ("Ramesh", "Ramesh Kumar"),
        ("K. Anusha Reddy", "P. Anusha Reddy"),
        ("Anusha Reddy", "K. Anusha Reddy"),
        ("Rakesh Reddy", "R. Rakesh Reddy"),
        ("Nag Ashwini Kumari", "Naga Ashwini Kumari"),
        ("Ramesh Kumar", "Ragesh Kumar"),
        ("Sandeep Chatterjee", "Mandeep Chatterjee"),
        ("Mr Kiran Rao", "Mrs Kiran Rao"),
        ("Om Steel Ltd", "Om Steel Pvt Ltd"),
        ("S. Traders", "Sharma Traders"),
        ("Sai Traders", "Sri Sai Traders"),
        ("Sector 12 Welfare Society", "Sector 17 Welfare Society"),
        ("Asha Rao and Vikram Singh", "Asha Rao"),
        ("R K S", "Ramesh Kumar Sharma"),
    ],
)
def test_payee_matches_similar_or_partial_name_does_not_pass(
    make_cheque, get_outcome, make_field, first, second
):
    assert get_outcome(make_cheque(name=make_field(first)), payee=second) != "passed"
    assert get_outcome(make_cheque(name=make_field(second)), payee=first) != "passed"


@pytest.mark.parametrize(
    ("field", "outcome"),
    [
        (make_unsure_name("Vikram Singh"), "failed"),
        ("", "failed"),
        (None, "unknown"),
        ({"guess": "Ramesh Kumar"}, "unknown"),
        (make_unsure_name(""), "unknown"),
        (make_unsure_name("??? ??"), "unknown"),
        (make_unsure_name("Yourself"), "unknown"),
        (make_unsure_name("Ranesh Kumar", {2: {"n": 0.9, "m": 0.09}}), "passed"),
        (make_unsure_name("Rajesh Kumar", {2: {"j": 0.9, "m": 0.09}}), "unknown"),
        (make_unsure_name("Ra?esh Kumar"), "unknown"),
    ],
)
def test_payee_matches_outcome_follows_ctc_output(make_cheque, get_outcome, field, outcome):
    assert get_outcome(make_cheque(name=field), payee="Ramesh Kumar") == outcome


def test_payee_matches_uninformative_output_is_unknown(make_cheque, get_outcome):
    uniform = {index: dict.fromkeys("abcdefghijklmnopqrstuvwxyz", 1 / 27) for index in range(12)}
    assert (
        get_outcome(make_cheque(name=make_unsure_name("x" * 12, uniform)), payee="Ramesh Kumar") == "unknown"
    )


def test_payee_matches_truncated_field_is_unknown(make_cheque, get_outcome):
    cheque = make_cheque(
        name=make_unsure_name("Asha Rao"), quality_issues=(QualityIssue("truncated", "name", ""),)
    )
    assert get_outcome(cheque, payee="Asha Rao") == "unknown"


@pytest.mark.parametrize(
    ("holder", "outcome"), [("ASHA RAO", "passed"), ("VIKRAM SINGH", "unknown"), (None, "unknown")]
)
def test_payee_matches_self_requires_holder(make_cheque, get_outcome, holder, outcome):
    assert get_outcome(make_cheque(name=make_unsure_name("Self"), holder=holder), payee="Asha Rao") == outcome


@pytest.mark.parametrize(
    ("printed", "expected", "is_passed"),
    [
        ("For OM TRADERS", "Om Traders", True),
        ("FOR M/S OM TRADERS", "Om Traders", True),
        ("ASHA RAO / VIKRAM SINGH", "Vikram Singh", True),
        ("MRS ASHA RAO & MR VIKRAM SINGH", "Asha Rao", True),
        ("ASHA RAO AND VIKRAM SINGH", "Asha Rao & Vikram Singh", True),
        ("ASHA RAO OR VIKRAM SINGH", "Vikram Singh", True),
        ("ASHA RAO & SONS", "Asha Rao", False),
        ("For ASHA RAO & VIKRAM SINGH LLP", "Asha Rao", False),
        ("ASHA RAO W/O VIKRAM SINGH", "Vikram Singh", False),
        ("ASHA RAO / VIKRAM SINGH", "Asha Singh", False),
    ],
)
def test_holder_matches_joint_holders_and_firms(make_cheque, get_outcome, printed, expected, is_passed):
    assert (
        get_outcome(make_cheque(holder=make_unsure_name(printed)), holder=expected) == "passed"
    ) == is_passed


def test_payee_matches_long_list_finds_listed_name(make_cheque, get_outcome):
    rng, words = random.Random(0), list(load_vocabulary("people"))
    others = [f"{rng.choice(words)} {rng.choice(words)}" for _ in range(10_000)]
    names = pickle.loads(pickle.dumps(ExpectedNames([*others, "Ramesh Kumar Sharma"])))
    for written in ("Mr Ramesh Kumar Sharma", "R. K. Sharma"):
        assert get_outcome(make_cheque(name=make_unsure_name(written)), payee=names) == "passed"
    assert get_outcome(make_cheque(name="Om Steel Works"), payee=names) != "passed"


def test_judge_expected_name_changes_no_field_and_failure_is_kept(make_cheque, make_page):
    cheque, on = make_cheque(name=make_unsure_name("Vikram Singh")), make_page().on
    judged = judge(cheque, on, "payment", payee="Asha Rao")
    assert judged.fields == cheque.fields
    assert judge(Cheque.from_dict(judged.to_dict()), on, "payment").verdict == "fail"
    assert judge(judged, on, "payment", payee="Vikram Singh").verdict == "pass"


@pytest.mark.parametrize("name", ["", " . ", "&", "a" * 201, "आशा Rao", 7])
def test_expected_names_invalid_name_raises(name):
    with pytest.raises(InputError, match="expected name"):
        ExpectedNames(["Asha Rao", name])


def test_expected_names_digest_ignores_order():
    assert ExpectedNames(["a", "b"]).digest == ExpectedNames(["b", "a"]).digest != ExpectedNames("a").digest


def test_compute_log_likelihoods_equals_sum_over_all_paths():
    probabilities = np.random.default_rng(0).dirichlet(np.ones(3), size=5)
    expected = defaultdict(float)
    for path in itertools.product(range(3), repeat=5):
        text = "".join(("", "a", "b")[index] for index, _ in itertools.groupby(path))
        expected[text] += probabilities[range(5), path].prod()
    line = LineOutput.from_time_steps([(blank, {"a": a, "B": b}) for blank, a, b in probabilities])
    assert np.exp(line.compute_log_likelihoods(list(expected))) == pytest.approx(list(expected.values()))
