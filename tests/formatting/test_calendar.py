from rowel.formatting.calendar import as_icalendar
from rowel.model.calendar import Series
from rowel.model.reservation import ReservationView, Window


def test_a_backslash_in_a_comment_begins_no_escape():
    reservation = ReservationView("r", 100, 200, comment=r"C:\New; a,b")
    written = as_icalendar("c", [Series(reservation, 1, (Window(100, 200),))], 50)
    assert rb"DESCRIPTION:Comment: C:\\New\; a\,b" in written.splitlines()
