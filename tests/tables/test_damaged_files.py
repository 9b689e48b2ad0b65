"""Whatever is done to a file, the readers give a result or a one-line InputError."""

import gzip
import io
import json
import os
import zipfile

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdbayes.errors import InputError
from crowdbayes.reading.sources import read
from crowdbayes.tables.keys import read_key

EXAMPLES = int(os.environ.get("CROWDBAYES_EXAMPLES", 25))
thorough = settings(max_examples=EXAMPLES, deadline=None, derandomize=True, database=None)

LONG = pd.DataFrame({"task": [1, 1, 2], "worker": list("aba"), "label": list("xyx"), "gold": ["x", "x", ""]})
BOOK = io.BytesIO()
LONG.to_excel(BOOK, index=False)
RESULT = {"from_name": "q", "value": {"choices": ["x"]}}
TASKS = [
    {
        "id": 1,
        "data": {"a": "p", "b": "q"},
        "annotations": [{"completed_by": {"id": 1}, "ground_truth": False, "result": [RESULT]}],
    }
]
TEXTS = {
    "long": LONG.to_csv(index=False),
    "wide": "item,a,b,c\n1,2,3,3\n2,1,,1\n",
    "ratings": "task,worker,score\n1,a,1.5\n1,b,2\n2,a,7\n",
    "duels": "prompt,judge,model_a,model_b,winner\n1,j,x,y,tie\n1,k,y,x,model_a\n",
    "pairs": "worker,left,right,label\na,x,y,1\nb,y,x,0\n",
    "responses": "task,worker,question,answer\n1,a,q,yes\n1,a,r,red\n",
    "key": "candidate,q,r\nx,1,0.5\ny,no,20%\n",
    "lines": LONG.to_json(orient="records", lines=True),
    "studio": json.dumps(TASKS),
    "studio csv": "annotation_id,annotator,id,lead_time,i,q\n1,1,1,2,/data/upload/a,x\n2,2,1,2,a,y\n",
    "zooniverse": "user_name,gold_standard,subject_ids,annotations\n"
    'u,true,1,"[{""task"":""T"",""value"":[""x""]}]"\n',
    "toloka": "INPUT:a\tOUTPUT:b\tGOLDEN:b\tASSIGNMENT:worker_id\np\tx\tx\tw\nq\ty\t\tw\n",
    "mturk": "HITId,WorkerId,Input.u1,Input.u2,Answer.q1.x,Answer.q1.y,Answer.q2\nH,w,p,q,true,false,x|y\n",
    "appen": "_unit_id,_worker_id,_tainted,q,q_gold\n1,a,false,x,x\n1,b,false,y,x\n",
}
FILES = {name: text.encode() for name, text in TEXTS.items()}
FILES |= {"excel": BOOK.getvalue(), "parquet": LONG.to_parquet(), "gzip": gzip.compress(FILES["long"])}

marks = st.sampled_from([b"", b",", b"\t", b'"', b"\n", b"\r", b"[", b"}", b"1", b" ", b"-", b"null", b"x"])
edits = st.lists(
    st.tuples(st.integers(0, 9999), st.integers(0, 12), marks | st.binary(max_size=3)), min_size=1, max_size=4
)
names = st.sampled_from(["task", "worker", "label", "value", "choices", "selected", "choice", "id", "x"])
values = st.recursive(
    st.sampled_from([None, True, 1, "", "x", "left"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=4),
    max_leaves=8,
)


def damaged(data, changes):
    for place, length, new in changes:
        start = place % (len(data) + 1)
        data = data[:start] + new + data[start + length :]
    return data


def check(data, reader=read):
    try:
        result = reader(io.BytesIO(data))
    except InputError as error:
        assert str(error) and "\n" not in error.args[0]
        return
    for table in result.values() if isinstance(result, dict) else [result]:
        assert len(table) > 0
        if reader is read:
            assert table.workers.is_unique and table.worker.min() >= 0 and len(table.frame) == len(table)


@pytest.mark.parametrize("name", FILES)
@thorough
@given(changes=edits)
def test_damaged_bytes(name, changes):
    check(damaged(FILES[name], changes), read_key if name == "key" else read)


@thorough
@given(edits)
def test_a_damaged_sheet_in_a_sound_archive(changes):
    data = io.BytesIO()
    with zipfile.ZipFile(BOOK) as sound, zipfile.ZipFile(data, "w") as archive:
        for name in sound.namelist():
            archive.writestr(name, damaged(sound.read(name), changes if "sheet1" in name else []))
    check(data.getvalue())


@thorough
@given(values)
def test_json_of_any_shape(value):
    def cell(content):
        return json.dumps(content).replace('"', '""')

    annotations = [{"completed_by": value, "result": [RESULT]}, {"result": [{"value": value}]}, value]
    for text in (
        json.dumps(value),
        json.dumps([{"task": 1, "worker": 1, "label": value}]),
        json.dumps([{"task": value, "a": 1, "b": value}]),
        json.dumps([{"id": value, "data": value, "annotations": annotations}]),
        f'user_name,subject_ids,annotations\nu,1,"{cell([{"task": "T", "value": value}])}"',
        f'HITId,WorkerId,Answer.taskAnswers\nH,w,"{cell([{"q": value}])}"',
    ):
        check(text.encode())
