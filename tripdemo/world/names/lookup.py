"""Finds the areas that one name can mean: as written, with a country or state after it, or misspelt."""

import functools
import itertools
import re
from collections.abc import Iterable, Iterator

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from tripdemo.world.atlas.areas import COMPASS, Area, area_for, catalogue, stops_of, town_weight
from tripdemo.world.atlas.gazetteer import countries, gazetteer
from tripdemo.world.atlas.spelling import fold, words
from tripdemo.world.files import DATA, once, read_rows
from tripdemo.world.names.airports import towns_served, without_airport

_COMPASS = re.compile(r"(north|south|central|)(?:ern)? ?(east|west|)(?:ern)?(?: coast| part)?(?: of)? (.+)")
_FOREIGN_COMPASS = re.compile(
    r"(?:(?P<north>norte|nord(?:en)?|noord)|(?P<south>sur|sud(?:en)?|sul|zuid)|(?P<east>este?|ost(?:en)?|oost)"
    r"|(?P<west>oeste|ouest|ovest|west(?:en)?)|(?P<central>centro|mittel))"
    r"(?: de la | d[eiao] | del | du | von | de l| dell| d| ?)(?P<whole>.{4,})"
)
_WIDE = "region|province|state|county|prefecture|department|canton|district|islands?|isle|peninsula|coast"
_GENERIC = re.compile(
    rf"(?:(?:the )?(?P<before>{_WIDE}|co|city|greater)(?: of)? )?(?P<name>.+?)"
    rf"(?: (?P<after>{_WIDE}|mountains|range|valley|desert|national park|np|park|area|countryside|city))?"
)
_ADDED = ("{} national park", "lake {}", "mount {}", "{} mountains", "{} islands", "{} island", "isle of {}",
          "{} peninsula", "{} desert", "{} valley", "{} county",
          "{} lakes", "{} falls", "{} coast")  # fmt: skip
_SCENERY = {
    "coast": "coast|coastal|coastline|beaches|seaside|riviera", "mountains": "mountains|highlands|alps|hills",
    "lakes": "lakes|lake district", "countryside": "countryside|rural|villages", "islands": "islands|isles",
}  # fmt: skip
# Folding drops these, but "Ohio and Indiana" is not the Ohio that is in Indiana.
_JOINTS = {"and", "&", "+", "/"}
_FAMOUS = 66
_STATE_CODES = ("US", "CA", "AU", "BR", "IT", "IN", "CH", "MX")

Scored = dict[str, float]


@once
def not_places() -> frozenset[str]:
    """Fictional lands and everyday words that some village happens to be called."""
    return frozenset(
        fold(name) for (line,) in read_rows(DATA / "not-places.txt") for name in line.split(", ")
    )


@once
def _adjectives() -> dict[str, str]:
    rows = read_rows(DATA / "adjectives.tsv")
    return {word: name.lower() for adjectives, name in rows for word in adjectives.lower().split("|")}


def is_adjective(word: str) -> bool:
    """Such as "French" or "northern"."""
    return word.lower() in _adjectives() or word.lower().removesuffix("ern") in COMPASS


@once
def well_known() -> list[str]:
    """The folded names that a misspelling may be read as."""
    towns = gazetteer()
    large = np.flatnonzero((towns.population >= 60_000) | (towns.spellings >= 22)).tolist()
    names = [towns.name[town] for town in large] + [towns.division(n).name for n in towns.coded.values()]
    return sorted({*map(fold, names), *catalogue().by_name})


def _otherness(own: str, key: str) -> float:
    """How much less likely a town is meant by another name: little for "Praha", more for "Zion"."""
    return 0 if own == key else 9 if not key.isascii() or fuzz.ratio(own, key) > 45 else 17


def _exact(key: str) -> Scored:
    towns, found = gazetteer(), Scored()
    for town in towns.named(key):
        found[f"town:{town}"] = town_weight(town) - _otherness(fold(towns.name[town]), key)
    for area in catalogue().by_name.get(key, ()):
        # An alias in some other language does not outrank a well-known place's own name.
        own = area.region or area.drive or area.landmark or fold(area.name) == key
        alias = 0 if own else 24 if area.kind == "country" else 12
        found[area.key] = max(found.get(area.key, 0), area.weight - alias)
    for number in towns.divisions_named(key)[:40]:
        area = area_for(f"division:{number}")
        found[area.key] = area.weight - (0 if fold(area.name) == key else 5)
        for town in towns.named(key):
            # Where a province is named after its chief town, people mean the town.
            seat = number in (towns.province[town], towns.district[town]) and town_weight(town) > 54
            if seat and area.weight < 90 and fold(towns.name[town]) in (key, fold(area.name)):
                found[f"town:{town}"] = max(found[f"town:{town}"], found[area.key] + 1)
    for region in [
        area for area in catalogue().by_name.get(key, ()) if area.region and fold(area.name) != key
    ]:
        # "Lake Como" leads to the Italian Lakes, but whoever types it wants that lake.
        for part in [area_for(other) for other, weight in found.items() if weight >= 58]:
            exact = part.key not in _exact(fold(region.name)) and (fold(part.name) == key or not part.place)
            if exact and not part.region and part.holds_places(stops_of(region)).any():
                found[part.key] += 45
        for stop in stops_of(region):
            if stop.sight and fold(stop.name).removeprefix(key) in ("nationalpark", "lakes"):
                found[f"sight:{stop.identity}"] = 110
    # A landmark is one stop, so the lake or valley itself makes the better destination.
    named = catalogue().by_name.get(key, ())
    for mark, land in itertools.product(named, named):
        if mark.landmark and land.kind == "land" and land.holds_places([mark.landmark.place])[0]:
            found[land.key] = max(found[land.key], found[mark.key] + 1)
    return found


def _loosely(name: str) -> Scored:
    """The name with a word such as "province" or "Lake" added or taken away."""
    text = " ".join(words(name))
    found = {
        key: w - 6 for form in _ADDED for key, w in _exact(fold(form.format(text))).items() if key[0] != "t"
    }
    match = _GENERIC.fullmatch(text)
    if match and (word := match["after"] or match["before"]) and fold(match["name"]) not in not_places():
        wide = re.fullmatch(_WIDE, word) is not None
        for key, weight in _exact(fold(match["name"])).items():
            town = key.startswith("town")
            if weight >= _FAMOUS or (wide and not town):
                shift = 15 if town and word == "city" else -25 if town and wide else 0
                shift += 20 * (word in ("state", "province") and key.startswith("division"))
                found[key] = weight - 6 + shift
    return found


def _misspelt(key: str, choices: list[str], least: float) -> Scored:
    if len(key) < 4 or not key[0].isalpha():
        return {}
    limit, found = 1 if len(key) < 9 else 2, Scored()
    for choice, edits, _ in process.extract(key, choices, scorer=OSA.distance, score_cutoff=limit, limit=20):
        # The shorter the name, the more famous a place has to be for a slip to be the likely story.
        needed = least and least + 5 * max(0, 7 - len(key)) + 8 * (edits - 1) + 14 * (choice[0] != key[0])
        found |= {k: w - 15 * edits for k, w in _exact(choice).items() if edits and w >= needed}
    return found


def _parts(name: str, typos: bool) -> Scored:
    """One side of an area, or one kind of its scenery: "north of Portugal", "Polish mountains"."""
    if _JOINTS.intersection(name.lower().removeprefix("the ").split()[1:2]):
        return {}
    first, _, rest = (text := " ".join(words(name)).removeprefix("the ")).partition(" ")
    if rest and first in _adjectives():
        text = f"{rest} of {_adjectives()[first]}"
    asked = []
    if (match := _COMPASS.fullmatch(text)) and (side := "-".join(filter(None, match.group(1, 2)))) in COMPASS:
        asked.append((match[3], side))
    elif match := _FOREIGN_COMPASS.fullmatch(text):
        asked.append((match["whole"], next(name for name, said in match.groupdict().items() if said)))
    for kind, said in _SCENERY.items():
        match = re.fullmatch(rf"(?:{said}) (?:of |in )?(.+)|(.+) (?:{said})", text)
        if match and not asked and (match[1] or kind != "islands"):  # "Orkney islands" are all of Orkney
            asked.append((match[1] or match[2], kind))
    found = Scored()
    for whole, part in asked:
        for key, weight in _plain(whole, typos).items():
            area = area_for(key)
            fits = area.kind != "place" and (part in COMPASS or area.kind != "land")
            if fits and weight >= _FAMOUS and len(area.towns) > 5 and area_for(f"{key}|{part}").shape:
                found[f"{key}|{part}"] = weight - 10
    return found


def _plain(name: str, typos: bool) -> Scored:
    key = fold(name)
    if not key or key.isdigit() or key in not_places():
        return {}
    found = _exact(key)
    if max(found.values(), default=0) < 76:
        parts = _parts(name, typos) if max(found.values(), default=0) < _FAMOUS else {}
        found = (parts or _loosely(name)) | found
    if max(found.values(), default=0) < 50 and (found or typos):
        # "Tuscanny" is a slip, even if a hamlet somewhere was once spelt so.
        slips = _misspelt(key, well_known(), _FAMOUS)
        own = any(fold(area_for(k).name) == key for k in found)
        found = {k: w for k, w in slips.items() if not own or w >= 80} | found
    return found


def _containers(name: str, typos: bool) -> list[Area]:
    """What can follow the comma: an area, or the code of a country or state."""
    code, coded = "".join(words(name)).upper(), gazetteer().coded
    keys = [f"country:{iso}" for iso, country in countries().items() if code in (iso, country.iso3)]
    keys += [f"division:{coded[f'{iso}-{code}']}" for iso in _STATE_CODES if f"{iso}-{code}" in coded]
    keys += [key for key, weight in _plain(name, typos).items() if weight >= 74 or not key.startswith("town")]
    return [area_for(key) for key in keys]


def _within(name: str, containers: list[list[Area]], typos: bool) -> Scored:
    if not all(containers) or not (key := fold(name)):
        return {}
    # Within one state, Granby is the town before it is Lake Granby.
    found = _plain(name, typos) | {
        k: w + 15 * (fold(area_for(k).name) == key) for k, w in _exact(key).items()
    }
    if typos:
        towns = [town for area in containers[0][:2] for town in area.towns[:25_000].tolist()]
        found = _misspelt(key, list({fold(gazetteer().name[town]) for town in towns}), 0) | found
    kept = {}
    for found_key, weight in found.items():
        area = area_for(found_key)
        if area.kind == "land" and len(containers) == 1:
            shared = set(gazetteer().country[area.towns])
            codes = [
                c.codes[0] for c in containers[0] if c.key.startswith("country") and c.codes[0] in shared
            ]
            if codes and len(shared) > 1:
                area = area_for(f"{found_key}|{codes[0]}")
        samples = area.anchor and [area.anchor]
        if samples and all(
            any(
                c.holds_places(samples)[0] and c.key != area.key and (area.place or not c.place) for c in each
            )
            for each in containers
        ):
            kept[area.key] = weight
    return kept


def _is_state(name: str) -> bool:
    return any(key.startswith("division") and weight >= 90 for key, weight in _exact(fold(name)).items())


def _is_well_known(name: str) -> bool:
    return max(_exact(fold(name)).values(), default=0) >= _FAMOUS and not _is_state(name)


def _qualified(text: str) -> Iterator[tuple[str, list[str]]]:
    parts = [part for part in re.split(r"[,()]| in | - ", text) if part.strip()]
    if 1 < len(parts) <= 4:
        yield parts[0], parts[1:]
        # "Italy, Rome" is an address backwards, but "Oregon, Washington" is two states.
        if not (_is_state(parts[0]) and _is_state(parts[-1])):
            yield parts[-1], parts[:-1]
    if parts and len(pieces := parts[0].split()) <= 7:
        for cut in range(max(1, len(pieces) - 3), len(pieces)):
            if not _JOINTS & {pieces[cut - 1].lower(), pieces[cut].lower()}:
                yield " ".join(pieces[:cut]), [" ".join(pieces[cut:]), *parts[1:3]]
        for cut in range(1, min(3, len(pieces)) if len(parts) == 1 else 0):  # "Michigan's Upper Peninsula"
            first, name = re.sub("['’]s$", "", " ".join(pieces[:cut])), " ".join(pieces[cut:])
            if not _JOINTS & {pieces[cut - 1].lower(), pieces[cut].lower()} and _is_well_known(name):
                yield name, [first]


def _ranked(found: Scored) -> list[Area]:
    areas = (area_for(key) for key in sorted(found, key=lambda key: -found[key])[:40])
    return [area for area in areas if area.anchor]


def _airport(text: str) -> list[Area]:
    if fold(text) in not_places():
        return []
    named = [area for area in readings(bare) if area.place] if (bare := without_airport(text)) else []
    served = _ranked({f"town:{town}": town_weight(town) for town in towns_served(text)})
    return named + served if named and named[0].weight >= _FAMOUS else served + named


@functools.lru_cache(maxsize=256)
def readings(text: str, *, typos: bool = False) -> list[Area]:
    """The areas that one name can mean, likeliest first."""
    found = _ranked(_plain(text, typos))
    if not found or found[0].weight < (90 if text.isupper() else _FAMOUS):
        found = list(dict.fromkeys(found + _airport(text)))
    if found:
        return found
    for name, rest in _qualified(text):
        containers = [_containers(part, typos) for part in rest]
        guessed = not re.search(r"[,(]", text)
        if guessed:  # without a comma, only a country or a state is taken for a qualifier
            containers = [
                [area for area in each if area.weight >= 74 and area.kind != "place"] for each in containers
            ]
        if found := _ranked(_within(name, containers, typos and not (guessed and len(name) < 6))):
            return found
    return []


def slips_of(text: str) -> list[Area]:
    """The well-known places whose names are a slip of the pen away, however short the text is."""
    found = _ranked(_misspelt(fold(text), well_known(), 0)) if fold(text) not in not_places() else []
    return [area for area in found if area.weight >= _FAMOUS]


def near_matches(text: str) -> Iterable[Area]:
    """Places that the text very likely means: its first part, a near spelling, or a country that it names."""
    key = fold(text.partition(",")[0])
    if not key or key in not_places():
        return []
    found = {k: w + 200 for k, w in _exact(key).items() if fold(area_for(k).name) == key or w >= _FAMOUS}
    if len(key) > 4:
        most = min(3, len(key) // 3)
        for choice, edits, _ in process.extract(key, well_known(), scorer=OSA.distance, score_cutoff=most):
            # A long way from the name, only somewhere that everyone has heard of is a likely story.
            least = 70 + 18 * max(0.0, 8 * edits / len(key) - 1.3)
            for k, weight in _exact(choice).items():
                if choice[0] == key[0] and weight >= least and fold(area_for(k).name) == choice:
                    found.setdefault(k, weight + 200 - 30 * edits)
    for word in words(text)[:6]:
        name = fold(_adjectives().get(word, word))
        for k, weight in _exact(name).items() if len(name) > 4 and name not in not_places() else ():
            if k.startswith("country") or (weight >= 90 and fold(area_for(k).name) == name):
                found.setdefault(k, weight)
    best = max(found.values(), default=0)
    return _ranked({k: weight for k, weight in found.items() if weight > best - 20})[:3]
