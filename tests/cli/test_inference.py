import csv
import io
import stat
import sys
from pathlib import Path

import pytest
from fakes import NO_CHEQUE, VALUES, write_fake_scan
from image_files import encode_zip

from chequefields import ChequeFields
from chequefields.cli import option_groups

pytestmark = pytest.mark.usefixtures("fake_models")
ON = ("--on", "2026-03-10")


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_read_directory_gives_ordered_lines_and_a_summary(command, scan_directory):
    Path("scans/notes.txt").write_text("BMW")
    Path("scans/._a.tif").touch()
    Path("scans/loop").symlink_to(".")
    run = command("read", "scans", "scans/a.tif", "lost.jpg", *ON, "--purpose", "payment", "--workers", 2)
    assert [(line["source"][:7], line["page"], line["status"]) for line in run.lines] == [
        ("scans/a", 1, "ok"),
        *[("scans/b", 1, "ok"), ("scans/b", 2, "ok"), ("scans/b", 3, "no_cheque")],
        ("scans/c", None, "error"),
        ("scans/d", 1, "ok"),
        ("scans/e", 1, "no_cheque"),
        ("lost.jp", None, "error"),
    ]
    assert {(line["on"], line["model"]) for line in run.lines} == {("2026-03-10", "fake+fake")}
    assert run.status == 1
    assert "skipping 3" in run.err
    assert "6 files, 6 pages, 3 cheques (2 pass, 1 fail); 1 file with no cheque; 2 errors" in run.err


def test_locate_directory_takes_archives_and_reports_unsupported_images(command):
    content = Path(write_fake_scan("a.tif")).read_bytes()
    Path("in").mkdir()
    Path("in/upload").write_bytes(encode_zip({"bad.jpg": b"", "x/a.tif": content}))
    Path("in/list.xlsx").write_bytes(encode_zip({"xl/media/logo.tif": content}))
    Path("in/photo.jxl").write_bytes(b"\xff\x0a\xfa\x7f")
    lines = command("locate", "in").lines
    assert [(line["source"], line.get("member"), line["status"]) for line in lines] == [
        ("in/photo.jxl", None, "error"),
        ("in/upload", "bad.jpg", "error"),
        ("in/upload", "x/a.tif", "ok"),
    ]


def test_locate_succeeds_without_a_cheque_but_not_on_an_empty_directory(command):
    assert command("locate", write_fake_scan("a.tif", NO_CHEQUE)).status == 0
    Path("empty").mkdir()
    run = command("locate", "empty")
    assert (run.status, run.lines[0]["error"]) == (1, "the directory holds no images or PDFs")


def test_locate_reads_each_page_of_standard_input(command, monkeypatch):
    content = Path(write_fake_scan("a", "1", "2", "3")).read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    lines = command("locate", "-", "--workers", 2).lines
    assert [(line["source"], line["height"]) for line in lines] == [("-", 1), ("-", 2), ("-", 3)]


def test_locate_processes_a_path_spelled_two_ways_once(command):
    write_fake_scan("in/a.tif")
    assert len(command("locate", "./in", "./in/a.tif", Path("in/a.tif").absolute()).lines) == 1


@pytest.mark.parametrize(
    "arguments",
    [
        ("--on", "10/03/2026"),
        ("--purpose", "fun"),
        ("--resume",),
        ("--format", "xlsx"),
        ("--output", "out.doc"),
        ("--output", "o.csv", "--resume", "--overwrite"),
        ("--max-megabytes", "nan"),
        ("--expect", "a.tif"),
        ("--expect-from", "50000"),
        ("--column", "serial=No"),
        ("--payee", " ", "--output", "o.csv"),
    ],
)
def test_read_with_wrong_usage_exits_with_2_and_writes_nothing(command, arguments):
    run = command("read", write_fake_scan("a.tif"), *arguments)
    assert (run.status, run.out, list(Path().iterdir())) == (2, "", [Path("a.tif")])


def test_locate_with_a_missing_model_is_wrong_usage(command, monkeypatch):
    monkeypatch.setattr(option_groups, "ChequeFields", ChequeFields)
    run = command("locate", write_fake_scan("a.tif"), "--model", "nowhere")
    assert (run.status, run.out) == (2, "")


def test_command_without_its_extra_names_it(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "chequefields.batch.ray_executor", raising=False)
    run = command("cluster", "scans", "--output", "out")
    assert run.status == 2
    assert "chequefields[ray]" in run.err


def test_table_escapes_control_characters(command):
    out = command("read", write_fake_scan("\x1b[2J.tif"), "--format", "table", "--on", "2027-01-01").out
    assert out.startswith("\\x1b[2J.tif, page 1: FAIL (State Bank of India)\n")
    assert "return code 31" in out
    assert "290     8   394    36" in command("locate", write_fake_scan("a.tif"), "--format", "table").out


def test_csv_keeps_every_digit_and_guards_formulas(command, scan_directory):
    rows = parse_csv(command("read", "scans", *ON, "--format", "csv").out)
    assert [row["counted"] for row in rows] == ["true", "true", "false", "", "", "true", ""]
    expected = {"acno": VALUES["acno"], "serial": "000001", "amount": "125000.50"}
    assert (expected | {"name": "'" + VALUES["name"]}).items() <= rows[0].items()
    assert (rows[4]["error"], rows[5]["return_codes"]) == ("the file is empty", "41")
    (row,) = parse_csv(command("locate", write_fake_scan("@a.tif"), "--format", "csv").out)
    assert (row["source"], row["date_left"]) == ("'@a.tif", "290.0")


def test_read_clearing_items_against_an_issued_list(command):
    rows = [f"{VALUES['acno']},{serial},125000.50\n" for serial in (7, 9)]
    Path("issued.csv").write_text("Account No,Ref,Amount\n" + "".join(rows))
    for name, *pages in [("a", "7", "7", NO_CHEQUE), ("b", "8"), ("c", NO_CHEQUE)]:
        write_fake_scan(f"in/{name}.tif", *pages)
    arguments = "read", "in", *ON, "--clearing", "--expect", "issued.csv", "--column", "serial=Ref"
    run = command(*arguments)
    assert [[cheque["verdict"] for cheque in line["cheques"]] for line in run.lines] == [
        ["pass"],
        ["fail"],
        [],
    ]
    assert "1 file with no front" in run.err
    assert "000009" in run.err
    assert command(*arguments, "--expect-from", "200000").lines[1]["cheques"][0]["verdict"] == "pass"


def test_read_with_expected_names_adds_their_checks(command):
    (line,) = command(
        "read", write_fake_scan("a.tif"), "--payee", "A B", "--payee", "C D", "--holder", "E F"
    ).lines
    assert {"payee_matches", "holder_matches"} <= {check["name"] for check in line["cheques"][0]["checks"]}


def test_output_is_replaced_only_with_overwrite(command):
    Path("out.csv").write_text("mine")
    arguments = "locate", write_fake_scan("a.tif"), "--output", "out.csv"
    assert [command(*arguments, *options).status for options in ([], ["--resume"])] == [2, 2]
    assert Path("out.csv").read_text() == "mine"
    Path("0.jpg").touch()
    assert command("locate", "0.jpg", *arguments[1:], "--overwrite").status == 1
    assert [row["status"] for row in parse_csv(Path("out.csv").read_text())] == ["error", "ok"]


@pytest.mark.parametrize("paths", [["typo"], ["a.tif", "typo"], ["empty"], ["empty.jpg"]])
@pytest.mark.parametrize("name", ["out.csv", "out.xlsx"])
def test_overwrite_keeps_the_output_if_the_inputs_are_mistaken(command, paths, name):
    write_fake_scan("a.tif")
    Path("empty").mkdir()
    Path("empty.jpg").touch()
    Path(name).write_text("earlier results")
    run = command("locate", *paths, "--output", name, "--overwrite")
    assert (run.status, Path(name).read_text()) == (2, "earlier results")
    assert paths[-1] in run.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
@pytest.mark.parametrize("name", ["out.jsonl", "out.xlsx"])
def test_output_is_readable_by_its_owner_alone(command, name):
    path = Path("new/deep", name)
    command("read", write_fake_scan("a.tif"), "--output", path)
    assert [stat.S_IMODE(part.stat().st_mode) for part in (path, *path.parents[:2])] == [0o600, 0o700, 0o700]
    path.chmod(0o644)
    command("read", "a.tif", "--output", path, "--overwrite")
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_full_disk_is_an_error_without_a_traceback(command):
    run = command("locate", write_fake_scan("a.tif"), "--format", "jsonl", "--output", "/dev/full")
    assert run.status == 1
    assert "No space left" in run.err
