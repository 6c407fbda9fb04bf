"""What a new wish, or a changed field, asks of a route that is otherwise to stay as it is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from tripdemo.workflows.trip.edits.operations import Add, Nights, Remove, Reverse, RouteEdit, Sleep
from tripdemo.workflows.trip.edits.rerouting import Names, Rerouting
from tripdemo.workflows.trip.request.fields import ANYWHERE
from tripdemo.workflows.trip.wishes.interests import places_for, serves
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.world.atlas.guide import Place
from tripdemo.world.atlas.things import doable, things_at
from tripdemo.world.editing.editor import CannotEdit
from tripdemo.world.names.near_trip import km_between
from tripdemo.world.tours.timing import runs

# No single edit makes these true, so the route is planned again around as much of it as can stay.
_RESHAPING = ("when", "stay_each", "half_way", "rest_days", "one_way")
_TIGHTENS = {
    "drive_minutes": "minutes",
    "drive_km": "km",
    "flight": "last_day",
    "road": "roads",
    "drive": "roads",
}
_DETOUR_KM, _KM_A_RANK, _MOST_TRIED = 120, 25, 5
_EASILY, _WITHOUT_LOSS = 7, 1.5  # the most that a mending may cost for an interest, and for a maybe


def reshapes(wish: Wish, names: Names) -> bool:
    if wish.kind == "one_base":
        return not wish.name or len({day.overnight for day in names.days[:-1]}) > 1
    return wish.kind in _RESHAPING or (wish.wanted and wish.kind in ("drive", "night") and bool(wish.name))


def tightened(fresh: Sequence[Wish]) -> list[str]:
    return [
        _TIGHTENS[w.kind] for w in fresh if w.kind in _TIGHTENS and w.wanted != (_TIGHTENS[w.kind] == "roads")
    ]


def edits_for(wish: Wish, names: Names) -> Iterator[RouteEdit]:
    match wish.kind:
        case "place" if not wish.optional:
            yield Add(place=wish.name) if wish.wanted else Remove(place=wish.name)
        case "stay" if wish.wanted:
            yield Nights(place=wish.name, nights=min(wish.amount, 29), other=ANYWHERE)
        case "stay":
            yield Sleep(instead_of=wish.name)
        case "one_base" if wish.name:
            yield Sleep(place=wish.name, instead_of=names.days[0].overnight)
        case "direction" if not runs(wish.name, [(stop.lat, stop.lon) for stop in names.stops]):
            yield Reverse()


def candidates_for(wish: Wish, names: Names, wishes: Wishes) -> list[Place]:
    """New places for an interest or a maybe, of which the first that fits is taken."""
    if wish.kind == "place" and wish.optional:
        with suppress(CannotEdit):
            return [names.place(wish.name)]
    if wish.kind != "interest" or not wish.wanted:
        return []
    taken = {stop.name for stop in names.stops if stop.visit} | set(wishes.refused("place"))
    found = [p for p in places_for(wish, names.stops, _DETOUR_KM, names.brief.month) if p.name not in taken]
    away: dict[Place, float] = dict(zip(found, km_between(found, names.stops).tolist(), strict=True))

    def lateness(place: Place) -> float:
        known_for_it = any(serves(wish, thing.kinds, thing.text) for thing in things_at(place)[:1])
        return away[place] + _KM_A_RANK * (place.rank + (not known_for_it))

    return sorted(found, key=lateness)[:_MOST_TRIED]


def take_in(wish: Wish, places: Sequence[Place], route: Rerouting) -> None:
    """In as many days as before."""
    editor, wanted = route.editor, max(1, wish.amount)
    for place in places:
        if wanted and route.ground.wished.allows(place):
            with suppress(CannotEdit):
                editor.add(
                    route.ground.node_of(place), most_price=_WITHOUT_LOSS if wish.optional else _EASILY
                )
                wanted -= 1
    if wanted == max(1, wish.amount):
        editor.said.append(f"No further stop for “{in_words(wish)}” that the guide knows of fits these days.")


def clear_out(fresh: Sequence[Wish], route: Rerouting, *, new_season: bool) -> None:
    """Removes the stops that are now closed, or that were made only for what is now refused or too hard."""
    ground, editor, brief = route.ground, route.editor, route.names.brief
    refused = [wish for wish in fresh if wish.kind == "interest" and not wish.wanted]
    harder = any(wish.kind in ("step_free", "easy") or wish in refused for wish in fresh)
    for node in (route.called[0], route.called[-1]) if new_season else ():
        editor.check_open(node)
    for node in dict.fromkeys(route.called[1:-1]):
        place, why = ground.network.place(node), ""
        things = doable(place, brief.month, brief.effort)
        if new_season and not (place.is_open(brief.month) and ground.has_road(node)):
            why = "it is usually closed, or cut off, at that time of year"
        elif node not in editor.schedule.beds and not editor.is_wished(node) and things_at(place):
            best = things[:1] if place.sight else things
            shares = {w: sum(serves(w, thing.kinds, thing.text) for thing in best) for w in refused}
            if about := [wish for wish, count in shares.items() if count and 2 * count >= len(best)]:
                why = f"you asked to {in_words(about[0])}"
            if harder and not things:
                why = "all that there is to do takes more effort than you asked for"
        if why and node in route.called:
            editor.remove([node], f"{place.name} is dropped, as {why}.")
