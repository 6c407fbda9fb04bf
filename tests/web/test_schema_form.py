from datetime import date
from enum import Enum
from typing import Literal

import gradio as gr
import pytest
from pydantic import BaseModel, Field

from tripdemo.errors import InvalidRequest
from tripdemo.flow import Agent, Workflow
from tripdemo.runs.own import entry_of
from tripdemo.views.forms import fields_of, read_form
from tripdemo.web.widgets.schema_form import SchemaForm


class Size(Enum):
    SMALL, LARGE = "small", "large"


class Part(BaseModel):
    name: str = "bolt"
    parts: list["Part"] = []


class Order(BaseModel):
    customer_name: str = Field(title="Who")
    count: int = 2
    rush: bool = False
    size: Size = Size.LARGE
    post: Literal[1, 2] | None = None
    due: date | None = None
    lengths: list[float] = []
    prices: dict[str, int] = {}
    part: Part = Part(name="nut")


def form_of(model):
    with gr.Blocks():
        return SchemaForm(model.model_json_schema())


def test_an_untouched_form_gives_the_defaults_and_a_filled_one_what_it_was_filled_with():
    form = form_of(Order)
    assert [box.label for box in form.boxes][:3] == ["Who", "Count", "Rush"]
    assert Order.model_validate(form.read(box.value for box in form.boxes)) == Order(customer_name="")
    order = Order(
        customer_name="Ann",
        count=0,
        rush=True,
        size=Size.SMALL,
        post=2,
        due=date(2027, 5, 14),
        lengths=[1.5, 2],
        prices={"é": 3},
        part=Part(parts=[Part(name="washer")]),
    )
    filled = form.fill(order.model_dump(mode="json"))
    assert Order.model_validate(form.read(filled[box] for box in form.boxes)) == order


def test_bad_json_is_named_at_its_field():
    form = form_of(Order)
    with pytest.raises(InvalidRequest, match="Prices: This is not valid JSON"):
        form.read("{oops" if box.label == "Prices" else box.value for box in form.boxes)


def test_inputs_may_have_any_name_and_need_no_annotation():
    def step(copy: str, schema, _hidden: int = 3):
        return copy

    entry = entry_of(Workflow(Agent("step", step), inputs=["copy", "schema", "_hidden"]))
    request = entry.request.model_validate(form_of(entry.request).read(["12", "[1]", None]))
    assert entry.inputs_of(request) == {"copy": "12", "schema": [1], "_hidden": 3}


def test_a_field_whose_default_was_cleared_is_empty():
    class Letter(BaseModel):
        greeting: str = "Dear"
        tags: list[str] = ["urgent"]
        copies: int | None = 2
        note: str = ""

    fields = fields_of(Letter.model_json_schema())
    cleared = dict.fromkeys(Letter.model_fields, "")
    assert read_form(fields, cleared) == {"greeting": "", "tags": [], "copies": None}
