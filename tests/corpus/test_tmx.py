import pytest

from seqloom import InputError
from tests.support.pair_files import PAIRS, RECORDS, as_tmx, counts


@pytest.mark.parametrize(
    "contents",
    [
        as_tmx({"DE-de": t, "EN_us": s} for s, t in PAIRS),
        as_tmx(RECORDS, source="*all*").replace("xml:lang", "lang"),
        as_tmx([{"en-US": "Good day", "de": "Guten Tag"}, *RECORDS[1:]], source="en-US"),
        as_tmx(RECORDS, prologue='<!DOCTYPE tmx SYSTEM "tmx14.dtd">'),
        as_tmx(RECORDS).replace("<tmx", '<tmx xmlns="http://www.lisa.org/tmx14"'),
        as_tmx(RECORDS).replace("Good day", "<![CDATA[Good]]><!-- note -->&#32;day"),
        as_tmx(RECORDS, prologue='<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
        as_tmx(RECORDS, prologue='<?xml version="1.0" encoding="windows-1252"?>').encode("cp1252"),
    ],
)
def test_tmx_as_programs_write_it(read, contents):
    assert read("a.tmx", contents) == PAIRS


def test_tmx_keeps_inline_markup(read):
    marked = '<bpt i="1">&lt;b></bpt>Hi<ept i="1">&lt;/b></ept> <ph>{0}</ph><it>&lt;i></it>'
    bare = 'a <hi type="b">big <ph x="1"/></hi> dog'
    assert read("a.tmx", as_tmx([{"en": marked, "de": bare}])) == [("<b>Hi</b> {0}<i>", bare)]


def test_tmx_of_many_languages(read):
    units = [{"fr": "un", "en": "one", "de": "eins"}, {"en": "two", "fr": "deux"}, {"fr": "trois"}]
    with pytest.raises(InputError, match=r"not clear.* 1 'fr', 2 'en', 3 'de'"):
        read("a.tmx", as_tmx(units))
    with pytest.raises(InputError, match="not clear"):
        read("a.tmx", as_tmx([{"en": "one", "de": "eins", "fil": "isa"}]))
    left_out = {}
    assert read("a.tmx", as_tmx(units), target="de", left_out=left_out) == [("one", "eins")]
    assert counts(left_out) == {
        "with an empty side": [2],
        "with neither a source nor a target": [3],
    }
    assert read("a.tmx", as_tmx(RECORDS), target="en") == [pair[::-1] for pair in PAIRS]


def test_tmx_variants_are_kept_apart_where_that_is_meant(read, caplog):
    mixed = as_tmx([{"en": "bus", "pt-BR": "ônibus"}, {"en": "train", "pt-PT": "comboio"}])
    assert read("a.tmx", mixed) == [("bus", "ônibus"), ("train", "comboio")]
    assert "pt-br and pt-pt count as one language" in caplog.text
    assert read("a.tmx", mixed, target="pt_PT") == [("train", "comboio")]
    spellings = as_tmx([{"en-GB": "colour", "en-US": "color"}], source="en-US")
    assert read("a.tmx", spellings) == [("color", "colour")]
