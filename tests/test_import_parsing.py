"""The two parsers under every importer, on chosen and on generated input."""

import io
import json
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rootwise import InputError
from rootwise.importers import json_stream
from rootwise.importers.files import File
from rootwise.importers.records import Options, Skipped
from rootwise.importers.stamps import find_order, read_stamp

# The first stamp in words loads every language.
generated = settings(deadline=None, suppress_health_check=list(HealthCheck))


def records(text, name="a.json"):
    return list(json_stream.objects(File(name, lambda: io.BytesIO(text.encode()))))


@pytest.mark.parametrize(
    ("stamp", "expected"),
    [
        ("23/3/24, 12:05 a. m.", "2024-03-23T00:05:00+00:00"),
        ("2024. 3. 23. 오후 9:05", "2024-03-23T21:05:00+00:00"),
        ("2024/3/23 傍晚6:05", "2024-03-23T18:05:00+00:00"),
        ("23.03.24, 12:05 nachts", "2024-03-23T00:05:00+00:00"),
        ("2024-03-23, 21 h 05", "2024-03-23T21:05:00+00:00"),
        ("23.03.2024 21:05 -03:30", "2024-03-23T21:05:00-03:30"),
        ("23 de marzo de 2024", "2024-03-23T00:00:00+00:00"),
        ("23-Mar-24 9:05 PM", "2024-03-23T21:05:00+00:00"),
        ("29/2/2567", "2024-02-29T00:00:00+00:00"),
    ],
)
def test_stamps_in_many_locales(stamp, expected):
    assert read_stamp(stamp, "dmy").isoformat() == expected


@pytest.mark.parametrize(
    "stamp", ["23/3/67", "1403/1/4", "31/6/2024", "23/3/24 25:00", "June 2024", "01 02 2024", "", "1.2.3", "23/03/h3"]
)
def test_a_stamp_in_doubt_is_not_read(stamp):
    with pytest.raises(InputError):
        read_stamp(stamp, "dmy")


def test_a_short_year_that_comes_first_is_not_taken_for_a_day():
    with pytest.raises(InputError, match="year first"):
        find_order([("", "24/03/01"), ("", "24/03/02")], Options())


def test_dates_that_settle_the_order_outrank_the_option():
    assert find_order([("", "01/02/24"), ("", "23/03/24")], Options(date_order="mdy")) == "dmy"


@generated
@given(
    st.datetimes(datetime(2000, 1, 1), datetime(2024, 12, 31)),
    st.sampled_from([("dmy", "%d/%m/%y"), ("mdy", "%m-%d-%Y"), ("ymd", "%y.%m.%d"), ("dmy", "%Y. %m. %d.")]),
    st.sampled_from(["{}, %H:%M:%S", "{} %I.%M.%S %p", "%H:%M:%S, {}", "{} at %I:%M:%S%p"]),
)
def test_a_written_time_is_read_back(moment, date, layout):
    stamp = moment.strftime(layout.format(date[1]))
    assert read_stamp(stamp, date[0]) == moment.replace(microsecond=0, tzinfo=UTC)


@generated
@given(st.lists(st.sampled_from([*"0123456789./-:+ ,TZ٢²", "23/03/", "2024", "21:05", " pm"])).map("".join))
def test_any_stamp_is_read_or_refused(stamp):
    with suppress(InputError):
        assert read_stamp(stamp, find_order([("", stamp)], Options())).tzinfo


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["", "a", "item", "a.b"]), inner),
    max_leaves=6,
)
_RECORDS = st.lists(st.dictionaries(st.sampled_from(["", "a", "item", "data.item"]), _VALUES), min_size=1, max_size=3)


@generated
@given(_RECORDS, st.sampled_from([None, 0, 1]))
def test_streamed_records_are_the_files(written, indent):
    for text in (json.dumps(written, indent=indent), "\n".join(map(json.dumps, written))):
        assert [found if isinstance(found, Skipped) else found[1] for found in records(text)] == written


@generated
@given(_RECORDS, st.integers(1, 200))
def test_a_file_cut_short_says_so(written, cut):
    text = json.dumps(written)
    assert cut >= len(text) or isinstance(records(text[:cut])[-1], Skipped)


@pytest.mark.parametrize("record", [{"item": {}}, {"": [{}]}, {"data.item": {}}])
def test_keys_that_look_like_paths(record):
    for text in (json.dumps(record, indent=1), json.dumps([record])):
        assert [found for _, found in records(text)] == [record]


def test_a_number_too_long_to_convert_is_reported():
    assert isinstance(records(f'[{{"a": {"1" * 5000}}}]')[-1], Skipped)
