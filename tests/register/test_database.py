import datetime
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import register_pages
from register_pages import correct, get_check, record_cheque

from chequefields.checks.base import get_value
from chequefields.errors import InputError
from chequefields.register import Register, StorageError, schema

FIXTURES = sorted(Path(__file__).with_name("fixtures").glob("version_*.sql"))
RECORDING_SCRIPT = """
import itertools, resource, sys
from register_pages import record_cheque
from chequefields.register import Register, StorageError

path, prefix, item_count, max_file_bytes = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_FSIZE, (int(max_file_bytes), -1))
sys.stdin.read()
register = Register(path)
try:
    for serial in range(int(item_count)):
        print(record_cheque(register, f"{prefix}{serial}", serial).id, flush=True)
except StorageError:
    sys.exit(3)
"""
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes and limits")


def start_recording(path, prefix="a", item_count=10**5, max_file_bytes=-1):
    """Return a process that records once its standard input is closed, and prints each item's id."""
    python_path = os.pathsep.join([str(Path(register_pages.__file__).parent), *sys.path])
    return subprocess.Popen(
        [sys.executable, "-B", "-c", RECORDING_SCRIPT, *map(str, (path, prefix, item_count, max_file_bytes))],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": python_path},
    )


def execute_sql(path, sql):
    with closing(sqlite3.connect(path, autocommit=True)) as connection:
        return connection.execute(sql).fetchall()


def restore_fixture(fixture, path):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(fixture.read_text("utf-8"))
    return path


def assert_holds_items(path, item_ids):
    assert execute_sql(path, "PRAGMA integrity_check") == [("ok",)]
    with Register(path) as register:
        assert all(register.get_item(i).queue == "pass" and register.get_image(i) for i in item_ids)
        assert record_cheque(register, "later", 999_999).queue == "pass"


@posix_only
def test_register_new_file_is_private_and_in_wal_mode(tmp_path):
    with Register(path := tmp_path / "new" / "r") as register:
        record_cheque(register)
        modes = {file.name: file.stat().st_mode & 0o777 for file in path.parent.iterdir()}
    assert modes == {"r": 0o600, "r-wal": 0o600, "r-shm": 0o600}
    assert execute_sql(path, "SELECT * FROM pragma_journal_mode, pragma_user_version") == [("wal", 1)]


def test_register_other_file_is_refused_unchanged(tmp_path):
    (tmp_path / "text").write_text("source,page\n" * 100)
    execute_sql(tmp_path / "other", "CREATE TABLE t (x)")
    Register(tmp_path / "newer").close()
    execute_sql(tmp_path / "newer", "PRAGMA user_version = 99")
    for name, message in [("text", "not a SQLite"), ("other", "another program"), ("newer", "newer")]:
        content = (tmp_path / name).read_bytes()
        with pytest.raises(InputError, match=message):
            Register(tmp_path / name)
        assert (tmp_path / name).read_bytes() == content
    with pytest.raises(StorageError, match="cannot use the register"):
        Register(tmp_path)


@pytest.mark.parametrize(
    "sql", ["UPDATE corrections SET user = 'x'", "DELETE FROM corrections", "UPDATE items SET reading = ''"]
)
def test_schema_refuses_rewriting_history(tmp_path, sql):
    with Register(tmp_path / "r") as register:
        correct(register, record_cheque(register), "attribute", "signed", False)
    with pytest.raises(sqlite3.IntegrityError):
        execute_sql(tmp_path / "r", sql)


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
@pytest.mark.parametrize("later_migrations", [(), (("CREATE TABLE added (x)",),)], ids=["now", "later"])
def test_register_stored_version_opens_whole(tmp_path, monkeypatch, fixture, later_migrations):
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, *later_migrations))
    with Register(restore_fixture(fixture, tmp_path / "old")) as register:
        first, duplicate, returned = register.iter_items()
        assert [item.queue for item in (first, duplicate, returned)] == ["pass", "fail", "returned"]
        assert [(c.user, c.new_value) for c in first.effective_corrections] == [("Asha", "2026-03-09")]
        assert register.get_image(first.id) == b"JPEG bytes"
        first = correct(register, first, "setting", "payee", ["Asha Rao"])
        assert (first.queue, get_value(first.result, "date")) == ("pass", datetime.date(2026, 3, 9))
        assert "(item 1)" in get_check(record_cheque(register, "new").result, "not_duplicate").reason
    Register(tmp_path / "new").close()
    for sql in ("SELECT name, sql FROM sqlite_master ORDER BY name", "PRAGMA user_version"):
        assert execute_sql(tmp_path / "old", sql) == execute_sql(tmp_path / "new", sql)


def test_register_failed_migration_is_rolled_back(tmp_path, monkeypatch):
    monkeypatch.setattr(schema, "MIGRATIONS", (*schema.MIGRATIONS, ("DROP TABLE images", "INVALID SQL")))
    with pytest.raises(StorageError):
        Register(restore_fixture(FIXTURES[-1], tmp_path / "r"))
    assert execute_sql(tmp_path / "r", "SELECT count(*) FROM images") == [(3,)]


@posix_only
def test_register_concurrent_processes_pass_each_cheque_once(tmp_path):
    processes = [start_recording(tmp_path / "r", prefix, item_count=20) for prefix in "abc"]
    for process in processes:
        process.stdin.close()
    for process in processes:
        with process:
            assert process.wait() == 0
    with Register(tmp_path / "r") as register:
        assert (register.count_items()["pass"], register.count_items()["fail"]) == (20, 40)


@posix_only
def test_register_kill_loses_no_acknowledged_item(tmp_path):
    with start_recording(tmp_path / "r") as process:
        process.stdin.close()
        item_ids = [int(process.stdout.readline()) for _ in range(30)]
        process.kill()
        item_ids += map(int, process.stdout)
    assert_holds_items(tmp_path / "r", item_ids)


@posix_only
def test_register_failed_write_raises_and_loses_no_acknowledged_item(tmp_path):
    with start_recording(tmp_path / "r", max_file_bytes=600_000) as process:
        item_ids = list(map(int, process.communicate()[0].split()))
    assert (process.returncode, item_ids[:1]) == (3, [1])
    assert_holds_items(tmp_path / "r", item_ids)
