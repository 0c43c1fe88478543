"""Query files as people and spreadsheets save them."""

import numpy as np
import pytest

from vg3d_core import InputError
from vg3d_core.replay.queries import read_queries

CLEAN = """text,time,x,y,z,dx,dy,dz,yaw,status
"the café's mug, on the left",1.5,-0.25,2,0.125,0.1,0.2,0.3,0.5,
no,,,,,,,,,not_found
"""
GERMAN = """text;time;x;y;z;dx;dy;dz;yaw;status
the café's mug, on the left;1,5;-0,25;2;0,125;0,1;0,2;0,3;0,5;
no;;;;;;;;;not_found
"""
JSON_LINES = """{"text": "the café's mug, on the left", "time": 1.5, "x": -0.25, "y": 2, "z": 0.125, "dx": 0.1, \
"dy": 2e-1, "dz": "0.3", "yaw": 0.5}
{"text": "no", "time": null, "status": "not_found"}
"""
YAML = """# by hand
- text: the café's mug, on the left
  time: 1.5
  center: [-0.25, 2, 0.125]
  size: [1e-1, .2, 0.3]
  yaw: 0.5

- {text: no, time: ~, status: not found}
"""
SAVED = {
    "bom.csv": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old_mac.csv": CLEAN.replace("\n", "\r").encode(),
    "windows.csv": GERMAN.encode("cp1252"),
    "hint.csv": f"sep=;\n{GERMAN}".encode(),
    "unicode.txt": GERMAN.replace(";", "\t").encode("utf-16"),
    "no_mark.tsv": GERMAN.replace(";", "\t").encode("utf-16-be"),
    "blank_rows.csv": ("\n,,,\n" + CLEAN.replace("\n", ",,\n,,,,,,,,,,,\n\n")).encode(),
    "spaces.csv": CLEAN.replace(",", " , ").replace("mug , ", "mug,").replace('" ,', '",').encode(),
    "headings.CSV": CLEAN.replace("text,time,x", " Sentence ,Time (s),X [m]")
    .replace("not_found", "Not Found")
    .encode(),
    "units.csv": CLEAN.replace("dz,yaw", "dz_cm,Yaw (deg)").replace("0.3,0.5", "30,28.64788975654116").encode(),
    "quoted_commas.csv": CLEAN.replace("1.5,-0.25", '"1,5",\N{MINUS SIGN}0.25').encode(),
    "lines.jsonl": ("\n" + JSON_LINES.replace("\n", "\r\n\r\n")).encode("utf-8-sig"),
    "array.json": ("[\n" + JSON_LINES.replace("\n", ",\n") + "]").encode("utf-16"),
    "units.yaml": YAML.replace("center: [-0.25, 2, 0.125]", "center (cm): [-25, 200, 12.5]")
    .replace("size: [1e-1, .2, 0.3]", "size_mm: [100, 200, 300]")
    .encode(),
    "box.yaml": YAML.replace("center: [-0.25, 2, 0.125]", "box (mm): [-250, 2000, 125, 100, 200, 300, 0.5]")
    .replace("  size: [1e-1, .2, 0.3]\n  yaw: 0.5\n", "")
    .encode(),
    "list.yaml": YAML.encode("utf-8-sig"),
    "nested.yml": f"queries:\n{YAML}".encode("utf-16"),
}


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_queries(folder / name)


def plain(queries):
    return [(q.text, q.time_sec, q.status, q.box and np.round(q.box.corners(), 9).tolist()) for q in queries]


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_it_was_saved_equals_the_clean_one(tmp_path, name):
    (clean, _), (queries, notes) = read(tmp_path, "clean.csv", CLEAN), read(tmp_path, name, SAVED[name])
    assert plain(queries) == plain(clean) and not notes
    assert (clean[0].text, clean[0].time_sec) == ("the café's mug, on the left", 1.5)
    assert clean[0].box.orientation == pytest.approx([0, 0, np.sin(0.25), np.cos(0.25)])
    assert plain(clean)[1] == ("no", None, "not_found", None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "text\nthe mug, on the left\n"),
        ("a.txt", "the mug, on the left"),
        ("a.yaml", "- the mug, on the left"),
    ],
)
def test_a_list_of_sentences_keeps_its_commas(tmp_path, name, content):
    assert [query.text for query in read(tmp_path, name, content)[0]] == ["the mug, on the left"]


@pytest.mark.parametrize(("names", "size"), [("dx,dy,dz", [20, 20, 0.2]), ("dx_m,dy_m,dz_m", [54, 136, 100])])
def test_a_large_box_is_taken_if_it_is_plausible_or_names_its_unit(tmp_path, names, size):
    (query,), _ = read(tmp_path, "a.csv", f"text,x,y,z,{names}\nthe hall,5e5,4e6,0,{','.join(map(str, size))}")
    assert query.box.size.tolist() == size


def test_a_column_that_is_not_used_is_named(tmp_path):
    assert "remark" in read(tmp_path, "a.csv", "text,remark\nthe mug,hard\n")[1][0]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "text,time\na mug,1\n\na cup,soon\n", "row 4: time must be a plain number of seconds, not 'soon'"),
        ("a.csv", 'text,time\n"a\nmug",1\na cup,1:30\n', "row 3: time must be a plain number"),
        ("a.csv", "text,time\nthe mug, on the left,1\n", "row 2: it has 3 cells, but there are 2 columns"),
        ("a.csv", "text,time\nthe mug,1,5\n", "row 2: it has 3 cells"),
        ("a.csv", 'text,time\n"the mug,1\na cup,2\n', "row 2: a quotation mark is not closed"),
        ("a.csv", 'text,time\na mug,"1,200"\na cup,0.5\n', "row 2: the comma .* decimals or thousands"),
        ("a.csv", "text,time\na mug,1700000000.5\n", "row 2: time must be the seconds since the bag's start"),
        ("a.csv", "text,time\na mug,-1\n", "row 2: time must be the seconds"),
        ("a.csv", "text,time\na mug,nan\n", "row 2: time must be a plain number"),
        ("a.csv", "text,time\n,1\n", "row 2: it has no text"),
        ("a.csv", "text,tiem\na mug,1\n", "row 2: the column 'tiem' is unknown. Rename it to 'time'"),
        ("a.csv", "text,time,Time\na mug,1,2\n", "row 2: time is given twice"),
        ("a.csv", "text,time (min)\na mug,1\n", "row 2: time has the unknown unit 'min'"),
        ("a.csv", "text,x,y,z,dx,dy,dz\na mug,1,2,3,1,1\n", "row 2: a box needs .* but lacks dz"),
        ("a.csv", "text,x,y,z,dx,dy,dz\na mug,1,2,3,1,0,1\n", "row 2: .* must be above 0"),
        ("a.csv", "text,x,y,z,dx,dy,dz,yaw\na mug,1,2,3,1,1,1,90\n", "row 2: yaw is in radians"),
        ("a.csv", "text,x,y,z,dx,dy,dz\na can,-63,154,949,54,136,100\n", "row 2: .* 54 x 136 x 100 m.* millimetres"),
        ("a.csv", "text,x,y,z,dx,dy,dz\na can,-6,15,95,5.4,13.6,10\n", "row 2: lengths are in metres"),
        ("a.yaml", "- {text: a wire, center: [0, 0, 0], size: [90, 1, 1]}", "line 1: lengths are in metres"),
        ("a.csv", "text,status\na mug,maybe\n", "row 2: status must be one of"),
        ("a.csv", "text,status,object\na mug,not_found,3\n", "row 2: it has a true object"),
        ("a.csv", "text,follow_up\nthe red one,yes\n", "row 2: it is a follow-up, but no query"),
        ("a.csv", "text\n" + "mug " * 300, "row 2: The sentence is too long"),
        ("a.csv", "the mug,1\n", "row 1: the first row must name the columns"),
        ("a.csv", "text,time\n", "holds no query"),
        ("a.csv", "", "holds no query"),
        ("a.xlsx", "PK\x03\x04", "Save it as CSV"),
        ("a.jsonl", '{"text": "a mug"}\n\n{"text": "a cup" "time": 1}\n', "line 3: it is not valid JSON"),
        ("a.jsonl", '{"text": "a mug"}\n{"text": "a cup", "time": true}\n', "line 2: time must be a plain number"),
        ("a.yaml", "- text: a mug\n  time: 1\n  text: a cup\n", "line 1: text is given twice"),
        ("a.yaml", "- text: a mug\n- text: robot: a cup\n", "line 2: it is not valid YAML"),
        ("a.yaml", "- text: [a mug]\n", "line 1: text must be one value"),
    ],
)
def test_a_fault_is_named_with_its_row(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".yaml"])
def test_no_edit_of_a_file_gives_anything_but_queries_or_a_message(tmp_path, suffix):
    original, random = {".csv": CLEAN, ".jsonl": JSON_LINES, ".yaml": YAML}[suffix], np.random.default_rng(0)
    refused = 0
    for _ in range(200):
        letters = list(original)
        for at in random.integers(len(letters), size=2):
            letters[at] = random.choice([*'",;:[]{}\n\t -#&*0e', "", "<<: "])
        try:
            assert read(tmp_path, f"a{suffix}", "".join(letters))[0]
        except InputError:
            refused += 1
    assert 0 < refused < 200
