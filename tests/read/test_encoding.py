import pytest

from bench.errors import InputError
from bench.read.sources import read_source
from tests.dataset.making import as_csv, save
from tests.read.making import column_text

WORDS = {
    "cp1251": ["Москва", "Казань", "Самара"],
    "koi8-r": ["Москва", "Казань", "Самара"],
    "cp1250": ["Plzeň", "České Budějovice", "Łódź", "Gdańsk"],
    "cp1253": ["Αθήνα", "Πάτρα"],
    "gbk": ["北京", "上海", "广州", "深圳"],
    "shift-jis": ["はい", "いいえ", "東京"],
    "cp1252": ["Zürich", "São Paulo", "A Coruña"],
}
WESTERN = ["£12", "5 €", "20°C", "µg", "½ cup", "naïve", "Muñoz", "città", "Malmö", "it\u2019s"]
WESTERN += ["don\u2019t", "Cost €"]
PLAIN_ROWS = 30_000  # far more than chardet looks at


def table(words, plain_rows=0):
    cells = ["none"] * plain_rows + words * 5
    return cells, as_csv([["BMI", "x"], *enumerate(cells)])


@pytest.mark.parametrize("plain_rows", [0, PLAIN_ROWS])
@pytest.mark.parametrize("encoding", WORDS)
def test_text_in_a_national_encoding_is_read_and_named(tmp_path, encoding, plain_rows):
    cells, text = table(WORDS[encoding], plain_rows)
    source = read_source(save(tmp_path, text.encode(encoding)))
    assert column_text(source, "x") == cells
    named = source.notes[0].removeprefix("Read the text as ").partition(". ")[0]
    assert text.encode(encoding).decode(named) == text


@pytest.mark.parametrize("word", WESTERN)
def test_a_lone_western_sign_or_accent_is_read(tmp_path, word):
    cells, text = table([word])
    assert column_text(read_source(save(tmp_path, text.encode("cp1252"))), "x") == cells


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_read_with_no_note(tmp_path, encoding):
    cells, text = table(["é", "北京"], PLAIN_ROWS)
    source = read_source(save(tmp_path, text.encode(encoding)))
    assert (column_text(source, "x"), source.notes) == (cells, ())


@pytest.mark.parametrize("word", ["+AGEAYgBj-", "~{<:Ky~}", '<meta charset="utf-16">'])
def test_plain_text_that_resembles_an_encoding_is_left_alone(tmp_path, word):
    cells, text = table([word])
    assert column_text(read_source(save(tmp_path, text)), "x") == cells


def test_one_damaged_cell_in_utf8_is_named(tmp_path):
    _, text = table(["Москва", "Казань", "Самара", "Пермь"])
    with pytest.raises(InputError, match=r"line 22 of table\.csv is not text in utf-8"):
        read_source(save(tmp_path, text.encode() + "20,Омск".encode()[:-1] + b"\n"))
