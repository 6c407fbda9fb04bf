"""Carries out the edits of the route, and writes each choice into the request."""

from collections.abc import Iterator, Sequence

from tripdemo import world
from tripdemo.words import listed
from tripdemo.workflows.trip.edits.asking import Asking
from tripdemo.workflows.trip.edits.earlier import stops_named
from tripdemo.workflows.trip.edits.operations import (
    Add,
    Drop,
    Nights,
    Remove,
    Reverse,
    RouteEdit,
    Sleep,
    Split,
    Swap,
)
from tripdemo.workflows.trip.request.fields import ANYWHERE
from tripdemo.workflows.trip.wishes.names import name_for
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.world import Destination, RouteBrief, RouteDay, Stop
from tripdemo.world.atlas.areas import known_within
from tripdemo.world.atlas.guide import Place, as_known, town_place
from tripdemo.world.atlas.landmarks import is_shut
from tripdemo.world.atlas.spelling import fold, mentions
from tripdemo.world.editing.editor import CannotEdit, Editor
from tripdemo.world.editing.ground import Ground, place_of
from tripdemo.world.names.near_trip import km_between, locate
from tripdemo.world.names.spots import spot_holds
from tripdemo.world.stops.asked import Wished

_OWN_NAMES_KM, _FARTHEST_KM = 150, 700
_OPPOSITE = {"clockwise": "anticlockwise", "north": "south", "east": "west"}
_OPPOSITE |= {other: one for one, other in _OPPOSITE.items()}


class Names:
    """Ties the names in edits to places, before the roads to them are looked up."""

    def __init__(self, near: Destination, brief: RouteBrief, days: Sequence[RouteDay]) -> None:
        self.near, self.days, self.brief = near, days, brief
        self.stops = [stop for day in days for stop in day.stops]
        self._own = [place_of(stop) for stop in {stop.name: stop for stop in self.stops}.values()]
        self.found: dict[tuple[str, bool], Place] = {}
        self._wished = Wished(near, RouteBrief(days=brief.days, month=brief.month))

    def place(self, name: str, *, bed: bool = False) -> Place:
        """The plan's own stop, else the guide's place near the route, else what a wish would mean."""
        if (name, bed) not in self.found:
            self.found[name, bed] = self._find(name, bed)
        return self.found[name, bed]

    def _find(self, name: str, bed: bool) -> Place:
        beds = [day.stops[-1] for day in self.days[:-1]]
        own = (bed and stops_named(name, beds, self.near)) or stops_named(name, self.stops, self.near)
        spot = world.find_place(name_for(name, self.near), self.near)
        if spot and not bed and is_shut(spot.name, self.brief.month):
            raise CannotEdit(f"{spot.name} is usually closed at that time of year.")
        around = (p for p in known_within(self._own, _OWN_NAMES_KM) if fold(p.name) == fold(name))
        place = place_of(own[0], slept_in=own[0] in beds) if own else None
        place = place or min(around, key=lambda p: (not p.region, p.rank, p.lat), default=None)
        if place is None or (bed and not place.beds and spot):
            area = spot and locate(name_for(name, self.near), self._wished.areas)
            if not area or area.drive:
                raise CannotEdit(f"“{name}” is no place that the guide or the gazetteer knows.")
            place = self._wished.best_bed(area) if bed else self._wished.best_stop(area)
        if (km := km_between([place], self._own)[0]) > _FARTHEST_KM:
            raise CannotEdit(
                f"{place.name} is about {round(km, -2):,.0f} km from this route, too far to add."
            )
        return as_known(town_place(place.town)) if bed and not place.beds else place

    def new_in(self, edit: RouteEdit) -> Iterator[tuple[str, bool]]:
        """The names that may lie off the route, and whether each needs a bed."""
        if isinstance(edit, Add | Nights | Sleep | Split) and edit.place:
            yield edit.place, not isinstance(edit, Add)
        if isinstance(edit, Nights) and edit.other and edit.other.lower() != ANYWHERE:
            yield edit.other, True


class Rerouting:
    def __init__(
        self, names: Names, ground: Ground, wishes: Wishes, asking: Asking, *, may_grow: bool
    ) -> None:
        self.names, self.ground, self._wishes, self._asking = names, ground, wishes, asking
        asked = [name for kind in ("place", "stay", "one_base") for name in wishes.wanted(kind) if name]
        wished = [ground.node_at(s) for name in asked for s in stops_named(name, names.stops, names.near)]
        self.editor = Editor(ground, wished, may_grow=may_grow)

    def node(self, name: str, *, bed: bool = False) -> int:
        return self.ground.node_of(self.names.place(name, bed=bed))

    def stops(self, nodes: Sequence[int]) -> list[Stop]:
        places = map(self.ground.network.place, nodes)
        return [Stop(name=p.name, lat=p.lat, lon=p.lon, country=p.country) for p in places]

    def among(self, name: str, nodes: Sequence[int], *, beside: bool = False) -> list[int]:
        """Those of the nodes that a name means."""
        stops = self.stops(nodes)
        there = stops_named(name, stops, self.names.near, beside=beside)
        return list(dict.fromkeys(node for node, stop in zip(nodes, stops, strict=True) if stop in there))

    @property
    def called(self) -> list[int]:
        return [call.node for day in self.editor.schedule.days for call in day]

    def apply(self, edit: RouteEdit) -> None:
        editor, beds = self.editor, self.editor.schedule.beds
        match edit:
            case Add():
                editor.add(node := self.node(edit.place), edit.day)
                if name := self._name(node, edit.place):
                    self._asking.see(name)
            case Remove():
                if not (nodes := self.among(edit.place, self.called)):
                    raise CannotEdit(f"{edit.place} is not in the plan.")
                editor.remove(nodes)
                # To skip an end, or a name that also holds other stops, would be a wish that is not kept.
                name = self._name(nodes[0], edit.place)
                if name and (editor.is_wished(nodes[0]) or not self._lie_in(name)):
                    self._asking.skip(name)
            case Nights():
                self._nights(edit)
            case Sleep():
                self._sleep(edit)
            case Split():
                editor.split(edit.day, self.node(edit.place, bed=True) if edit.place else None)
                if edit.place:
                    self._record_nights([self.node(edit.place, bed=True)])
            case Reverse():
                self._reverse()
            case Swap():
                editor.swap(edit.day, edit.other)
            case Drop():
                editor.drop(edit.day)
        if isinstance(edit, Remove | Sleep | Split | Drop):  # the later word on a count of nights wins
            now, stays = editor.schedule.beds, self._wishes.wanted("stay")
            moved = [bed for bed in dict.fromkeys(now) if now.count(bed) != beds.count(bed)]
            self._record_nights([bed for bed in moved if any(self.among(name, [bed]) for name in stays)])

    def _name(self, node: int, typed: str = "") -> str:
        """A name by which a wish would find the node, or "" if there is none."""
        place = self.ground.network.place(node)
        names = (typed and name_for(typed, self.names.near), place.name)
        return next((name for name in names if name and self._asking.knows(name, place.lat, place.lon)), "")

    def _lie_in(self, name: str) -> bool:
        spot = world.find_place(name, self.names.near)
        return spot is not None and any(
            spot_holds(spot, stop.lat, stop.lon) for stop in self.stops(self.called)
        )

    def _say_where(self, bed: int, name: str) -> None:
        if not mentions(self.ground.name(bed), name_for(name, self.names.near)):
            self.editor.said.append(f"The beds for {name} are in {self.ground.name(bed)}.")

    def _record_nights(self, nodes: Sequence[int]) -> None:
        """A wish for nights in the region around a bed counts all of that region's beds."""
        beds = self.editor.schedule.beds
        for node in nodes:
            wished = [name for name in self._wishes.wanted("stay") if self.among(name, [node], beside=True)]
            for name in wished or filter(None, [self._name(node)]):
                self._asking.stay(name, sum(map(beds.count, self.among(name, beds, beside=True))))

    def _nights(self, edit: Nights) -> None:
        beds, anywhere = self.editor.schedule.beds, (edit.other or "").lower() == ANYWHERE
        there = self.among(edit.place, beds, beside=not self.among(edit.place, self.called))
        node = max(there, key=beds.count) if there else self.node(edit.place, bed=True)
        if (count := edit.nights - sum(beds.count(each) for each in there if each != node)) < 0:
            towns = listed(map(self.ground.name, there))
            raise CannotEdit(f"The nights in {edit.place} are in {towns}. Say which is to have fewer.")
        other = None
        if edit.other and not anywhere:
            other = max(self.among(edit.other, beds) or [self.node(edit.other, bed=True)], key=beds.count)
        if other == node:
            raise CannotEdit(f"{edit.place} cannot give nights to itself.")
        self.editor.nights(node, count, other, same_length=anywhere)
        if len(there) < 2:
            self._say_where(node, edit.place)
        self._record_nights([node] if other is None else [node, other])

    def _sleep(self, edit: Sleep) -> None:
        schedule = self.editor.schedule
        nights = list(range(len(schedule.beds)))
        if edit.instead_of:
            nights = schedule.nights_at(self.among(edit.instead_of, schedule.beds, beside=True))
        if not (nights := [night for night in nights if edit.day in (None, night + 1)]):
            where = f" in {edit.instead_of}" if edit.instead_of else ""
            when = f" on day {edit.day}" if edit.day else ""
            raise CannotEdit(f"The plan has no night{where}{when}.")
        node = self.node(edit.place, bed=True) if edit.place else None
        self.editor.sleep(node, nights)
        if node is not None and edit.place:
            self._say_where(node, edit.place)
        left = dict.fromkeys(schedule.beds[night] for night in nights)
        self._record_nights([*left, *([] if node is None else [node])])

    def _reverse(self) -> None:
        self.editor.reverse()
        schedule = self.editor.schedule
        if schedule.start != schedule.stages[-1].bed:
            self._asking.set("start", self._name(schedule.start) or ANYWHERE)
            self._asking.set("finish", self._name(schedule.stages[-1].bed) or ANYWHERE)
        if way := self._wishes.name("direction"):
            self._asking.note([Wish(kind="direction", name=_OPPOSITE[way])])
