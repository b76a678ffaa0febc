"""The members of a ZIP archive, read in memory."""

import io
import zipfile
import zlib
from collections.abc import Iterator

from chequefields.errors import InputError
from chequefields.pages.formats import is_input_file
from chequefields.pages.limits import Limits

_ENCRYPTED_FLAG = 0x1
_AES_METHOD = 99
_SUPPORTED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
"""For the others, `zipfile` does not bound the output by the declared size."""
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)


def iter_members(
    data: bytes, limits: Limits, password: str | None
) -> Iterator[tuple[str, bytes | InputError]]:
    """Yield the name and the content, or the error, of each member that may hold cheques, ordered by name.

    Hidden members and other files are skipped, as in a directory.
    """
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _ZIP_ERRORS as error:
        raise InputError("the ZIP is truncated or damaged", "damaged_file") from error
    with archive:
        members = [member for member in archive.infolist() if not _is_skipped(member.filename)]
        limits.check_file(sum(member.file_size for member in members), "the unpacked ZIP")
        for member in sorted(members, key=lambda member: member.filename):
            try:
                content = _read_member(archive, member, password)
            except InputError as error:
                yield member.filename, error
            else:
                if is_input_file(member.filename, content):
                    yield member.filename, content


def _is_skipped(name: str) -> bool:
    """Return whether the member is a directory or hidden, as macOS's resource forks are."""
    parts = name.split("/")
    return not parts[-1] or any(part.startswith(".") and part not in (".", "..") for part in parts)


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, password: str | None) -> bytes:
    if member.compress_type not in _SUPPORTED_METHODS:
        feature = (
            "AES encryption" if member.compress_type == _AES_METHOD else "a compression other than Deflate"
        )
        raise InputError(f"the ZIP uses {feature}, which is not supported: unpack it", "unsupported_format")
    if member.flag_bits & _ENCRYPTED_FLAG and not password:
        raise InputError("the ZIP is encrypted and needs a password", "password_required")
    try:
        with archive.open(member, pwd=password.encode() if password else None) as file:
            return file.read(member.file_size + 1)  # Reading past the end verifies the checksum.
    except _ZIP_ERRORS as error:
        raise InputError("the ZIP's member is truncated or damaged", "damaged_file") from error
    except RuntimeError:
        raise InputError("the ZIP is encrypted, and the password is wrong", "wrong_password") from None
