import json
import random
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from chequefields.datasets import LabelledCheque, LabelledField, load, save
from chequefields.datasets.formats import jsonl
from chequefields.datasets.io import FORMATS
from chequefields.errors import InputError
from chequefields.fields.specs import FIELDS
from chequefields.geometry import box_to_quad, compute_bounding_box
from chequefields.results import Page

BOX = {"xmin": 10, "ymin": 10, "xmax": 50, "ymax": 30}


def collect_boxes(samples):
    return {
        (sample.path.stem, sample.split, index, name): compute_bounding_box(field.quad)
        for sample in samples
        for index, cheque in enumerate(sample.cheques)
        for name, field in {**cheque.fields, "sample": LabelledField(cheque.corners)}.items()
        if field
    }


def sample_cheque(rng, top):
    fields = {}
    for name in FIELDS:
        x, y = rng.uniform(0, 150), top + rng.uniform(0, 30)
        box = x, y, x + rng.uniform(3, 50), y + rng.uniform(3, 15)
        fields[name] = LabelledField(box_to_quad(box)) if rng.random() < 0.8 else None
    return LabelledCheque(box_to_quad((0, top, 202, top + 46)), fields)


def write_voc(directory, name, objects):
    edges = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>"
    body = "".join(f"<object><name>{kind}</name>{edges.format(*box)}</object>" for kind, box in objects)
    size = "<size><width>200</width><height>90</height></size>"
    (directory / f"{name}.xml").write_text(
        f"<annotation><filename>{name}.jpg</filename>{size}{body}</annotation>"
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("label_format", FORMATS)
def test_save_and_load_random_labels_round_trip(samples, tmp_path, label_format, seed):
    rng, max_count = random.Random(seed), 1 if label_format == "columns" else 2
    samples = [
        replace(
            sample, cheques=tuple(sample_cheque(rng, top) for top in (0, 46)[: rng.randint(0, max_count)])
        )
        for sample in samples
    ]
    classes = {"payee": "name", "leaf": "cheque"}
    save(samples, tmp_path / "out", label_format, classes)
    loaded = load(tmp_path / "out", classes=classes)
    assert len(loaded) == len(samples) and all(sample.path.is_file() for sample in loaded)
    expected, actual = collect_boxes(samples), collect_boxes(loaded)
    assert actual.keys() == expected.keys()
    assert all(
        np.allclose(actual[key], expected[key], atol=0.5 if label_format == "voc" else 0.02) for key in actual
    )


def test_jsonl_values_and_unknown_keys_round_trip(samples, tmp_path):
    cheque = replace(samples[0].cheques[0], extra={"holder": "अ"})
    sample = replace(samples[0], cheques=(cheque,), extra={"capture": "scan"}, page=2)
    jsonl.write_labels([sample], tmp_path)
    assert load(tmp_path) == [sample]


def test_coco_rotated_cheque_keeps_corner_order(samples, tmp_path):
    corners = ((202, 92), (0, 92), (0, 0), (202, 0))
    save(
        [replace(samples[0], cheques=(replace(samples[0].cheques[0], corners=corners),))],
        tmp_path / "o",
        "coco",
    )
    assert load(tmp_path / "o")[0].cheques[0].corners == corners


@pytest.mark.parametrize(
    ("boxes", "message"),
    [
        ([(1, 1, 9, 9), (20, 20, 30, 30)], "date is a duplicate"),
        ([(9, 1, 1, 9)], "date is inverted"),
        ([(9, 9, 1, 1)], "date is inverted"),
        ([(1, 1, "nan", 9)], "date is inverted"),
        ([(0.1, 0.1, 0.5, 0.5)], "date is no larger than a pixel"),
        ([(300, 1, 400, 9)], "date lies outside"),
        ([(1, 1, "", 9)], "date has no bndbox/xmax"),
    ],
)
def test_load_invalid_box_names_file_and_field(tmp_path, boxes, message):
    write_voc(tmp_path, "bad", [("date", box) for box in boxes])
    write_voc(tmp_path, "good", [("date", (1, 1, 9, 9))])
    with pytest.raises(InputError, match=rf"bad\.xml: .*{message}"):
        load(tmp_path)
    assert [sample.path.name for sample in load(tmp_path, skip_faulty=True)] == ["good.jpg"]


def test_load_missing_box_is_absent_and_unused_class_is_unlabelled(tmp_path, caplog):
    write_voc(tmp_path, "a", [("date", (1, 1, 9, 9)), ("sign", (20, 20, 40, 40)), ("logo", (1, 1, 5, 5))])
    write_voc(tmp_path, "b", [("Date", (1, 1, 9, 9))])
    fields = load(tmp_path)[1].cheques[0].fields
    assert fields.keys() == {"date", "sign"} and fields["sign"] is None
    assert "b.xml: sign" in caplog.text and "ignored the classes logo" in caplog.text


def test_columns_without_size_reads_image_size(samples, tmp_path):
    (file := tmp_path / "rows.jsonl").write_text(json.dumps({"filename": "cheque00.png", "date": BOX}))
    (sample,) = load(file, images=samples[0].path.parent)
    assert sample.width == 202 and compute_bounding_box(sample.cheques[0].fields["date"].quad) == (
        10,
        10,
        50,
        30,
    )


def test_yolo_directory_per_split_loads(samples, tmp_path):
    for directory in ("images", "labels"):
        (tmp_path / "valid" / directory).mkdir(parents=True)
    samples[0].path.rename(tmp_path / "valid/images/a.png")
    (tmp_path / "cheques").rename(tmp_path / "valid/other")
    (tmp_path / "data.yaml").write_text("names: [date]")
    (label := tmp_path / "valid/labels/a.txt").write_text("0 0.5 0.5 0.5 0.5\n")
    (sample,) = load(tmp_path, ["val"])
    assert compute_bounding_box(sample.cheques[0].fields["date"].quad) == (50.5, 23, 151.5, 69)
    label.write_text("0 100 40 20 10\n")
    with pytest.raises(InputError, match="date is not four fractions"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"amount"', '"date"', "date is a duplicate"),
        ('"amount"', '"amout"', "amout is not a field"),
        ('"0012345600"', "12345600", "value of acno must be in quotes"),
        ('"quad"', '"quadd"', "box of date is missing"),
        ('"width": 202,', "", "'width' is missing"),
        ('"signed": true', '"signed": "no"', "signed must be true, false or null"),
        ('"quad"', '"value": "31/01/2025", "quad"', "date must be written like 2025-01-31"),
        ("{", "", "not valid JSON"),
    ],
)
def test_load_invalid_line_names_line_and_cause(samples, tmp_path, old, new, message):
    file = tmp_path / "cheques/labels.jsonl"
    file.write_text(file.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        load(file)


@pytest.mark.parametrize("label_format", FORMATS)
def test_load_corrupted_labels_raises_only_input_error(samples, tmp_path, label_format):
    save(samples[:2], tmp_path / "out", label_format)
    files = sorted(p for p in (tmp_path / "out").rglob("*.*") if p.suffix != ".png")
    rng, error_count = random.Random(0), 0
    for _ in range(60):
        file = rng.choice(files)
        original = file.read_bytes()
        offset = rng.randrange(len(original))
        insertion = rng.choice([b"", b"-", b"null", b"1e999", b"[", b"\xff", b'"'])
        file.write_bytes(original[:offset] + insertion + original[offset + rng.randint(0, 6) :])
        try:
            load(tmp_path / "out")
        except InputError:
            error_count += 1
        file.write_bytes(original)
    assert error_count


def test_load_unknown_split_lists_available_splits(samples, tmp_path):
    with pytest.raises(InputError, match="test, train, val"):
        load(tmp_path / "cheques", ["train", "dev"])


@pytest.mark.parametrize("spelling", [" val ", "VAL", "validation"])
def test_load_split_name_is_normalized(samples, tmp_path, spelling):
    jsonl.write_labels([replace(samples[0], split=spelling)], tmp_path)
    assert load(tmp_path, ["val"])[0].split == "val"


def test_save_nonempty_directory_raises(samples, tmp_path):
    with pytest.raises(InputError, match="not an empty directory"):
        save(samples, tmp_path / "cheques")


def test_save_multipage_results_writes_image_per_page(samples, build_perfect_page, tmp_path):
    first, second = (Image.open(sample.path) for sample in samples[:2])
    first.save(tiff := tmp_path / "scan.tif", save_all=True, append_images=[second])
    pages = [
        replace(build_perfect_page(sample), source=str(tiff), page=n)
        for n, sample in enumerate(samples[:2], 1)
    ]
    pages.append(Page("torn.jpg", None, None, None, "error", "the file is empty"))
    (file := tmp_path / "results.jsonl").write_text("\n".join(page.to_json() for page in pages))
    save(load(file), tmp_path / "out", "voc")
    loaded = {sample.path.name: sample for sample in load(tmp_path / "out")}
    assert loaded.keys() == {"scan.png", "scan-page2.png"}
    assert Image.open(loaded["scan-page2.png"].path).tobytes() == second.tobytes()


def test_load_real_voc_export_reports_duplicates(shared_directory):
    classes = {"amount_number": "amount", "amount_words": "words", "acc_num": "acno", "payee": "name"}
    with pytest.raises(InputError, match=r"083654\.xml: the box of amount is a duplicate"):
        load(shared_directory / "data/idrbt/voc", classes=classes)
    samples = load(shared_directory / "data/idrbt/voc", classes=classes, skip_faulty=True)
    assert len(samples) > 80 and all(sample.path.is_file() for sample in samples)


@pytest.mark.parametrize(
    ("file_name", "content"),
    [
        ("labels.jsonl", '{"file": "a.jpg", "cheques": ' + "[" * 200_000),
        ("annotations.json", '{"a":' * 200_000),
        ("data.yaml", "names:\n" + "- " * 2_000),
    ],
    ids=["jsonl", "coco", "yolo"],
)
def test_load_deeply_nested_labels_raises_input_error(tmp_path, file_name, content):
    (tmp_path / file_name).write_text(content)
    with pytest.raises(InputError, match="nested too deeply"):
        load(tmp_path)
