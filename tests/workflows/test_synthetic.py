import datetime

import pytest

from seqloom.workflows.synthetic import date_pair, number_pair, synthetic_pairs, time_pair


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (number_pair(0), ("零", "zero")),
        (number_pair(14), ("十四", "fourteen")),
        (number_pair(110), ("一百一十", "one hundred and ten")),
        (number_pair(1005), ("一千零五", "one thousand and five")),
        (number_pair(3040), ("三千零四十", "three thousand and forty")),
        (number_pair(9701), ("九千七百零一", "nine thousand seven hundred and one")),
        (date_pair(datetime.date(2008, 10, 21)), ("二零零八年十月二十一日", "October 21, 2008")),
        (time_pair(0, 5), ("凌晨十二点零五分", "12:05 a.m.")),
        (time_pair(12, 0), ("中午十二点整", "12:00 p.m.")),
        (time_pair(14, 30), ("下午两点半", "2:30 p.m.")),
    ],
)
def test_both_sides_are_written_as_they_are_read(pair, expected):
    assert pair == expected


def test_no_source_repeats_so_that_held_out_inputs_are_unseen():
    assert len(dict(synthetic_pairs(10_000))) == 10_000
