"""Tables as people save them."""

import io
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

import openpyxl
import pytest

from memories.transfer.formats.times import Times
from memories.transfer.records import BadRow, Failed, UnreadableFile
from tests.fixtures.transfer import entries, records

CLEAN = 'user_id,content,importance,created_at\n007,"周末去图书馆, 学书法",0.8,2024-03-21\nbob,喜欢绿茶,,2024-04-02\n'
SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "gbk": CLEAN.encode("gbk"),
    "gbk after a long start in ascii": ("\n" * 10 + CLEAN.replace("\n", "\n" + " " * 300_000 + "\n", 1)).encode("gbk"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "title and blank rows": "Notes\nExported on Monday,,,\n,,,\n" + CLEAN.replace("\n", "\r\n\r\n") + "Total,,0.8,\n",
    "semicolons": "sep=;\nUser ID;CONTENT;Importance;Created At\n"
    "007;周末去图书馆, 学书法;0,8;21.03.2024\nbob;喜欢绿茶;n/a;02.04.2024",
    "chinese names": "用户编号\t记忆内容（必填）\t重要性\t创建时间\n"
    "007\t周末去图书馆, 学书法\t80%\t2024年3月21日\nbob\t喜欢绿茶\t\t2024/4/2",
    "padded": "user_id , content , importance , created_at\n"
    '="007" , "周末去图书馆, 学书法" , .8 , 21 Mar 2024\nbob,喜欢绿茶,,45384',
    "header repeated": CLEAN.replace("bob", "user_id,content,importance,created_at\nbob"),
}


def workbook(*sheets, formats=None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    for cell, number_format in (formats or {}).items():
        sheet[cell].number_format = number_format
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way):
    first, second = records(SAVED[way])
    assert [first, second] == records(CLEAN)
    assert (first.user_id, first.content, first.importance) == ("007", "周末去图书馆, 学书法", 0.8)
    assert second.created_at == datetime(2024, 4, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        *(("Informação do café, Zoë’s", "cp1252"), ("She said “hi” – naïve", "cp1252"), ("It’s fine", "cp1252")),
        *(("週末常去圖書館學習書法，也喜歡喝烏龍茶。", "big5"), ("茶", "gbk"), ("喜欢喝茶", "gbk")),
        *(("저는 서울에 살고 커피를 좋아합니다", "cp949"), ("私は東京に住んでいます", "cp932")),
        *(("Mieszkam w Łodzi i lubię żółty ser", "cp1250"), ("Bydlím v Plzni a řídím auto", "cp1250")),
        ("Я живу в Москве и люблю чай", "cp1251"),
    ],
)
def test_other_encodings(text, encoding):
    assert records(f"content\n{text}\n".encode(encoding))[0].content == text


def test_a_damaged_file_in_another_encoding_is_not_garbled():
    rows = "周末去图书馆学书法\n".encode("gbk") * 50
    with pytest.raises(UnreadableFile, match="name the encoding"):
        records(b"content\n" + rows + b"\xff\n" + rows)


def test_a_workbook_keeps_ids_as_they_are_shown():
    rows = [
        ["Memories"],
        [],
        ["User", "Content", "Importance", "Date"],
        [7, "周末去图书馆, 学书法", 0.8, date(2024, 3, 21)],
    ]
    assert records(workbook(rows, formats={"A4": "000"}), "a.xlsx") == records(CLEAN)[:1]


def test_a_chat_log_may_name_speakers_and_split_its_times():
    rows = [
        ["发言人", "消息", "日期", "时间"],
        ["王芳", "你好", date(2024, 3, 21), time(14, 30)],
        ["客服", "您好", None, None],
    ]
    first, second = (record.messages[0] for record in records(workbook(rows), "a.xlsx"))
    assert (first.role, first.name, first.created_at) == ("user", "王芳", datetime(2024, 3, 21, 14, 30, tzinfo=UTC))
    assert second.role == "assistant"


def test_a_bad_row_costs_only_itself():
    table = 'user,content\na,"Never closed\nb,Fine 茶 café\nc,One,too many\n1.38E+10,Rounded\nd,@\ne,"Hi" she said\n'
    read = entries(table.encode().replace(b"@", b"\xff"))
    assert [entry.place for entry in read if isinstance(entry.records[0], Failed)] == [
        f"line {n}" for n in (2, 4, 5, 6)
    ]
    assert [read[1].records[0].content, read[-1].records[0].content] == ["Fine 茶 café", '"Hi" she said']


def test_a_value_is_not_taken_for_a_missing_header():
    with pytest.raises(UnreadableFile, match="No header"):
        records("user_id,memory_type\n007,fact\nbob,event\n")


@pytest.mark.parametrize(
    "spelled",
    [
        "2024-03-21T14:30:00+08:00",
        "2024-03-21 06:30:00 UTC",
        "2024/3/21 下午2:30",
        "2024年3月21日 星期四 14时30分",
        "２０２４．３．２１ １４：３０",
        "21/03/2024 14:30",
        "3/21/2024 2:30 PM",
        "March 21st, 2024 at 2:30 p.m.",
        "21-Mar-24 14:30",
        "Thu, 21 Mar 2024 06:30:00 GMT",
        "Thu Mar 21 2024 14:30:00 GMT+0800 (China Standard Time)",
        "Thu Mar 21 14:30:00 2024",
        "20240321143000",
        1711002600,
        "1711002600000",
        45372.604166667,
    ],
)
def test_date_spellings(spelled):
    assert Times(ZoneInfo("Asia/Shanghai")).read(spelled, "at") == datetime(2024, 3, 21, 6, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "spelled", ["01/02/2024", "24/03/01", "2024-02-30", "2024", "21 March", "2024-03-21 14:30 CST"]
)
def test_a_date_is_never_guessed(spelled):
    with pytest.raises(BadRow):
        Times().read(spelled, "at")


def test_a_files_own_dates_settle_their_order_unless_they_disagree():
    table = "content,date\nA,01/02/2024\nB,25/02/2024\n"
    assert records(table)[0].created_at.month == 2
    assert "ambiguous" in records(table + "C,02/26/2024\n")[0].reason
    assert records("content,date\nA,01/02/2024\n", date_order="mdy")[0].created_at.month == 1
