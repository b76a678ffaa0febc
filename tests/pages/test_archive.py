import zipfile

import pytest
from image_files import assert_page_matches, create_image, decode_pages, encode, encode_tiff, encode_zip

from chequefields import InputError, Limits
from chequefields.pages import open_pages

PNG = encode(create_image(), "PNG")
ENCRYPTED_ZIP = bytes.fromhex(
    "504b03041400010000000000210035c82805190000000d00000005000000612e70676dc889c95bb4deac0e5a9d7e646727d9"
    "135d5498203de65d7b4b504b010214001400010000000000210035c82805190000000d000000050000000000000000000000"
    "000000000000612e70676d504b05060000000001000100330000003c0000000000"
)
"""A white PGM image of 2 x 1 pixels, with the password "secret"."""


def test_members_are_pages_in_name_order_and_other_files_are_skipped():
    members = {
        "b/scan": encode_tiff((create_image(), {}), (create_image(), {})),
        "a.png": PNG,
        "__MACOSX/._a.png": b"\0\5\x16\7",
        "notes.txt": b"text",
        "list.xlsx": encode_zip({"xl/workbook.xml": b""}),
    }
    page_images = list(open_pages(encode_zip(members)))
    assert [(page.number, page.member) for page in page_images] == [
        (1, "a.png"),
        (2, "b/scan"),
        (3, "b/scan"),
    ]
    for page_image in page_images:
        assert_page_matches(page_image, create_image())


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"", "empty"), (PNG[:-200], "truncated"), (encode_zip({"a.png": PNG}), "ZIP within a ZIP")],
    ids=["empty", "truncated", "nested"],
)
def test_bad_member_costs_no_other(content, message):
    bad_page, good_page = open_pages(encode_zip({"a.png": content, "b.png": PNG}))
    with pytest.raises(InputError, match=message):
        bad_page.decode_gray()
    assert bad_page.member == "a.png"
    assert_page_matches(good_page, create_image())


@pytest.mark.parametrize(
    ("members", "compression", "message"),
    [
        (
            {"a.png": PNG + bytes(2_000_000)},
            zipfile.ZIP_DEFLATED,
            "unpacked ZIP is too large: the limit is 1 MB",
        ),
        (dict.fromkeys("abc", PNG), zipfile.ZIP_DEFLATED, "the limit is 2 pages"),
        ({"notes.txt": b"text"}, zipfile.ZIP_DEFLATED, "holds no images"),
        ({"a.png": PNG}, zipfile.ZIP_BZIP2, "compression other than Deflate"),
    ],
)
def test_unusable_archive_names_the_cause(members, compression, message):
    with pytest.raises(InputError, match=message):
        decode_pages(encode_zip(members, compression), Limits(megabytes=1, pages=2))


def test_encrypted_archive_opens_only_with_its_password():
    assert decode_pages(ENCRYPTED_ZIP, password="secret")[0].tolist() == [[255, 255]]
    for password, code in [(None, "password_required"), ("wrong", "wrong_password")]:
        with pytest.raises(InputError) as raised:
            decode_pages(ENCRYPTED_ZIP, password=password)
        assert raised.value.code == code
