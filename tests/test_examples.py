"""The examples and links in the README and the docs."""

import re
import shlex
import shutil
import textwrap
from pathlib import Path

import pytest
from fakes import write_fake_scan

from chequefields import datasets

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.glob("*.md"), ROOT / "src/chequefields/models/README.md"])


def find_code_blocks(path):
    """Return the language and the dedented code of each fenced block."""
    blocks = re.findall(r"^ *```(\w+)\n(.*?)^ *```", path.read_text("utf-8"), re.S | re.M)
    return [(language, textwrap.dedent(code)) for language, code in blocks]


def run_shell_block(code, command):
    for program, *arguments in map(shlex.split, code.splitlines()):
        assert (program, command(*arguments).status) == ("chequefields", 0), arguments


def test_readme_examples_print_what_it_shows(command, capsys):
    shutil.copytree(ROOT / "examples", "examples")
    blocks = dict(find_code_blocks(ROOT / "README.md"))
    _, command_line, *expected = blocks["console"].splitlines()
    assert command(*command_line.split()[2:], "--format", "table").out.splitlines() == expected
    exec(blocks["python"], {})
    assert capsys.readouterr().out == blocks["python"].rpartition("# ")[2]


@pytest.mark.slow
def test_walkthroughs_run_and_print_what_they_show(command, capsys):
    shutil.copytree(ROOT / "examples", "examples")
    for language, code in find_code_blocks(DOCS / "walkthroughs.md"):
        match language:
            case "python":
                exec(code, {})
            case "text":
                assert capsys.readouterr().out == code
            case "csv":
                Path("values.csv").write_text(code)
            case "sh":
                run_shell_block(code, command)
    assert all(Path(name).exists() for name in ("deposit.xlsx", "report/coverage.png", "to-correct"))


def test_training_docs_generator_example_writes_dataset(command):
    (line,) = re.findall(r"^chequefields (synth .*)", (DOCS / "training.md").read_text("utf-8"), re.M)
    assert command(*line.split()).status == 0
    assert len(datasets.load(line.split()[1])) == 4


@pytest.mark.parametrize("topic", ["api", "batches", "checks", "commands", "files", "output", "redaction"])
def test_docs_examples_run(topic, command, fake_models):
    write_fake_scan("cheque.jpg")
    write_fake_scan("scans/a.tif")
    blocks = [block for block in find_code_blocks(DOCS / f"{topic}.md") if block[0] in ("python", "sh")]
    assert blocks
    namespace = {}
    for language, code in blocks:
        if language == "python":
            exec(code, namespace)
        else:
            run_shell_block(code, command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_docs_relative_links_resolve(page):
    for file_name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file_name if file_name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]
