from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from escalations.queue.schedule import Schedule, read_dates, read_spans

BERLIN = ZoneInfo("Europe/Berlin")
HOUR = timedelta(hours=1)


def schedule(weekdays, weekend="", holidays=()):
    return Schedule(BERLIN, [read_spans(weekdays)] * 5 + [read_spans(weekend)] * 2, set(holidays))


def march(day, hour, minute=0):
    """In 2030 the 4th is a Monday, and the clocks go forward on the 31st."""
    return datetime(2030, 3, day, hour, minute, tzinfo=BERLIN).astimezone(UTC)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        (march(4, 9, 30), march(4, 10, 30)),
        (march(4, 11, 30), march(4, 13, 30)),
        (march(4, 3), march(4, 10)),
        (march(8, 16, 45), march(11, 9, 45)),
    ],
    ids=["within a span", "over lunch", "before opening", "over the weekend"],
)
def test_an_hour_counts_only_while_the_shop_is_open(start, end):
    assert schedule("09:00-12:00, 13:00-17:00").after(start, HOUR) == end


def test_a_holiday_is_skipped():
    week = schedule("09:00-17:00", holidays=[date(2030, 3, 5)])
    assert week.next_open(march(4, 17)) == march(6, 9)


def test_a_night_shift_runs_into_the_next_day():
    assert schedule("22:00-06:00").next_open(march(9, 5)) == march(9, 5)
    assert schedule("22:00-06:00").next_open(march(9, 6)) == march(11, 22)


def test_overlapping_spans_count_once():
    assert schedule("09:00-11:00, 10:00-12:00").after(march(4, 9), 4 * HOUR) == march(5, 10)


def test_the_hour_that_the_clocks_skip_does_not_count():
    assert schedule("", "00:00-24:00").after(march(31, 1, 30), HOUR) == march(31, 3, 30)


@pytest.mark.parametrize("text", ["9-5", "09:00", "09:00-25:00", "09:60-10:00", "09:00-24:30", ","])
def test_unreadable_hours_are_refused_with_an_example(text):
    with pytest.raises(ValueError, match="09:00-12:00"):
        read_spans(text)


def test_a_holiday_may_have_a_name_but_must_start_with_its_date():
    assert read_dates("2030-12-25 Christmas\n\n") == {date(2030, 12, 25)}
    with pytest.raises(ValueError, match="Easter"):
        read_dates("Easter 2030-04-21")
