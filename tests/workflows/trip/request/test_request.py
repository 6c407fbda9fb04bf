from datetime import date

import pytest
from pydantic import ValidationError

from tests.support.trips import request
from tripdemo.trip import BUDGETS, TRIP_TYPES, VOTING, TripRequest


@pytest.mark.parametrize(
    "typed",
    [
        "€1.500",
        "1,500",
        "1500 eur",
        "1500 EUR",
        " 1 500 € ",
        "1.500,00",
        "1,500.99",
        "1.5k",
        "1'500",
        "EUR 1500",
        "1500 Euros",
        "1.500,-",
        "１５００",
        1500,
        1500.0,
    ],
)
def test_an_amount_is_read_however_it_is_typed(typed):
    assert request(budget=typed).budget == 1500


@pytest.mark.parametrize(
    ("budget", "tier", "limit"),
    [
        (200, "economy", 200),
        (999, "economy", 999),
        (1000, "moderate", 1000),
        (5000, "luxury", 5000),
        ("moderate (€1000-€2500)", "moderate", 2500),
        ("LUXURY", "luxury", None),
        ("luxury (€5000+)", "luxury", None),
    ],
)
def test_a_budget_has_a_tier_and_a_limit(budget, tier, limit):
    assert (request(budget=budget).tier, request(budget=budget).limit) == (tier, limit)


def test_every_label_of_the_form_is_accepted():
    assert [request(budget=label).budget for label in BUDGETS.values()] == list(BUDGETS)
    assert [request(tripType=label.upper()).trip_type for label in TRIP_TYPES.values()] == list(TRIP_TYPES)
    assert [request(options={"voting": label}).options.voting for label in VOTING.values()] == list(VOTING)


@pytest.mark.parametrize(
    "typed",
    [
        "2027-06-14",
        "2027/6/14",
        "14 June 2027",
        "JUNE 14th, 2027",
        "Monday 14th of jun 2027",
        "14/06/2027",
        "06/14/2027",
        "14.6.27",
        "2027-06-14T09:00:00Z",
        date(2027, 6, 14),
    ],
)
def test_a_date_is_read_however_it_is_typed(typed):
    assert request(startDate=typed).start_date == date(2027, 6, 14)


def test_a_date_without_a_year_is_the_next_to_come():
    assert 0 <= (request(startDate="1 March").start_date - date.today()).days <= 366


def test_an_ambiguous_date_gets_both_readings():
    with pytest.raises(ValidationError, match=r"ambiguous.*4 March 2027.*3 April 2027"):
        request(startDate="03/04/2027")


@pytest.mark.parametrize(
    ("field", "value"),
    [
        *[("days", v) for v in (0, 31, 2.5, True, float("nan"), "inf", "", None, [3], 10**400)],
        *[("travelers", v) for v in (0, 11, -1, False, "many")],
        *[
            ("budget", v)
            for v in (
                0,
                -5,
                "-5",
                True,
                float("nan"),
                float("inf"),
                10**9,
                "1500 kr",
                "500 AED",
                "lots",
                "",
                None,
            )
        ],
        *[
            ("startDate", v)
            for v in ("2027-02-30", "June", "soon", "June 2027", "9999-12-31", 20270614, True)
        ],
        *[("destination", v) for v in ("", " \t", None, 7, "x" * 201)],
        *[("tripType", v) for v in ("cruise", "trip", "", 1)],
        ("preferences", "x" * 2001),
        ("preferences", {"a": 1}),
        ("travellers", 3),
        *[("options", {k: v}) for k, v in [("threshold", 11), ("threshold", True), ("escalateAbove", "nan")]],
        *[
            ("options", {k: v})
            for k, v in [("maxRevisions", -1), ("engine", "x"), ("terrainJudge", 2), ("x", 1)]
        ],
    ],
    ids=lambda value: str(value)[:24],
)
def test_an_absurd_value_is_refused_by_name(field, value):
    with pytest.raises(ValidationError) as refused:
        request(**{field: value})
    assert [error["loc"][0] for error in refused.value.errors()] == [field]


def test_stray_spaces_lines_and_blanks_are_tidied():
    asked = request(
        destination=" Lake\u00a0 Como\0",
        days=" five ",
        startDate=" ",
        preferences="wine\n\nno SUV",
        options={"threshold": "8,5", "engine": "RULES", "maxRevisions": None},
    )
    assert (asked.destination, asked.days, asked.start_date) == ("Lake Como", 5, None)
    assert asked.preferences == "wine; no SUV"
    assert (asked.options.threshold, asked.options.engine, asked.options.max_revisions) == (8.5, "rules", 3)
    assert TripRequest.model_validate_json(asked.model_dump_json()) == asked
