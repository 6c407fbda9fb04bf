"""A visitor without a browser: it makes the requests that the page makes for one press of the main button."""

import json
import secrets

import httpx2


class PageClient:
    def __init__(self, config):
        components = {component["id"]: component["props"] for component in config["components"]}
        button = next(id for id, props in components.items() if props.get("value") == "Generate Trip Plan")
        served = [listener for listener in config["dependencies"] if listener["backend_fn"]]
        self._begin = next(
            listener
            for listener in served
            if [button, "click"] in listener["targets"] and len(listener["outputs"]) == 2
        )
        self._fields = [components[id] for id in self._begin["inputs"]]

    async def plan(self, http: httpx2.AsyncClient, form):
        """`form` holds values by label. Returns the run's id and the HTML of its finished first tab."""
        session = secrets.token_hex(6)
        cookie = {"Cookie": f"tripdemo_visitor={session}"}
        typed = [form.get(field.get("label"), field.get("value")) for field in self._fields]
        body = {"data": typed, "fn_index": self._begin["id"], "session_hash": session, "event_data": None}
        begun = await http.post("/gradio_api/run/predict", json=body, headers=cookie)
        run_id = begun.raise_for_status().json()["data"][0]
        assert isinstance(run_id, str), f"the form was refused: {form}"

        shown = {}
        async with http.stream("GET", f"/viewer/runs/{run_id}/stream", headers=cookie) as stream:
            async for line in stream.aiter_lines():
                if line.startswith("data: "):
                    message = json.loads(line.removeprefix("data: "))
                    shown |= message["set"]
                    if changed := message["patch"].get("panel"):
                        shown["panel"] |= changed
        assert shown["state"] == "ok" and shown["run"] == run_id, shown["status"]
        return run_id, shown["panel"]["html"]
