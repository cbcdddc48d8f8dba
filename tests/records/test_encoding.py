import tracemalloc

import pytest
from record_samples import read

from goformer import parse_games


@pytest.mark.parametrize("declared", ["", "CA[{}]", "CA[UTF-8]", "CA[ISO-8859-1]", "CA[nonsense]"])
@pytest.mark.parametrize(
    ("codec", "black", "white"),
    [
        ("gbk", "古力", "柯洁"),
        ("gbk", "聂卫平", "马晓春"),
        ("big5", "周俊勳", "許皓鋐"),
        ("euc_kr", "이세돌", "박정환"),
        ("shift_jis", "井山裕太", "一力遼"),
        ("euc_jp", "藤沢里菜", "上野あさみ"),
        ("cp1252", "Jürgen Müller", "François"),
        ("cp1251", "Александр Петров", "Илья Смирнов"),
        ("utf-8", "古力", "Müller"),
        ("utf-16-be", "古力", "Müller"),
        ("utf-32", "古力", "Müller"),
    ],
)
def test_encodings_declared_undeclared_and_wrongly_declared(codec, black, white, declared):
    game = read(f"(;{declared.format(codec)}PB[{black}]PW[{white}];B[aa])".encode(codec))
    assert (game.black, game.white) == (black, white)


def test_joined_files_keep_their_own_encodings():
    people = {"EUC-KR": "이세돌", "GB2312": "古力", "UTF-8": "井山"}
    joined = b"".join(f"(;CA[{c}]PB[{name}];B[aa])".encode(c) for c, name in people.items())
    assert [game.black for game in parse_games(joined)] == list(people.values())
    assert read("(;CA[GB2312]PB[古力])".encode()).black == "古力"


@pytest.mark.parametrize("declared", ["", "CA[{}]"])
@pytest.mark.parametrize(
    ("codec", "black", "white"),
    [
        ("cp1250", "Łukasz Żółć", "Paweł Wiśniewski"),
        ("cp1250", "Ondřej Šilt", "Lukáš Podpěra"),
        ("cp1254", "Çağdaş Yeloğlu", "Barış Işık"),
    ],
)
def test_central_european_and_turkish_names(codec, black, white, declared):
    game = read(f"(;{declared.format(codec)}PB[{black}]PW[{white}];B[aa])".encode(codec))
    assert (game.black, game.white) == (black, white)


@pytest.mark.parametrize(
    ("codec", "name"), [("ISO-2022-JP", "井山裕太"), ("ISO-2022-KR", "이세돌"), ("GB2312", "时越")]
)
def test_a_declaration_decides_for_bytes_that_are_also_ascii_or_utf8(codec, name):
    assert read(f"(;CA[{codec}]PB[{name}];B[aa])".encode(codec)).black == name


def test_utf8_under_an_outdated_declaration():
    assert read("(;CA[windows-1251]PB[Илья];B[aa])".encode()).black == "Илья"


@pytest.mark.parametrize("start", ["", "a"])
def test_long_utf8_is_not_taken_for_damaged_where_the_sample_ends(start):
    name = start + "é" * 50 + "€" * 100_000
    assert read(f"(;PB[{name}])".encode()).black == name


def test_a_huge_comment_takes_a_few_times_its_size():
    data = f"(;PB[古力]C[{'这是一盘很好的围棋。' * 100_000}];B[aa])".encode("gbk")
    read("(;PB[聂卫平])".encode("gbk"))  # loads chardet's tables
    tracemalloc.start()
    game = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert game.black == "古力" and peak < 10 * len(data)
