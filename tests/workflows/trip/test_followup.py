import pytest

from tests.support.trips import request, run
from tripdemo.errors import InvalidRequest
from tripdemo.trip import changes, follow_up


@pytest.mark.parametrize(
    ("line", "fields"),
    [
        ("add a lake day", {"preferences": "wine; add a lake day"}),
        ("Make it 7 days", {"days": 7}),
        ("a week please", {"days": 7}),
        ("4 nights", {"days": 5}),
        ("one more day, and skip Pisa", {"days": 4, "preferences": "wine; and skip Pisa"}),
        ("beaches and one day less", {"days": 2, "preferences": "wine; beaches"}),
        ("we are 6 now", {"travelers": 6}),
        ("budget €3.000", {"budget": 3000}),
        ("make it cheaper", {"budget": 2000}),
        ("2 adults and 2 children", {"preferences": "wine; 2 adults and 2 children"}),
        ("at most 2 hours a day", {"preferences": "wine; at most 2 hours a day"}),
    ],
)
def test_a_line_changes_only_what_it_names(line, fields):
    assert follow_up(request(preferences="wine"), line) == request(**{"preferences": "wine"} | fields)


@pytest.mark.parametrize(
    ("line", "field"), [(" ", "preferences"), ("40 days", "days"), ("x" * 3000, "preferences")], ids=range(3)
)
def test_a_line_that_cannot_be_is_refused(line, field):
    with pytest.raises(InvalidRequest) as refused:
        follow_up(request(), line)
    assert refused.value.details == {"field": field}


async def test_the_later_words_win_and_the_changes_say_so():
    first = request(days=5, preferences="must see Siena, diesel")
    old, new = [(await run(asked)).output for asked in (first, follow_up(first, "skip Siena, electric"))]
    said = changes(old, new)
    assert any(line.startswith("Dropped:") and "Siena" in line for line in said)
    assert f"Car: {new.vehicle.model}, was {old.vehicle.model}." in said
    assert (old.vehicle.fuel, new.vehicle.fuel) == ("diesel", "electric")
    assert changes(old, old) == ["Nothing changed in the route, the car or the costs."]
