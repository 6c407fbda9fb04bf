"""The car of a changed plan: the same one, the one that was named, or the next that answers a complaint."""

import copy
from typing import NamedTuple

from tripdemo.workflows.trip.edits.asking import Asking
from tripdemo.workflows.trip.edits.earlier import Earlier
from tripdemo.workflows.trip.request.keep import Keep, Rejected
from tripdemo.workflows.trip.review.car.needs import CarNeeds, car_needs, car_of, car_wishes
from tripdemo.workflows.trip.review.car.notes import traits_in
from tripdemo.workflows.trip.review.car.picking import objection_to
from tripdemo.workflows.trip.wishes.terms import models_named
from tripdemo.workflows.trip.wishes.vocabulary import Wish
from tripdemo.world.editing.editor import CannotEdit
from tripdemo.world.prices import costs
from tripdemo.world.prices.fleet import find_car

_KEPT = Keep().car_why


class CarChoice(NamedTuple):
    model: str = ""
    complaint: str | None = None
    """Words that ask for another car without naming one."""
    cheaper: bool = False


class Decided(NamedTuple):
    model: str
    """Empty where the agents are to pick again."""
    why: str
    rejected: tuple[Rejected, ...]


def car_after(earlier: Earlier, asking: Asking, choice: CarChoice, said: list[str]) -> Decided:
    """Notes in `asking` what the choice takes back, and adds to `said` what could not be done."""
    plan, rejected = earlier.plan, earlier.plan.rejected_cars
    # What a note said of a kind of car becomes a wish like any other, which a later edit can take back.
    new_notes = rejected[len((earlier.request.keep or Keep()).rejected) :]
    traits = [wish for each in new_notes for wish in traits_in(each.note, earlier.request, earlier.wishes)]
    asking.note(traits, first=True)

    if choice.model:
        return _named(choice.model, asking, rejected)
    if choice.complaint is not None:
        rejected = (*rejected, Rejected(model=plan.vehicle.model, note=choice.complaint[:500]))
        if not plan.vehicle.hired or all(
            car.model == plan.vehicle.model for car in _needs(asking, rejected).cars
        ):
            said.append("No other car is on offer for this trip.")
            return Decided(plan.vehicle.model, _KEPT, rejected[:-1])
        return Decided("", "", rejected)
    if _outgrown(earlier, _needs(asking, rejected)):
        said.append(f"The {plan.vehicle.model} has no room for all of the luggage now.")
        return Decided("", "", (*rejected, Rejected(model=plan.vehicle.model, note="too small")))
    plainest = (plan.budget.meals, plan.budget.activities) == tuple(
        costs.standards(item)[0].name for item in ("meals", "activities")
    )
    if choice.cheaper and plan.vehicle.hired and (plainest or plan.budget.stepped_down):
        needs = _needs(asking, rejected)
        roomy = [
            car for car in needs.cars if needs.boot(car) >= needs.luggage or car.model == plan.vehicle.model
        ]
        cheapest = min(roomy or needs.cars, key=lambda car: (car.day_rate, car.model != plan.vehicle.model))
        if cheapest.model != plan.vehicle.model:
            return Decided(
                cheapest.model, "The cheapest car that takes your luggage and keeps your wishes.", rejected
            )
    return Decided(plan.vehicle.model, _KEPT, rejected)


def _outgrown(earlier: Earlier, needs: CarNeeds) -> bool:
    """Whether more people or new cargo overfill a boot, where another car's would do better."""
    car, before = car_of(earlier.plan.vehicle), earlier.request
    more = needs.request.travelers > before.travelers or set(needs.wishes.cargo) - set(earlier.wishes.cargo)
    return (
        bool(more)
        and car in needs.cars
        and needs.boot(car) < min(needs.luggage, max(map(needs.boot, needs.cars)))
    )


def _needs(asking: Asking, rejected: tuple[Rejected, ...]) -> CarNeeds:
    request = asking.request()
    return car_needs(request.model_copy(update={"keep": Keep(rejected=rejected)}), asking.read(request))


def _named(model: str, asking: Asking, rejected: tuple[Rejected, ...]) -> Decided:
    """The traveller's own pick takes back whatever they said before that it does not meet."""
    wishes = asking.read(asking.request())
    if wishes.own_car:
        raise CannotEdit("You bring your own vehicle, so none is hired.")
    offered = [car.model for car in _needs(asking, ()).cars]
    called = sorted(models_named(model), key=lambda name: name not in offered)
    car = find_car(model) or (find_car(called[0]) if called else None)
    unmet = [key for wish in car_wishes(wishes) if car and not wish.met_by(car) for key in wish.keys]
    taken_back = [Wish(kind="either_way", name=key, detail="car") for key in unmet]
    trial = copy.deepcopy(asking)
    trial.note(taken_back)
    if (reason := objection_to(car.model if car else model, _needs(trial, ()))) or car is None:
        raise CannotEdit(reason)
    asking.note(taken_back)
    return Decided(car.model, "Your own choice.", rejected)
