import io

import openpyxl
import pytest

from pe_lab.data import read_texts
from pe_lab.errors import InputError, PELabWarning

TEXTS = ["good, très good", 'a "dull" film']
CLEAN = 'id,text\n1,"good, très good"\n2,"a ""dull"" film"\n'


def read(tmp_path, name, content, column=None):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_texts(tmp_path / name, column)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CLEAN),
        ("a.CSV", CLEAN.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", CLEAN.encode("utf-16")),
        ("a.csv", "My reviews\n\n" + CLEAN.replace("text", " TEXT ") + ",\n"),
        ("a.csv", 'id;Text\n1;good, très good\n2;"a ""dull"" film"'),
        ("a.tsv", 'text\tid\ngood, très good\t1\na "dull" film\t2\n'),
        ("a.jsonl", '{"text": "good, très good"}\n\n"a \\"dull\\" film"\n'),
        ("a.txt", 'good, très good\r\n\r\na "dull" film'),
        ("a.txt", 'id\tText\n1\tgood, très good\n2\ta "dull" film'.encode("utf-16")),
        ("a.csv", "sep=,\n" + CLEAN.replace("2,", "\ufeffid,text\n2,")),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert [row.text for row in read(tmp_path, name, content)] == TEXTS


def test_a_guessed_encoding_is_announced(tmp_path):
    with pytest.warns(PELabWarning, match="Windows-1252"):
        assert [row.text for row in read(tmp_path, "a.csv", CLEAN.encode("cp1252"))] == TEXTS


def test_a_row_that_would_be_misread_is_marked_with_its_line(tmp_path):
    rows = read(tmp_path, "a.csv", 'id,body\n1,"two\nlines"\n2,good, but long\n3,fine\n', "Body")
    assert [(row.number, bool(row.problem)) for row in rows] == [(2, False), (4, True), (5, False)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,body\n1,good\n", "--column"),
        ("a.csv", "text,Text\na,b\n", "two columns"),
        ("a.csv", "text\n", "no texts"),
        ("a.txt", "good".encode("utf-16-le"), "UTF-8"),
        ("a.pdf", "good", "save"),
    ],
)
def test_an_ambiguous_file_is_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, name, content)


def workbook(**sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_a_workbook_with_a_title_notes_and_empty_rows(tmp_path):
    data = [["Review"], [], [None, "ID", "Review "], [None, 1, TEXTS[0]], [], [None, 2, TEXTS[1]]]
    rows = read(tmp_path, "a.xlsx", workbook(Notes=[["about this file"]], Data=data))
    assert [(row.number, row.text) for row in rows] == [(4, TEXTS[0]), (6, TEXTS[1])]


def test_a_workbook_never_hides_a_choice_or_a_formula(tmp_path):
    content = workbook(May=[["text"], ["=1+1"], [10], ["#REF!"]], June=[["text"], ["fine"]])
    with pytest.raises(InputError, match="May, June.*--sheet"):
        read(tmp_path, "a.xlsx", content)
    rows = read_texts(tmp_path / "a.xlsx", sheet="may")
    assert [row.text or row.problem[:7] for row in rows] == ["Cell A2", "10", "Cell A4"]
    with pytest.raises(InputError, match="not a readable workbook"):
        read(tmp_path, "a.xlsx", content[:300])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Text;Gold label;Second\nfine; 1 ;so\ndull;;no\n"),
        ("a.xlsx", workbook(A=[["text", "gold_label", "second"], ["fine", 1, "so"], ["dull"]])),
        ("a.jsonl", '\n{"text": "fine", "gold_label": 1, "second": "so"}\n{"text": "dull"}'),
    ],
    ids=lambda value: str(value)[:7],
)
def test_labels_and_second_texts(tmp_path, name, content):
    read(tmp_path, name, content)
    good, bad = read_texts(tmp_path / name, label_column="gold_label", pair_column="second")
    assert good == (2, "fine", "", "1", "so")
    assert (bad.number, "label" in bad.problem) == (3, True)


def test_an_open_quotation_or_a_huge_text_loses_no_other_row(tmp_path):
    rows = read(tmp_path, "a.csv", f'id,text\n1,"never closed\n2,next\n3,{"x" * 200_000}\n')
    assert [(row.number, len(row.text)) for row in rows] == [(2, 0), (3, 4), (4, 200_000)]
    assert "quotation" in rows[0].problem


@pytest.mark.parametrize(("text", "encoding"), [("хороший фильм", "cp1251"), ("好看的", "gb18030")])
def test_another_script_is_never_guessed(tmp_path, text, encoding):
    with pytest.raises(InputError, match="line 2 is not utf-8.*--encoding"):
        read(tmp_path, "a.csv", f"text\n{text}".encode(encoding))
    assert read_texts(tmp_path / "a.csv", encoding=encoding)[0].text == text


@pytest.mark.parametrize(
    "content",
    [
        ",text,source\n0,a,tweet\n1,b,review\n",
        'id,"Rating\n(1-5)",text\n0,3,a\n1,4,b\n',
        "Exported,today\nid,text\n0,a,\n1,b,\n",
    ],
)
def test_the_header_is_found_where_it_is(tmp_path, content):
    assert [row.text for row in read(tmp_path, "a.csv", content)] == ["a", "b"]


def test_a_row_of_data_is_never_taken_for_the_header(tmp_path):
    with pytest.raises(InputError, match="no column"):
        read(tmp_path, "a.csv", "id,comment,type\nx,a,review\ny,b,tweet\n")


@pytest.mark.parametrize("slipped", ['1,"Great,\n', "1,Good, but long,\n"])
def test_a_row_that_slipped_is_a_bad_row(tmp_path, slipped):
    rows = read(tmp_path, "a.csv", f'id,text,notes\n{slipped}2,awful,\n3,it is 12",\n')
    assert [row.text for row in rows] == ["", "awful", 'it is 12"']


def test_a_header_in_a_plain_text_file_earns_a_warning(tmp_path):
    with pytest.warns(PELabWarning, match="--column"):
        read(tmp_path, "a.txt", "text,label\ngood,1\n")
