import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tripdemo.errors import UnknownDestination
from tripdemo.world import Destination, find_place, is_place, places_named, resolve

READINGS = {
    "Tuscany, Italy": [
        "Tuscany",
        "  TOSCANA ",
        "Tuscny",
        "Тоскана",
        "tuscany italy",
        "a road trip in Tuscany",
    ],
    "Scottish Highlands, United Kingdom": ["Scottish Highlands", "the scottish highlands"],
    "Munich, Germany": ["München", "Muenchen", "munchen", "Munich,Germany", "Munich (Bavaria)"],
    "Paris, Texas, United States": ["Paris, Texas", "paris tx", "Paris, TX, USA"],
    "Kyoto, Japan": ["Kyoto", "京都", "Kyōto"],
    "Japan": ["日本", "Japon", "japan"],
    "Switzerland": ["Swizerland", "Schweiz"],
    "China": ["中国"],
    "Thailand": ["ประเทศไทย"],
    "New York City, New York, United States": ["New York, NY", "NYC"],
    "Zion National Park, Utah, United States": ["Zion"],
    "Granada, Spain": ["Granada"],
    "Devon, United Kingdom": ["Devon"],
    "Kent, United Kingdom": ["Kent"],
    "Carinthia, Austria": ["Kärnten"],
    "Lake Como, Italy": ["Lake Como", "Lago di Como"],
    "Keswick, United Kingdom": ["Keswik, England"],
    "Rocky Mountains": ["the Rockies"],
    "Northern Italy": ["north of Italy", "northern italy", "Norditalien"],
    "Northern Spain": ["Norte de España"],
    "Mountains of Poland": ["Polish mountains", "the mountains in Poland", "Mountains of Poland"],
    "Coast of Italy": ["Italian coast", "coastal Italy", "Italy beaches"],
    "Western Ireland": ["Irish west coast", "west coast of Ireland"],
    "Orkney Islands, United Kingdom": ["Orkney islands"],
    "Gold Coast, Australia": ["Gold Coast"],
    "Ohio, United States and Indiana, United States": ["Ohio and Indiana", "ohio & indiana"],
    "Oregon, United States and Washington, United States": ["Oregon, Washington"],
    "Alps and Pyrenees, Spain": ["Alps and Pyrenees"],
    "France and Italy": ["France, Italy"],
    "Iceland": ["I want to go to Iceland", "Iceland in May", "Iceland for 5 days"],
    "Lyon, France to Nice, France": ["between Lyon and Nice"],
    "Trinidad and Tobago": ["Trinidad & Tobago"],
    "Spain and Portugal": ["spain & portugal"],
    "Lisbon, Portugal to Porto, Portugal": ["from Lisbon to Porto", "Lisboa → Oporto", "Lisbon - Porto"],
    "Paris, France to Lyon, France to Nice, France": ["Paris to Nice via Lyon"],
    "Boston, Massachusetts, United States to Portland, Maine, United States": ["Boston to Portland"],
    "Upper Peninsula, United States": ["Michigan Upper Peninsula", "Michigan's Upper Peninsula"],
    "Provence, France": ["France Provence"],
    "Rome, Italy": ["Rome to Rome", "5 days in Rome"],
}


@pytest.mark.parametrize(("reading", "text"), [(r, text) for r, texts in READINGS.items() for text in texts])
def test_a_name_is_read_however_it_is_typed(reading, text):
    assert resolve(text).reading == reading


@pytest.mark.parametrize(
    "text", ["Georgia", "Portland", "Córdoba", "Victoria", "Siena", "Boston to Portland"]
)
def test_each_other_reading_can_be_typed_in(text):
    destination = resolve(text)
    assert destination.alternatives
    assert destination.reading not in destination.alternatives
    for other in destination.alternatives:
        assert resolve(other).reading == other


@pytest.mark.parametrize(
    "text",
    [
        "Narnia",
        "Atlantis",
        "Mordor",
        "asdfgh",
        "12345",
        "",
        "???",
        "Paris, Germany",
        "Rome to Wakanda",
        "string",
    ],
)
def test_what_is_no_place_is_refused(text):
    with pytest.raises(UnknownDestination):
        resolve(text)


def test_a_refusal_offers_near_matches_that_work():
    with pytest.raises(UnknownDestination, match="Did you mean") as refusal:
        resolve("Lisbon to Barselonnia")
    suggestion = refusal.value.details["suggestions"][0]
    assert resolve(suggestion).reading == "Lisbon, Portugal to Barcelona, Spain"


def test_scenery_that_a_country_lacks_is_refused_with_the_country():
    with pytest.raises(UnknownDestination) as refusal:
        resolve("Dutch mountains")
    assert refusal.value.details["suggestions"][0] == "Netherlands"


@settings(max_examples=60, deadline=None)
@given(
    st.text(max_size=40)
    | st.lists(st.sampled_from([*"(),-", " to ", " and ", "Rome", "north "])).map("".join)
)
def test_any_text_is_either_read_or_refused(text):
    try:
        destination = resolve(text)
    except UnknownDestination as refusal:
        assert isinstance(refusal.details["suggestions"], list)
    else:
        assert Destination.model_validate_json(destination.model_dump_json()) == destination


def test_a_place_is_told_from_an_everyday_word():
    assert all(map(is_place, ["florence", "FIRENZE", "Chianti", "Pienza"]))
    assert not any(map(is_place, ["motorways", "museums", "beaches", ""]))


def test_prose_gives_up_the_places_that_it_names():
    text = "Nice views await. Leave Florence's crowds for San Gimignano, then fly to New York City or Nice."
    assert places_named(text) == {"Florence", "San Gimignano", "New York City", "Nice"}
    assert places_named("Split the day between a turkey sandwich and the beach.") == set()


@pytest.mark.parametrize("text", ["Gotham City", "La costa bonita", "somewhere warm", "Great Northern Loop"])
def test_no_suggestion_is_better_than_a_wild_one(text):
    with pytest.raises(UnknownDestination) as refusal:
        resolve(text)
    assert refusal.value.details["suggestions"] == []


@pytest.mark.parametrize(
    ("text", "near", "name", "kind"),
    [
        ("Heathrow", "England", "London", "town"),
        ("KEF", "Iceland", "Reykjavík", "town"),
        ("Paris CDG", "Normandy", "Paris", "town"),
        ("Paris", "Texas", "Paris", "town"),
        ("Lago di Como", "Italy", "Lake Como", "landmark"),
        ("NC500", "Scotland", "North Coast 500", "drive"),
        ("Toskana", "Italy", "Tuscany", "region"),
    ],
)
def test_a_wish_is_read_near_the_trip(text, near, name, kind):
    spot = find_place(text, resolve(near))
    assert (spot.name, spot.kind, spot.country) == (name, kind, resolve(near).country)


def test_a_wish_is_not_corrected_to_a_place_across_the_world():
    assert find_place("Shanghi", resolve("China")).name == "Shanghai"
    assert find_place("Shanghi", resolve("Norway")) is None
