import csv
import datetime
import io
import re
import shlex
import shutil
from pathlib import Path

import openpyxl
import pytest
from fakes import write_fake_scan
from register_pages import DAY, correct, record_cheque

import chequefields
from chequefields import datasets
from chequefields.register import Register

pytestmark = pytest.mark.usefixtures("fake_models")
READ = ("read", "--register", "r", "--on", "2026-03-10")


def get_verdicts(run):
    return [cheque["verdict"] for line in run.lines for cheque in line["cheques"]]


def write_rescan(path, source):
    Path(path).write_bytes(Path(source).read_bytes() + b"\0")
    return path


@pytest.fixture
def reviewed_register(command):
    """The file `r`, with a corrected, an unreviewed, a post-dated, a returned and a removed item."""
    with Register("r") as register:
        unsure = {"date": {"guess": DAY, "text": "10032026"}, "name": {"guess": "Asha"}, "ifsc": None}
        item = record_cheque(register, "corrected", 1, has_image=True, signed=None, **unsure)
        for key, text in [("date", "10/3/26"), ("name", "=Asha Rao"), ("ifsc", "SBIN0001234")]:
            correct(register, item, "field", key, text)
        correct(register, item, "attribute", "signed", True, user="Ravi")
        record_cheque(register, "unreviewed", 2, amount={})
        record_cheque(
            register, "post-dated", 3, date=datetime.date(2026, 4, 1), on=datetime.date(2026, 3, 11)
        )
        for serial, status in [(4, "returned"), (5, "removed")]:
            correct(register, record_cheque(register, status, serial), "status", "status", status)


def test_read_register_finds_duplicate_across_runs_and_python(command):
    assert get_verdicts(command(*READ, write_fake_scan("a.tif", "101"))) == ["pass"]
    assert get_verdicts(command(*READ, "a.tif")) == ["pass"]
    (page,) = chequefields.read(write_rescan("b.tif", "a.tif"), DAY, register="r")
    assert (page.cheques[0].checks[-1].reason, page.cheque_images) == (
        "The same cheque is in a.tif (item 1).",
        (),
    )
    assert get_verdicts(command("register", "export", "r")) == ["pass", "fail"]


def test_read_register_copy_of_file_is_one_item_and_one_pass_line(command):
    shutil.copy(write_fake_scan("scans/a.tif"), "scans/b.tif")
    assert get_verdicts(command(*READ, "scans")) == ["pass", "fail"]
    assert get_verdicts(command("register", "export", "r")) == ["pass"]


@pytest.mark.parametrize("options", [READ, ("read", "--on", "2026-03-10")], ids=["register", "run"])
def test_read_same_cheque_on_pages_1_and_3_passes_once(command, options):
    run = command(*options, write_fake_scan("a.tif", "101", "102", "101"))
    assert get_verdicts(run) == ["pass", "pass", "fail"]
    assert "2 cheques (2 pass)" in run.err
    assert [page.cheques[0].verdict for page in chequefields.read("a.tif", DAY)] == ["pass", "pass", "fail"]


def test_read_register_resume_is_not_its_own_duplicate(command):
    arguments = (*READ, write_fake_scan("a.tif"), "--output", "out.jsonl", "--resume")
    command(*arguments)
    expected = Path("out.jsonl").read_text()
    assert (command(*arguments).status, Path("out.jsonl").read_text()) == (0, expected)
    assert '"verdict": "pass"' in expected


def test_read_register_clearing_item_is_one_item(command):
    command(*READ, "--clearing", write_fake_scan("a.tif", "101", "101"))
    with Register("r") as register:
        (item,) = register.iter_items()
        assert register.get_image(item.id).startswith(b"\xff\xd8")


@pytest.mark.parametrize(
    "arguments",
    [
        ("read", "a.tif", "--register", "a.tif"),
        ("read", "a.tif", "--register", "r", "--output", "r", "--format", "csv", "--overwrite"),
        ("register", "export", "missing"),
        ("register", "export", "r", "--on", "10/03/2026"),
        ("register", "export", "r", "--output", "a.tif", "--format", "csv"),
        ("register", "export", "r", "--output", "r", "--format", "csv", "--overwrite"),
        ("register", "purge", "r"),
    ],
)
def test_commands_usage_error_changes_no_file(command, arguments):
    write_fake_scan("a.tif")
    Register("r").close()
    contents = {path: path.read_bytes() for path in Path().iterdir()}
    assert command(*arguments).status == 2
    assert {path: path.read_bytes() for path in Path().iterdir()} == contents


def test_export_csv_has_current_values_and_reviewers(command, reviewed_register):
    rows = list(csv.DictReader(io.StringIO(command("register", "export", "r", "--format", "csv").out)))
    assert [(row["item"], row["verdict"], row["item_status"]) for row in rows] == [
        ("1", "pass", "active"),
        ("2", "review", "active"),
        ("3", "fail", "active"),
        ("4", "fail", "returned"),
    ]
    expected = {"name": "'=Asha Rao", "confirmed": "date ifsc name signed", "reviewers": "Asha, Ravi"}
    assert expected.items() <= rows[0].items()


def test_export_jsonl_filters_and_holds_log(command, reviewed_register):
    def export_sources(*options):
        return [line["source"] for line in command("register", "export", "r", *options).lines]

    assert export_sources("--on", "2026-03-11") == ["post-dated"]
    assert export_sources("--verdict", "removed") == ["removed"]
    run = command("register", "export", "r", "--verdict", "pass")
    assert chequefields.Page.from_json(run.out).cheques[0].fields["date"].value == DAY
    assert [entry["new_value"] for entry in run.lines[0]["corrections"]][::3] == ["2026-03-10", True]


def test_export_workbook_totals_only_payable_cheques(command, reviewed_register):
    assert command("register", "export", "r", "--output", "out/day.xlsx").status == 0
    assert list(openpyxl.load_workbook("out/day.xlsx").active.values)[1] == (
        "pass: the deposit",
        1,
        125000.5,
        0,
    )
    assert [(path.name, path.stat().st_mode & 0o077) for path in Path("out").iterdir()] == [("day.xlsx", 0)]


def test_due_lists_cheque_from_its_date(command, reviewed_register):
    assert command("register", "due", "r", "--on", "2026-03-31").out == ""
    out = command("register", "due", "r", "--on", "2026-04-01", "--format", "table").out
    assert out.startswith("item 3: post-dated, page 1: PASS")


def test_labels_hold_only_reviewers_values(command, reviewed_register):
    assert "wrote 1 reviewed cheque" in command("register", "labels", "r", "--output", "labels").err
    (sample,) = datasets.load("labels")
    (cheque,) = sample.cheques
    assert {
        key: (field.value, field.text) for key, field in cheque.fields.items() if field and field.value
    } == {
        "date": ("2026-03-10", "10032026"),
        "name": ("=Asha Rao", "=Asha Rao"),
    }
    assert ("ifsc" in cheque.fields, cheque.signed, cheque.cancelled) == (False, True, None)
    assert cheque.fields["date"].quad[0] == pytest.approx(
        (sample.width * 148 / 208, sample.height * 7 / 98), 0.01
    )
    assert command("register", "labels", "r", "--output", "labels").status == 1


def test_purge_needs_confirmation(command, reviewed_register, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    arguments = ("register", "purge", "r", "--before", "2026-03-11")
    assert command(*arguments).status == 1
    assert "erased 4 images" in command(*arguments, "--images-only", "--yes").err
    assert "erased 4 items" in command(*arguments, "--yes").err


def test_register_docs_examples_run(command, reviewed_register):
    Path("r").rename("cheques.sqlite")
    write_fake_scan("scans/a.tif")
    write_fake_scan("cheque.jpg", "200")
    page = (Path(__file__).parents[2] / "docs" / "register.md").read_text("utf-8")
    examples = re.findall(r"^```(python|sh)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert {language for language, _ in examples} == {"python", "sh"}
    for language, code in examples:
        if language == "python":
            exec(code, {})
        else:
            for _, *arguments in map(shlex.split, code.splitlines()):
                assert command(*arguments).status == 0, arguments
