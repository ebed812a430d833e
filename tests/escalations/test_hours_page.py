"""Opening hours and holidays, as a supervisor enters them."""

from datetime import UTC, date, datetime

import pytest

from escalations.models import Hours
from tests.admin_pages import Page, sign_in


@pytest.fixture
def open_page(shop):
    Hours.objects.create(pk=1, always_open=False, time_zone="UTC")
    browser = sign_in("supervisor")
    return lambda: Page(browser, "/admin/escalations/hours/1/change/")


def at(day, hour):
    return datetime(2027, 1, day, hour, tzinfo=UTC)


def test_a_holiday_of_several_days_closes_the_shop_on_each(open_page):
    page = open_page()
    assert ('type="date"' in page.text, 'type="time"' in page.text) == (True, True)
    days = {"holidays-0-first": "2027-01-05", "holidays-0-last": "2027-01-08"}
    saved = page.send(**days, **{"holidays-2-first": "2027-01-11", "holidays-2-name": "Stocktake"})
    assert Hours.load().schedule.next_open(at(5, 10)) == at(12, 9)
    assert saved.values.items() >= (days | {"holidays-1-name": "Stocktake"}).items()


def test_closing_before_opening_is_taken_for_a_night_only_if_that_is_ticked(open_page):
    back = open_page().send(**{"monday-0-closes": "05:00"})
    assert ("05:00 is not after 09:00" in back.text, Hours.load().monday) == (True, "09:00-17:00")
    back.send(**{"monday-0-overnight": "on"})
    assert Hours.load().schedule.next_open(at(5, 3)) == at(5, 3)


def test_a_day_can_be_closed_split_or_open_until_midnight(open_page):
    typed = {"monday-0-opens": "", "monday-0-closes": "", "tuesday-0-closes": "12:00"}
    open_page().send(**typed, **{"tuesday-1-opens": "13:00", "tuesday-1-closes": "00:00"})
    assert (Hours.load().monday, Hours.load().tuesday) == ("", "09:00-12:00, 13:00-00:00")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ({"monday-0-closes": ""}, "both an opening and a closing time"),
        ({"monday-0-overnight": "on"}, "more than 24 hours"),
        ({"holidays-0-name": "Easter"}, "its first day"),
        ({"holidays-0-first": "2027-02-30"}, "is not a date"),
        ({"holidays-0-first": "2027-01-08", "holidays-0-last": "2027-01-05"}, "before the first"),
        ({"holidays-0-first": "2027-01-05", "holidays-0-last": "2072-01-08"}, "more than a year"),
    ],
)
def test_hours_that_cannot_be_meant_come_back_as_typed(open_page, typed, advice):
    back = open_page().send(**typed)
    assert advice in back.text
    assert all(back.values[name] in (value, [value]) for name, value in typed.items())


def test_what_was_stored_as_text_shows_in_the_fields_and_survives_a_save(open_page):
    stored = {
        "monday": "9:00–12:00，13:00-24:00",
        "tuesday": "22:00-6:00",
        "wednesday": "00:00-24:00",
        "holidays": "2027-12-25 Christmas Day\r\n\r\n2027-01-05 - 2027-01-06\r\n20270501",
    }
    Hours.objects.update(**stored)
    page = open_page()
    shown = {"monday-0-opens": "09:00", "monday-1-closes": "00:00", "tuesday-0-overnight": ["on"]}
    shown |= {"holidays-0-last": "2027-01-06", "holidays-2-name": "Christmas Day"}
    assert {name: page.values[name] for name in shown} == shown
    page.send(urgent_minutes=2)
    assert Hours.objects.values(*stored, "urgent_minutes").get() == stored | {"urgent_minutes": 2}
    days = {date(2027, 1, 5), date(2027, 1, 6), date(2027, 5, 1), date(2027, 12, 25)}
    assert Hours.load().schedule.holidays == days
