"""File format detection. Pillow's other formats are never opened, since some run external programs."""

import re

HEADER_SIZE = 1024
"""The number of leading bytes that `detect_format` needs."""
SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"),
    *(".heic", ".heif", ".avif", ".jp2", ".j2k", ".jpf", ".jpx", ".pbm", ".pgm", ".ppm", ".pnm", ".pdf"),
)
"""The usual suffixes of images and PDFs."""
_OFFICE_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".docx", ".pptx", ".ods", ".odt", ".odp", ".numbers", ".pages")

_UNSUPPORTED_SIGNATURES = {
    "JPEG XL": rb"\xff\x0a|\0\0\0\x0cJXL ",
    "JPEG XR": rb"II\xbc[\0\1]",
    "JBIG2": rb"\x97JB2",
    "DjVu": rb"AT&TFORM",
    "Photoshop": rb"8BPS\0",
    "RAR": rb"Rar!\x1a\x07",
    "7z": rb"7z\xbc\xaf",
    "tar": rb".{257}ustar",
}
"""Formats that may hold cheques, so that they get an error by name and are not skipped in a directory."""
_SUPPORTED_SIGNATURES = {
    "JPEG": rb"\xff\xd8",
    "PNG": rb"\x89PNG",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "WebP": rb"RIFF....WEBP",
    "BMP": rb"BM.{13}\0\0\0",
    "GIF": rb"GIF8[79]a",
    "AVIF": rb"....ftyp(avi[fs]|m[is]f1(....){1,6}avi[fs])",
    "HEIC": rb"....ftyp(hei[cxms]|hevc|m[is]f1)",
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "PNM": rb"P[4-6]\s+(#[^\n]*\n\s*)*\d+\s+\d+\s",
    "ZIP": rb"PK\x03\x04|PK\x05\x06",
    "PDF": rb".*?%PDF-\d",  # Last, because other bytes may precede its header.
}
SUPPORTED_FORMATS = tuple(_SUPPORTED_SIGNATURES)
_SIGNATURES = _UNSUPPORTED_SIGNATURES | _SUPPORTED_SIGNATURES


def detect_format(data: bytes) -> str | None:
    """Return the name of the format that `data` starts with, supported or not, or None if it is unknown."""
    header = data[:HEADER_SIZE]
    return next((name for name, pattern in _SIGNATURES.items() if re.match(pattern, header, re.DOTALL)), None)


def has_image_suffix(name: str) -> bool:
    """Return whether `name` ends like an image or a PDF."""
    return name.lower().endswith(SUFFIXES)


def is_input_file(name: str, header: bytes) -> bool:
    """Return whether a file found in a directory or an archive may hold cheques.

    Args:
        name: The file's name. An office document is a ZIP by its content, but not an archive of scans.
        header: Its first `HEADER_SIZE` bytes.
    """
    if has_image_suffix(name) or name.lower().endswith(".zip"):
        return True
    return detect_format(header) is not None and not name.lower().endswith(_OFFICE_SUFFIXES)
