import pytest

from spacy_genexpan.data.names import read_names

NAMES = [("Washington, D.C.", None), ("Zürich", None)]
WITH_IDS = [("Washington, D.C.", "Q61"), ("Zürich", "Q72")]


def read(tmp_path, name, text):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(read_names(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Washington, D.C.\nZürich"),
        ("a.txt", "\ufeff\r\n Washington, D.C. \t\r\n\r\nZürich\u00a0\r\n\r\n"),
        ("a.txt", "Washington, D.C.\rZürich\r"),
        ("a.txt", "```text\nWashington,\u00a0D.C.\nZürich\n```"),
        ("a.txt", "NAME\nWashington, D.C.\nZürich\n"),
        ("a.txt", "My cities\n\nName\nWashington, D.C.\nZürich\n"),
        ("a.txt", "# From the atlas\nCities:\nWashington, D.C.\nZürich\n"),
        ("a.csv", 'My cities\nname\n"Washington, D.C."\nZürich\n'),
        ("a.csv", '"Washington, D.C.",\nZürich,\n'),
        ("a.csv", 'Article,Level\n"Washington, D.C.",4\nZürich,4\n'),
        ("a.json", '[\n "Washington, D.C.",\n "Zürich"\n]'),
        ("a.jsonl", '"Washington, D.C."\n{"name": "Zürich"}\n'),
    ],
)
def test_lists(tmp_path, name, text):
    assert read(tmp_path, name, text) == NAMES


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'name,id\n"Washington, D.C.",Q61\nZürich,Q72\n'),
        ("a.csv", '"Washington, D.C.",Q61\nZürich,Q72\n'),
        ("a.csv", "\ufeffCities;;\r\n;;\r\nID; Name ;\r\nQ61;Washington, D.C.;\r\nQ72;Zürich;"),
        ("a.txt", "city;KB_ID\nWashington, D.C.;Q61\nZürich;Q72\n"),
        ("a.txt", "Washington, D.C.;Q61\nZürich;Q72\n"),
        ("a.tsv", "Washington, D.C.\tQ61\nZürich\tQ72\n"),
        ("a.tsv", "Q61\tWashington, D.C.\nQ72\tZürich\n"),
        ("a.tsv", "type\tname\tid\ncity\tWashington, D.C.\tQ61\ncity\tZürich\tQ72\n"),
        ("a.json", '{"Washington, D.C.": "Q61", "Zürich": "Q72"}'),
        ("a.json", '[["Washington, D.C.", "Q61"], {"name": "Zürich", "id": "Q72"}]'),
        ("a", '{"Name": "Washington, D.C.", "ID": "Q61"}\n\n{"id": "Q72", "name": "Zürich"}'),
    ],
)
def test_tables(tmp_path, name, text):
    assert read(tmp_path, name, text) == WITH_IDS


@pytest.mark.parametrize(
    "names",
    [
        ["entity", "person", "name", "type"],
        ["[18F]FDG", '"Weird Al" Yankovic', "#MeToo", "Ke$ha"],
        ["September 11, 2001", "July 4, 1776"],
        ["1,2-dichloroethane", "2,4-D"],
        ["Reno, NV", "Boise, ID", "Salem, OR"],
        ["x" * 200],
    ],
)
def test_names_that_look_like_structure_stay_names(tmp_path, names):
    assert read(tmp_path, "a.txt", "\n".join(names)) == [(name, None) for name in names]


def test_ids_stay_text_and_a_row_with_an_id_is_no_header(tmp_path):
    assert read(tmp_path, "a.csv", "name,id\nBond,007\nM,\n") == [("Bond", "007"), ("M", None)]
    assert read(tmp_path, "a.csv", "entity,Q1\nname,Q2\n") == [("entity", "Q1"), ("name", "Q2")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "name,id\n", "holds no names"),
        ("a.txt", "a\n" + "x" * 201, "line 2: a name may have up to 200"),
        ("a.txt", "x" * 10_000_001, "line 1: the record has over"),
        ("a.txt", "a\nZürich".encode("cp1252"), "line 2: this is not UTF-8"),
        ("a.txt", "a\nb".encode("utf-16"), "line 1: this is not UTF-8"),
        ("a.csv", "name\nab".encode("utf-16"), "line 1: this is not UTF-8"),
        ("a.txt", "a\n" * 60 + "b\tQ1", "line 61: .* holds a tab"),
        ("a.csv", "name,id\nWashington, D.C.,Q61", "line 2: .*double quotes"),
        ("a.csv", 'name,id\n"Bern,Q70', "line 2: bad quoting"),
        ("a.csv", "name,id\n,Q70", "line 2: the name is empty"),
        ("a.csv", "Paris, France\nBern, Switzerland", "line 1: cannot tell"),
        ("a.csv", "Python,Java,Rust", "line 1: cannot tell"),
        ("a.tsv", "city\tref\nBern\tQ70\nRome\tQ220", "line 1: cannot tell"),
        ("a.json", '{"CITY": ["Bern", "Rome"]}', "item 1: expected a name"),
        ("a.json", '[\n"Bern",\n"Rome\n]', "invalid JSON at line 3"),
        ("a.jsonl", '{"name": "Bern"}\n{"town": "Rome"}', "line 2: expected a name"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_errors_give_file_place_and_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(tmp_path, name, text)
