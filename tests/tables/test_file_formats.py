import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

from crowdbayes.errors import InputError
from crowdbayes.reading.sources import read
from crowdbayes.tables.files import limits, read_frame

ROWS = [["007", "Zoë", "cat"], ["7", "José", "sea lion, young"], ["NA", "Zoë", "None"]]
FRAME = pd.DataFrame(ROWS, columns=["task", "worker", "label"])
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(**sheets):
    data = io.BytesIO()
    with pd.ExcelWriter(data, engine="openpyxl") as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=2, startcol=1)
    return data.getvalue()


SAVED = {
    "clean": CLEAN,
    **{f"separator {mark!r}": FRAME.to_csv(index=False, sep=mark) for mark in ";\t|"},
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    **{
        f"line end {end!r}": CLEAN.replace("\n", end)
        for end in ("\r\n", "\r", "\r\r\n", "\n,,\n", ",\n", " \n")
    },
    "title": "Votes, as of Monday, by Ann\nExported:,today\n\n" + CLEAN,
    "sep line": "sep=;\n" + FRAME.to_csv(index=False, sep=";"),
    "names": CLEAN.replace("task,worker,label", " Item ID , ANNOTATOR,Class"),
    "spaces": CLEAN.replace("José,", " José , "),
    "row numbers": FRAME.to_csv(),
    "joined files": CLEAN.replace("\n7,", "\ntask,worker,label\n7,"),
    "total": CLEAN + "Total,,3\n",
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(report=CLEAN),
    "parquet": FRAME.to_parquet(),
    "excel": workbook(readme=pd.DataFrame({"about": ["x"], "by": ["y"]}), votes=FRAME),
    **{
        f"json {layout}": FRAME.to_json(orient=layout)
        for layout in ("records", "columns", "index", "split", "table")
    },
    "json lists": json.dumps(FRAME.to_dict("list")),
    "json lines": FRAME.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("form", SAVED)
@pytest.mark.parametrize("as_if_large", [False, True])
def test_every_way_of_saving_gives_the_same_votes(save, monkeypatch, form, as_if_large):
    if as_if_large:
        monkeypatch.setattr(limits, "SMALL_ROWS", 0)
    assert read(save(SAVED[form])).frame.to_numpy().tolist() == ROWS


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("café", "cp1252"),
        ("Müller", "cp1252"),
        ("niño", "cp1252"),
        ("кошка и собака", "cp1251"),
        ("これは猫です", "cp932"),
        ("Ã© 猫", "utf-8"),
    ],
)
def test_usual_encodings(save, word, encoding):
    text = "task,worker,label\n" + "".join(f"{task},w,{word}\n" for task in range(5))
    assert read(save(text.encode(encoding))).classes.tolist() == [word]


def test_one_accent_far_down_a_file_is_kept(save):
    text = "task,worker,label\n" + "1,w,cat\n" * 20_000 + "2,Zoë,cat\n"
    assert read(save(text.encode("cp1252"))).workers.tolist() == ["Zoë", "w"]


def test_open_files_and_numbers_in_json_and_workbooks(save):
    assert len(read(io.StringIO(CLEAN))) == len(read(io.BytesIO(CLEAN.encode()))) == 3
    assert read_frame(save('[{"v": 16.50, "n": 7, "b": true, "e": null}]')).to_numpy().tolist() == [
        ["16.50", "7", "true", ""]
    ]
    assert read_frame(save(workbook(one=pd.DataFrame({"n": [7], "x": [0.5]})))).to_numpy().tolist() == [
        ["7", "0.5"]
    ]


def test_an_error_gives_the_row_as_a_spreadsheet_numbers_it(save):
    with pytest.raises(InputError, match=r"votes.csv: row 5: 'z'"):
        read(save("Duels\nworker,left,right,label\nw,x,y,x\n\nw,x,y,z\n"))


def test_a_task_merged_down_its_rows_belongs_to_each(tmp_path):
    FRAME.assign(task="t", worker=list("abc")).set_index(["task", "worker"]).to_excel(tmp_path / "votes.xlsx")
    assert read(tmp_path / "votes.xlsx").frame.task.tolist() == ["t"] * 3


def test_several_sheets_of_votes_need_a_choice(save):
    path = save(workbook(may=FRAME, june=FRAME[:1]), "votes.xlsx")
    with pytest.raises(InputError, match=r"'may', 'june'.*--sheet"):
        read(path)
    assert len(read(path, sheet="june")) == 1


MANY = "task,worker,label\n" + "1,w,cat\n" * 300


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "file is empty"),
        ("task,worker,label\n", "no rows"),
        (MANY + '2,w,"cat\n3,w,dog\n', "row 302 has a stray or unclosed quote"),
        (MANY + '2,w,"cat\n3,w,"dog\n', "row 302 has a stray or unclosed quote"),
        (MANY + "2,w,sea,lion\n", "row 302 has 4 cells"),
        ('{"task": 1}\n{"task": \n', "line 2 is not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (SAVED["parquet"][:-20], "damaged"),
        (SAVED["excel"][:-20], "damaged"),
        (SAVED["gzip"][:-9], "damaged"),
        (zipped(a=CLEAN, b=CLEAN), "holds 'a', 'b'"),
        (bytes(range(256)), "not text|not a text"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_a_broken_file_gets_its_cause(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content))


@pytest.mark.parametrize("form", ["clean", "parquet", "excel", "json records", "title"])
@pytest.mark.parametrize("limit", ["ROWS", "COLUMNS", "CELLS", "FILE_BYTES"])
def test_every_format_keeps_the_limits(save, monkeypatch, form, limit):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(InputError, match="more than 2"):
        read(save(SAVED[form]))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped(a=data)])
def test_a_small_file_may_not_unpack_to_a_huge_one(save, monkeypatch, pack):
    monkeypatch.setattr(limits, "SMALL_BYTES", 10**5)
    with pytest.raises(InputError, match="when unpacked"):
        read(save(pack(b"0" * 3_000_000)))


def test_a_cell_in_a_sheets_far_corner_is_refused(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="cells on a sheet"):
        read(tmp_path / "far.xlsx")
