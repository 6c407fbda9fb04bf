import json

import pytest
from pydantic import BaseModel

from tripdemo import flow
from tripdemo.errors import InvalidRequest
from tripdemo.evals.cases import Sheet, cases_in, names_in
from tripdemo.evals.rows import read_rows


def work(trip_name: str, price: float, tags: list[str] = ()): ...


class Order(BaseModel):
    size: int
    rush: bool = False


FLAT = flow.Workflow(flow.Agent("work", work), inputs=["trip_name", "price", "tags"]).parameters
CLEAN = [{"trip_name": "Café, 007", "price": 1234.5}, {"trip_name": "=two\nlines", "price": 2}]


def read(tmp_path, content, parameters=FLAT, name="cases.txt"):
    (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return cases_in(Sheet(path, names_in(parameters)), parameters, {})


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(CLEAN, indent=2),
        f"```json\n{json.dumps(CLEAN)}\n```",
        "\n\n".join(json.dumps(row, indent=1) for row in CLEAN),
        'trip_name,price\n"Café, 007",1234.5\n"\'=two\nlines",2\n'.encode("utf-8-sig"),
        'Trips, 1\r\n;;\r\nTrip Name;PRICE;\r\nCafé, 007;1.234,5;\r\n;;\r\n"=two\r\nlines"; 2\r\n'.encode(
            "cp1252"
        ),
        'note\ttripName\tprice\nx\tCafé, 007\t1,234.50\n\t"=two\nlines"\t2.0'.encode("utf-16"),
        'sep=|\nprice|trip name\n1234,5|Café, 007\nprice|trip name\n2|"=two\nlines"',
    ],
    ids=range(7),
)
def test_a_file_as_people_save_it_gives_the_same_cases(tmp_path, content):
    cases, clean = read(tmp_path, content), read(tmp_path, "\n".join(map(json.dumps, CLEAN)))
    assert [case.inputs for case in cases] == [row | {"tags": ()} for row in CLEAN]
    assert [case.key for case in cases] == [case.key for case in clean]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no cases"),
        ("trip_name,price\na,1\nb,2\nTotal,3", "line 4: this is a total"),
        ("name,price\na,1", "no column trip_name. Its columns are: name, price"),
        ('Title\n\ntrip_name,price\n"a\nb",1\nc,\n', "line 6: it has no price"),
        ("trip_name,price\na,b,1", "line 2: it has more cells"),
        ('trip_name,price\n"a,1\nb,2', "line 2: a quoted cell"),
        ("trip_name;price\na;1,234", "line 2: price: 1,234 could be 1234 or 1.234"),
        ("trip_name,price,tags\na,1,x y", "line 2: tags: .*Write it as JSON"),
        ("trip_name,Price,PRICE\na,1,2", "more than one column is named price"),
        ('{"trip_name": "a", "price": 1}\n{"trip_name": \n', "line 2: this is not JSON"),
        ('[\n{"trip_name": "a", "price": 1},\n3]', "line 3: a case is a JSON object"),
        ('[{"trip_name": "a", "price": 1}', "cut short"),
        (b"PK\x03\x04xl/workbook", "Save it as CSV"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, content, message):
    with pytest.raises(InvalidRequest, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    "content",
    [
        "Size,Rush\n2,TRUE",
        "order.size,order.rush\n2,yes",
        '{"order": {"size": 2, "rush": true}}',
        '{"SIZE": 2, "rush": 1}',
    ],
)
def test_a_request_is_read_from_its_fields_or_whole(tmp_path, content):
    parameters = flow.Workflow(flow.Agent("a", lambda order: 1), inputs={"order": Order}).parameters
    assert read(tmp_path, content, parameters)[0].inputs == {"order": Order(size=2, rush=True)}


def test_a_column_without_a_type_is_numbers_only_if_all_of_it_is(tmp_path):
    parameters = flow.Workflow(flow.Agent("a", lambda a, b, c: 1), inputs=["a", "b", "c"]).parameters
    assert read(tmp_path, "a,b,c\n1,1,1\n2.5,x,007", parameters)[0].inputs == {"a": 1, "b": "1", "c": "1"}


def test_a_mark_in_a_whole_number_parts_its_thousands(tmp_path):
    parameters = flow.Workflow(flow.Agent("a", lambda n: 1), inputs={"n": int}).parameters
    assert [case.inputs["n"] for case in read(tmp_path, 'n\n"1,200"\n1.300', parameters)] == [1200, 1300]
    with pytest.raises(InvalidRequest, match="could be 2000 or 2"):
        read(tmp_path, "n\n2.000", parameters)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["€5", "a → b", "退款", "é", "£5 “yes”", "Ã©"])
def test_text_is_read_as_it_was_saved(tmp_path, text, encoding):
    # Windows-1252 lacks the arrow and Chinese, and its last text is valid UTF-8, which wins.
    saved = f"words\r\n{text}\r\n".encode(encoding, "replace")
    (path := tmp_path / "cases.csv").write_bytes(saved)
    expected = "é" if (text, encoding) == ("Ã©", "cp1252") else saved.decode(encoding).split("\r\n")[1]
    assert [row.values["words"] for row in read_rows(path, ["words"])] == [expected]
