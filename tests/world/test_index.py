import json
import subprocess
import sys

import pytest

from tripdemo.world.atlas import index
from tripdemo.world.atlas.gazetteer import Gazetteer, gazetteer


@pytest.fixture
def small(tmp_path, monkeypatch):
    """A gazetteer just big enough to be read in several pieces, and two folders to cache it in."""
    town = {"latitude": 43.3, "longitude": 11.3, "countrycode": "IT", "population": 900}
    towns = {
        n: {"geonameid": n, "name": f"Borgo {n}", **town, "alternatenames": ["Сиена"] * 12}
        for n in range(5000)
    }
    for name, text in {
        "cities500.json": json.dumps(towns),
        "cities/cities.tsv": "",
        "subdivisions/subdivisions.tsv": "",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(index, "package_data", lambda _, name: tmp_path / name)
    monkeypatch.setattr(index, "_folders", lambda: [tmp_path / "cache", tmp_path / "temp"])
    return tmp_path


def test_every_town_is_indexed_and_the_second_load_builds_nothing(small, monkeypatch):
    index.load_index()
    monkeypatch.delattr(index, "_build")
    towns = Gazetteer(index.load_index())
    assert len(towns.named("сиена")) == 5000
    assert [towns.name[town] for town in towns.named("borgo4999")] == ["Borgo 4999"]


def test_a_damaged_cache_is_built_again(small):
    index.load_index()
    (cached,) = (small / "cache").iterdir()
    whole = cached.read_bytes()
    cached.write_bytes(whole[: len(whole) // 2])
    assert len(index.load_index()["lat"]) == 5000
    assert cached.stat().st_size == len(whole)


def test_an_unwritable_cache_falls_back_on_the_temporary_folder(small):
    (small / "cache").write_text("a file in the way")
    assert len(index.load_index()["lat"]) == 5000
    assert [path.suffix for path in (small / "temp").iterdir()] == [".npz"]


def test_the_real_gazetteer_knows_provinces_and_ranks_siena_above_prato():
    towns = gazetteer()
    siena, prato = towns.named("siena")[0], towns.named("prato")[0]
    assert towns.division(towns.province[siena]).code == "IT-52"
    assert towns.renown[siena] > towns.renown[prato]
    assert towns.population[siena] < towns.population[prato]


def test_the_commands_help_loads_nothing_heavy():
    heavy = {"scipy", "shapely", "gradio", "openai", "networkx", "sqlalchemy"}
    code = f"import sys, tripdemo.cli; sys.exit(bool({heavy} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
