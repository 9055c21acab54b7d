from datetime import UTC, datetime

import pytest

from rootwise.text.dates import utc_offset
from rootwise.text.periods import iso_name, iso_period, mentioned_period

A_FRIDAY = datetime(2025, 1, 10, 15, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "tense", "start"),
    [
        ("married on 14 June", "past", "2024-06-14"),
        ("married on 14 June", "future", "2025-06-14"),
        ("a cold in December", "nearest", "2024-12-01"),
        ("on crutches until March", "past", "2025-03-01"),
        ("I'll stay, as I have since March", "future", "2024-03-01"),
        ("the exam is tomorrow", "future", "2025-01-11"),
        ("I fly on Monday", "future", "2025-01-13"),
        ("I flew on Monday", "past", "2025-01-06"),
        ("last Friday", "past", "2025-01-03"),
        ("next month", "future", "2025-02-01"),
        ("we leave in three days", "future", "2025-01-13"),
        ("I read it in three days", "past", None),
        ("the wedding has moved to 6 September", "past", "2025-09-06"),
        ("they pushed my operation back to June", "past", "2025-06-01"),
        ("it was postponed from 14 March to the 2nd of October", "past", "2025-10-02"),
        ("I moved from Leeds to York in May", "past", "2024-05-01"),
        ("I moved to April's flat", "past", None),
        ("I may go", "future", None),
        ("on 45 June", "past", None),
    ],
)
def test_a_date_is_read_in_the_tense_of_its_sentence(text, tense, start):
    period = mentioned_period(text, A_FRIDAY, tense)
    assert (period and period.start.date().isoformat()) == start


@pytest.mark.parametrize("name", ["2019", "2019-02", "2019-02-28", "2019-01", "2019-01-01"])
def test_a_date_stays_as_exact_as_it_was_given(name):
    assert iso_name(iso_period(name)) == name


@pytest.mark.parametrize("text", ["", "soon", "2019-13", "2019-02-30", "19"])
def test_what_is_no_date_gives_no_period(text):
    assert iso_period(text) is None


def test_an_offset_is_read_only_where_one_is_written():
    assert [utc_offset(at) for at in ("2025-03-10T20:00-08:00", "2025-03-10T20:00", A_FRIDAY, 0)] == [-480, 0, 0, 0]
