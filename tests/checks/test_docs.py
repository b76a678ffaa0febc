import re
import shutil
from pathlib import Path

from chequefields.checks import IssuedCheques, judge

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "checks.md").read_text("utf-8")


def get_example(language):
    return re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1]


def test_docs_python_example_prints_documented_output(tmp_path, monkeypatch, capsys):
    shutil.copy(ROOT / "examples" / "cheque.jpg", tmp_path)
    monkeypatch.chdir(tmp_path)
    exec(get_example("python"), {})
    assert f"# {capsys.readouterr().out}" in get_example("python")


def test_docs_positive_pay_example_passes(tmp_path, make_cheque, make_page):
    (path := tmp_path / "issued.csv").write_text(get_example("csv"))
    assert IssuedCheques(path).check(make_page(make_cheque())).cheques[0].verdict == "pass"


def test_docs_name_every_check(make_cheque, make_page):
    cheques = (
        judge(make_cheque(), make_page().on, purpose, payee="A", holder="B") for purpose in ("payment", "kyc")
    )
    assert [
        check.name for cheque in cheques for check in cheque.checks if f"`{check.name}`" not in PAGE
    ] == []
