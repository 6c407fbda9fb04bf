"""The exports of Langfuse and LangSmith, which are not OpenTelemetry, restated in its attribute names."""

from typing import Any

from tripdemo.importing.values import first, label, mapping, mappings, number, parsed

_LANGFUSE_TYPES = "span generation event agent tool chain retriever evaluator embedding guardrail".split()  # noqa: SIM905


def is_record(source: dict[str, Any]) -> bool:
    return _is_langsmith(source) or _is_langfuse(source)


def restated(source: dict[str, Any]) -> dict[str, Any]:
    """One of their records as a span. Anything else comes back as it is."""
    if _is_langsmith(source):
        return _langsmith(source)
    return _langfuse(source) if _is_langfuse(source) else source


def _is_langsmith(source: dict[str, Any]) -> bool:
    return "run_type" in source and "name" in source


def _is_langfuse(source: dict[str, Any]) -> bool:
    return (
        "id" in source
        and label(source.get("type")).lower() in _LANGFUSE_TYPES
        and first(source, "startTime", "start_time") is not None
        and "attributes" not in source
    )


def _at(source: Any, *path: str) -> Any:
    for key in path:
        source = mapping(source).get(key)
    return source


def _counted(source: dict[str, Any], *keys: str) -> dict[str, Any]:
    """Both write zero for a figure that they do not know."""
    given = {key: source[key] for key in keys if number(source.get(key)) is not None}
    return given if any(map(number, given.values())) else {}


def _langsmith(run: dict[str, Any]) -> dict[str, Any]:
    metadata, outputs = mapping(_at(run, "extra", "metadata")), run.get("outputs")
    values = {
        "langsmith.span.kind": run["run_type"],
        "input.value": run.get("inputs"),
        "output.value": outputs,
        "metadata": metadata or None,
        **_counted(run, "prompt_tokens", "completion_tokens", "total_tokens"),
        **_counted(run, "total_cost", "prompt_cost", "completion_cost"),
        **{f"prompt_token_details.{k}": v for k, v in mapping(run.get("prompt_token_details")).items()},
    }
    if run["run_type"] in ("llm", "embedding"):
        parameters = mapping(_at(run, "extra", "invocation_params"))
        values["gen_ai.request.model"] = first(metadata | parameters, "ls_model_name", "model", "model_name")
        values["gen_ai.provider.name"] = metadata.get("ls_provider")
        if "prompt_tokens" not in values:
            values["usage"] = (
                first(mapping(outputs) | metadata, "usage_metadata", "usage")
                or _at(outputs, "llm_output", "token_usage")
                or _at(outputs, "llm_output", "usage")
            )
    for name, feedback in mapping(run.get("feedback_stats")).items():
        values[f"eval.{name}.score"] = _at(feedback, "avg")
    # A dotted order begins with the root's start time and its id.
    root = label(run.get("dotted_order"), 100).partition(".")[0].partition("Z")[2]
    return {
        "id": run.get("id"),
        "trace_id": run.get("trace_id") or root,
        "parent_id": run.get("parent_run_id"),
        **{key: run.get(key) for key in ("name", "start_time", "end_time", "error", "status")},
        "attributes": values,
    }


def _langfuse(observation: dict[str, Any]) -> dict[str, Any]:
    kind, start = label(observation["type"]).lower(), first(observation, "startTime", "start_time")
    details = mapping(parsed(first(observation, "usageDetails", "usage_details")))
    usage = mapping(observation.get("usage"))
    values = {
        "langfuse.observation.type": kind,
        "langfuse.observation.level": observation.get("level"),
        "gen_ai.request.model": first(observation, "model", "providedModelName", "provided_model_name"),
        "input.value": observation.get("input"),
        "output.value": observation.get("output"),
        "metadata": observation.get("metadata") or None,
        "usage": _summed(details)
        or (_counted(usage, *usage) if usage.get("unit") in (None, "TOKENS") else None)
        or _counted(observation, "promptTokens", "completionTokens")
        or {"input": observation.get("inputUsage") or None, "output": observation.get("outputUsage") or None},
    }
    if not any(values["usage"].values()):
        del values["usage"]
    costs = mapping(parsed(first(observation, "costDetails", "cost_details")))
    parts = sum(float(number(part) or 0) for part in costs.values())
    total = costs.get("total") or parts or first(observation, "calculatedTotalCost", "totalCost")
    values["total_cost"] = total if number(total) else None
    for place, score in enumerate(mappings(observation.get("scores"))):
        given = {"name": "name", "score": "value", "label": "stringValue", "explanation": "comment"}
        values |= {f"evaluations.{place}.evaluation.{ours}": score.get(key) for ours, key in given.items()}
    return {
        "id": observation["id"],
        "trace_id": first(observation, "traceId", "trace_id"),
        "parent_id": first(observation, "parentObservationId", "parent_observation_id"),
        "name": observation.get("name") or kind,
        "start_time": start,
        "end_time": first(observation, "endTime", "end_time") or (start if kind == "event" else None),
        "status_message": first(observation, "statusMessage", "status_message"),
        "attributes": values,
    }


def _summed(details: dict[str, Any]) -> dict[str, Any]:
    """Langfuse's kinds of token never overlap: `input` leaves out `input_cached_tokens`, and so on."""
    counts = _counted(details, *details)
    sums = {
        side: sum(int(number(count) or 0) for key, count in counts.items() if side in key)
        for side in ("input", "output")
        if side in counts
    }
    whole = number(counts.get("total"))
    return counts | sums if whole in (None, sum(sums.values())) else counts


def with_scores(trace: dict[str, Any]) -> list[dict[str, Any]]:
    """The observations of a Langfuse trace, each with its scores. The trace's own go to its first root."""
    observations = mappings(trace.get("observations"))
    by_id: dict[str, list[dict[str, Any]]] = {}
    for score in mappings(trace.get("scores") or _at(trace, "trace", "scores")):
        by_id.setdefault(label(score.get("observationId")), []).append(score)
    scored = []
    for each in observations:
        scores = by_id.pop(label(each.get("id")), [])
        scores += [] if each.get("parentObservationId") else by_id.pop("", [])
        scored.append({"traceId": trace.get("id")} | each | ({"scores": scores} if scores else {}))
    return scored
