"""Makes the next request from a plan and its edits. It carries the edited route and the car."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tripdemo import world
from tripdemo.errors import InvalidRequest
from tripdemo.settings import load_settings
from tripdemo.words import listed
from tripdemo.workflows.trip.edits import implied
from tripdemo.workflows.trip.edits.asking import Asking
from tripdemo.workflows.trip.edits.cars import CarChoice, car_after
from tripdemo.workflows.trip.edits.differences import glance_at
from tripdemo.workflows.trip.edits.earlier import Earlier
from tripdemo.workflows.trip.edits.operations import Add, Edit, RouteEdit, Set, TakeCar, TakeOtherRoute
from tripdemo.workflows.trip.edits.rerouting import Names, Rerouting
from tripdemo.workflows.trip.request.fields import TripRequest
from tripdemo.workflows.trip.request.keep import Keep, Offer
from tripdemo.workflows.trip.wishes.brief import brief_for
from tripdemo.workflows.trip.wishes.vocabulary import Wish, Wishes
from tripdemo.workflows.trip.wishes.wording import in_words
from tripdemo.world import Route, RouteBrief, RouteDay
from tripdemo.world.editing.editor import CannotEdit
from tripdemo.world.editing.ground import Ground
from tripdemo.world.explain.report import write_route
from tripdemo.world.stops.asked import Wished
from tripdemo.world.tours.draft import Draft
from tripdemo.world.tours.measuring import routed

_SOME_DAYS = 3  # as many can always be added without planning again


class Asked(NamedTuple):
    """One change to a plan. A line of text may also bring wishes that no operation holds, such as a taste."""

    edits: Sequence[Edit]
    wishes: Sequence[Wish] = ()
    said: Sequence[str] = ()
    car: CarChoice = CarChoice()
    offers: tuple[Offer, ...] = ()
    lenient: bool = False
    """An edit that cannot be made is then passed over with its reason, and the others are still made."""


class _Reshape(Exception):
    """A changed field cannot be met by mending the route, for this reason."""


def edited(earlier: Earlier, asked: Asked) -> TripRequest:
    """Raises InvalidRequest, with the reason, for an edit that cannot be made."""
    try:
        return _Change(earlier, asked).request()
    except CannotEdit as refusal:
        raise InvalidRequest(refusal.message, field="edits") from None


class _Change:
    def __init__(self, earlier: Earlier, asked: Asked) -> None:
        self._earlier, self._asked = earlier, _with_drives_as_fields(asked, earlier)
        self._first = earlier.request.model_copy(update={"start_date": earlier.plan.itinerary[0].date})
        self._start_again()
        self._request = self._asking.request()
        self._wishes = self._wishes_now()

    def _start_again(self) -> None:
        self._asking, self._said = Asking(self._first, self._earlier.wishes), list(self._asked.said)
        for edit in self._asked.edits:
            if isinstance(edit, Set):
                self._asking.set(edit.field, edit.value)
        self._asking.note(self._asked.wishes)

    def request(self) -> TripRequest:
        earlier, route = self._earlier, None
        if self._request.destination == self._first.destination:
            route = self._route()
            self._asking.fields["days"] = len(route.days)
        elif not all(isinstance(edit, Set | TakeCar) for edit in self._asked.edits):
            raise CannotEdit("Change the destination by itself, and then edit the new route.")
        elif far := self._asking.forget_far_places():
            self._said.append(f"No longer asked for, as the trip is now elsewhere: {listed(far)}.")
        model = next((edit.model for edit in reversed(self._asked.edits) if isinstance(edit, TakeCar)), "")
        try:
            car = car_after(earlier, self._asking, self._asked.car._replace(model=model), self._said)
        except CannotEdit as refusal:
            self._pass_over(refusal)
            car = car_after(earlier, self._asking, self._asked.car, self._said)
        request = self._asking.request()
        keep = Keep(
            route=route,
            shape=request.shape,
            stops=_visited(route.days) if route else (),
            nights=tuple(day.overnight for day in route.days) if route else (),
            above=self._floor(request),
            car=car.model,
            car_why=car.why,
            rejected=car.rejected,
            was=glance_at(earlier.plan),
            said=tuple(dict.fromkeys(self._said)),
            offers=self._asked.offers,
            previous=earlier.run_id,
        )
        return request.model_copy(update={"keep": keep})

    def _floor(self, request: TripRequest) -> int:
        """What a party that has grown is not priced below. It holds until the trip is cut in some way."""
        first = self._first
        if request.budget != first.budget or request.travelers < first.travelers:
            return 0
        if request.travelers > first.travelers:
            return self._earlier.plan.costs.total
        return first.keep.above if first.keep and request.days >= first.days else 0

    def _pass_over(self, refusal: CannotEdit) -> None:
        if not self._asked.lenient:
            raise refusal
        self._said.append(refusal.message)

    def _wishes_now(self) -> Wishes:
        """Without a chat model. What only such a model could read of the earlier text still counts."""
        if self._request.destination != self._first.destination:
            return self._earlier.wishes
        wishes = self._asking.read(self._request)
        kinds = {wish.kind for wish in wishes.items}
        unread = (w for w in self._earlier.wishes.standing if w.kind not in kinds and not w.from_field)
        also = [wish for wish in unread if wish.said in self._request.preferences]
        return wishes.model_copy(update={"items": (*also, *wishes.items)})

    @property
    def _fresh(self) -> list[Wish]:
        """The wishes that this change brings."""
        old, typed = self._earlier.wishes.standing, f"{self._first.destination} {self._first.preferences}"
        notes = [wish.model_copy(update={"said": ""}) for wish in self._asked.wishes]
        noted = {(wish.kind, wish.name, wish.detail) for wish in notes}
        return notes + [
            wish
            for wish in self._wishes.standing
            if (wish not in old if wish.from_field else wish.said not in typed)
            and (wish.kind, wish.name, wish.detail) not in noted
        ]

    def _route(self) -> Route:
        earlier, fresh = self._earlier, self._fresh
        brief, days = brief_for(self._request, self._wishes), earlier.days
        if any(isinstance(edit, TakeOtherRoute) for edit in self._asked.edits):
            days = self._other_days()
        much_longer = brief.days - len(days) > max(_SOME_DAYS, len(days) // 2)
        try:
            if wish := next(
                (w for w in fresh if implied.reshapes(w, Names(earlier.near, brief, days))), None
            ):
                raise _Reshape(f"No single edit gives “{in_words(wish)}”.")
            if much_longer:
                raise _Reshape("The trip is so much longer.")
            return self._mended(brief, days, fresh)
        except _Reshape as reason:
            self._start_again()
            # Holding on to the beds of a much shorter trip would heap the new nights on one of them.
            nights = () if much_longer else tuple(day.overnight for day in days)
            kept = {"keep": _visited(days), "keep_nights": nights}
            again = world.plan_route(earlier.near, brief.model_copy(update=kept), router_url=_router())
            self._said.append(f"{reason} So the route was planned again, keeping as much of it as would fit.")
            explicit = any(isinstance(edit, RouteEdit) for edit in self._asked.edits)
            return self._mended(brief, again.days, ()) if explicit else again

    def _other_days(self) -> tuple[RouteDay, ...]:
        if (other := self._earlier.plan.other_route) is None:
            raise CannotEdit("This plan has no other route on offer.")
        return tuple(
            RouteDay(day=number, stops=stops, legs=(), overnight=stops[-1].name, km=0, minutes=0)
            for number, stops in enumerate(other.days, 1)
        )

    def _mended(self, brief: RouteBrief, days: Sequence[RouteDay], fresh: Sequence[Wish]) -> Route:
        near, plan = self._earlier.near, self._earlier.plan
        names = Names(near, brief, days)
        explicit = [edit for edit in self._asked.edits if isinstance(edit, RouteEdit)]
        following = [edit for wish in fresh for edit in implied.edits_for(wish, names)]
        ends: dict[str, str] = {wish.kind: wish.name for wish in fresh if wish.kind in ("start", "finish")}
        if any(wish.kind == "round_trip" for wish in fresh):
            ends["finish"] = ends.get("start") or names.stops[0].name
        wanted = [pair for edit in (*explicit, *following) for pair in names.new_in(edit)]
        for name, bed in (*wanted, *((name, False) for name in ends.values())):
            with suppress(CannotEdit):  # it is raised again when its edit's turn comes
                names.place(name, bed=bed)
        options = {wish: implied.candidates_for(wish, names, self._wishes) for wish in fresh}
        named = [*names.found.values(), *(place for places in options.values() for place in places)]
        wished = Wished(near, _open_to(brief, [name for name, _ in names.found], names))
        ground = Ground(wished, days, named, implied.tightened(fresh))
        resized = self._request.days != self._first.days
        route = Rerouting(names, ground, self._wishes, self._asking, may_grow=not resized)

        for edit in explicit:
            try:
                route.apply(edit)
            except CannotEdit as refusal:
                self._pass_over(refusal)
        self._conform(route, fresh, ends, resized=resized)
        for edit in following:
            self._follow(route, edit)
        for wish, places in options.items():
            if wish.wanted and (wish.kind == "interest" or wish.optional):
                implied.take_in(wish, places, route)

        draft = ground.draft(route.editor.schedule)
        if url := _router():
            draft = routed(draft, url, lambda: _on_real_roads(route))
        self._said += route.editor.said
        unchanged = route.editor.schedule == ground.schedule and days == self._earlier.days and not fresh
        unchanged &= self._request.first_day.month == self._first.first_day.month
        kept = {
            "terrain": plan.summary.terrain,
            "drives": tuple(drive.name for drive in wished.drives.values()),
        }
        return write_route(near, wished, draft, ()).model_copy(
            update=kept | {"other": plan.other_route if unchanged else None}
        )

    def _conform(
        self, route: Rerouting, fresh: Sequence[Wish], ends: dict[str, str], *, resized: bool
    ) -> None:
        """The changed fields: the ends, the season, the limits and the length."""
        editor, new_season = route.editor, self._request.first_day.month != self._first.first_day.month
        nodes = {end: route.node(name) for end, name in ends.items()}
        try:
            implied.clear_out(fresh, route, new_season=new_season)
            if nodes:
                editor.move_end(nodes.get("start"), nodes.get("finish"))
            if resized:
                editor.resize(self._request.days)
            if new_season or implied.tightened(fresh):
                editor.fit_limits()
        except CannotEdit as refusal:
            raise _Reshape(refusal.message) from None

    def _follow(self, route: Rerouting, edit: RouteEdit) -> None:
        """The request now holds the wish, so the plan will say if it is not kept."""
        try:
            route.apply(edit)
        except CannotEdit as refusal:
            self._said.append(refusal.message)


def _with_drives_as_fields(asked: Asked, earlier: Earlier) -> Asked:
    """A named drive is not one stop, so adding it is a wish that the route is planned around."""
    spots = {
        edit: world.find_place(edit.place, earlier.near) for edit in asked.edits if isinstance(edit, Add)
    }
    if not (drives := [edit for edit, spot in spots.items() if spot and spot.kind == "drive"]):
        return asked
    wished = Set(field="mustSee", value=[*earlier.request.must_see, *(edit.place for edit in drives)])
    return asked._replace(edits=[wished, *(edit for edit in asked.edits if edit not in drives)])


def _open_to(brief: RouteBrief, named: Sequence[str], names: Names) -> RouteBrief:
    """What an edit names is allowed, though it was refused before or lies in an unsafe area."""
    keys = {spot.key for name in named if (spot := world.find_place(name, names.near))}

    def others(refused: Sequence[str]) -> tuple[str, ...]:
        return tuple(
            n for n in refused if not ((spot := world.find_place(n, names.near)) and spot.key in keys)
        )

    refusals = {"skip": others(brief.skip), "no_night_at": others(brief.no_night_at)}
    return brief.model_copy(
        update=refusals | {"maybe_see": (*named, *brief.maybe_see), "keep_nights": (), "one_base": False}
    )


def _on_real_roads(route: Rerouting) -> Draft | None:
    route.ground.forget_travel()
    try:
        route.editor.fit_limits()
    except CannotEdit:
        return None
    return route.ground.draft(route.editor.schedule)


def _visited(days: Sequence[RouteDay]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(stop.name for day in days for stop in day.stops if stop.visit))[:120]


def _router() -> str | None:
    return load_settings().router_url
