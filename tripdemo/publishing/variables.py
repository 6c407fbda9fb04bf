"""Which of this machine's settings go to a Space. A secret goes only if it is named or confirmed."""

import ipaddress
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tripdemo.errors import InvalidRequest
from tripdemo.settings import DeskSettings, Settings, load_settings, read_environment

_PREFIX = "TRIPDEMO_"
_FAMILIES = (_PREFIX, "OPENAI_", "OTEL_", "OLLAMA_API_KEY")
_SETTINGS = {
    str(setting.validation_alias or f"{prefix}{name}").upper(): "Secret" in str(setting.annotation)
    for prefix, settings in ((_PREFIX, Settings), (f"{_PREFIX}GATE_", DeskSettings))
    for name, setting in settings.model_fields.items()
}  # each with whether it is a key
_OF_THIS_MACHINE = {
    *(_PREFIX + name for name in ("HOME", "MODEL_CACHE", "LOCAL_THREADS", "WORKERS", "ALLOWED_HOSTS")),
    *("SPACE_HOST", "SPACES_ZERO_GPU"),
}
# At 0 these turn off what protects a Space from its visitors.
_LIMITS = {
    _PREFIX + name
    for name in (
        *("RUNS_PER_MINUTE", "RUNS_AT_ONCE", "DAILY_TOKENS", "VISITOR_TOKENS"),
        *("STORAGE_MB", "VISITOR_STORAGE_MB", "RETENTION_DAYS"),
    )
}
_OPENAI = ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS")
# A key or a model that is meant for one server must not go along without that server's address.
_BELONG_TO = {
    "OPENAI_BASE_URL": (*_OPENAI, "TRIPDEMO_BASE_MODEL", "TRIPDEMO_ENHANCED_MODEL"),
    "TRIPDEMO_ENHANCED_URL": ("TRIPDEMO_ENHANCED_KEY", "TRIPDEMO_ENHANCED_MODEL"),
    "TRIPDEMO_DECISION_URL": ("TRIPDEMO_DECISION_KEY", "TRIPDEMO_DECISION_MODEL", "OLLAMA_API_KEY"),
    "OTEL_EXPORTER_OTLP_ENDPOINT": ("OTEL_EXPORTER_OTLP_HEADERS",),
    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": ("OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS"),
}
_OPEN_PORTS = (80, 443, 8080)  # a Space can connect out to no others
_USUAL_PORTS = {"http": 80, "https": 443, "postgres": 5432, "postgresql": 5432}


@dataclass(frozen=True)
class Variables:
    public: dict[str, str] = field(default_factory=dict)
    secret: dict[str, str] = field(default_factory=dict, repr=False)
    left_out: dict[str, str] = field(default_factory=dict)  # each with the reason
    withdrawn: frozenset[str] = frozenset()  # to be taken off the Space, if it has them


def from_environment(
    secrets: Collection[str],
    without: Collection[str],
    *,
    variables: Collection[str] = (),
    held: Collection[str] = (),
    confirm: Callable[[str], bool] = lambda name: False,
) -> Variables:
    """The app's settings that are set here, and any others that `secrets` and `variables` name.

    `held` is what the Space has already. `confirm` is asked about each secret that was not named.
    """
    load_settings()  # a setting that is wrong here would stop the Space
    read_environment(DeskSettings)
    given = _given()
    as_secrets = {_set_here("--secret", name, given) for name in secrets}
    named = as_secrets | {_set_here("--variable", name, given) for name in variables}
    kept_back = {to_keep_back(name, {*given, *held}) for name in without}
    for name in sorted(named):
        if why := _conflict(name, given, kept_back, as_secrets):
            raise InvalidRequest(f"{name} cannot be sent: {why}.")
    named |= {address for name in named if _is_secret(name) for address in _addresses(name, given)}

    left_out = dict.fromkeys(sorted(kept_back), "as you asked")
    offered = [
        name for name in given if (name.startswith(_FAMILIES) or name in named) and name not in left_out
    ]
    for name in sorted(offered, key=lambda name: (not _is_address(name), name)):
        if name in named:
            continue
        missing = (f"it goes with {address}" for address in _addresses(name, given) if address in left_out)
        if why := _unfit(name, given[name]) or next(missing, None):
            left_out[name] = why
        elif _is_secret(name) and not confirm(name):
            left_out[name] = f"it is a secret; send it with --secret {name}"
    sent = {name: given[name] for name in offered if name not in left_out}
    secret = {name: value for name, value in sent.items() if name in as_secrets or _is_secret(name)}
    # A key that stayed on the Space without its address would be sent to another server.
    withdrawn = kept_back | {
        name for address in kept_back & set(held) for name in _BELONG_TO.get(address, ())
    }
    _check_pairs(sent.keys(), set(held) - withdrawn)
    public = {name: value for name, value in sent.items() if name not in secret}
    return Variables(public, secret, left_out, frozenset(withdrawn - sent.keys()))


def _check_pairs(sent: Collection[str], held: Collection[str]) -> None:
    """Nobody can read a Space's secrets, so a key and an address that go apart may not match."""
    for address, own in _BELONG_TO.items():
        for key in (name for name in own if name.endswith(("_KEY", "_HEADERS"))):
            for new, old in ((address, key), (key, address)):
                if new in sent and old in held and old not in sent:
                    raise InvalidRequest(
                        f"The Space holds {old}, which would be used with the new {new}. "
                        f"Send it too with --secret {old}, or delete it with --without {old}."
                    )


def keys_here() -> dict[str, str]:
    """The variables of this machine that hold a key, whether or not the app reads them."""
    endings = ("_KEY", "_TOKEN", "_SECRET", "_PASSWORD", "_HEADERS", "DATABASE_URL")
    return {name: value for name, value in _given().items() if name.upper().endswith(endings)}


def _given() -> dict[str, str]:
    """The app reads its own settings in any letter case."""
    pairs = (
        (name.upper() if name.upper() in _SETTINGS else name, value) for name, value in os.environ.items()
    )
    return {name: value for name, value in pairs if value.strip()}


def _meant(name: str, known: Collection[str]) -> str | None:
    """The manual's table leaves the prefix out, so a name may too."""
    return next((each for each in (name, name.upper(), _PREFIX + name.upper()) if each in known), None)


def _set_here(option: str, name: str, given: Collection[str]) -> str:
    if not name.isidentifier():  # it may be NAME=VALUE, so it is not repeated
        raise InvalidRequest(f"{option} takes the name of an environment variable, and no value.")
    if (meant := _meant(name, given)) is None:
        raise InvalidRequest(f"{option} {name}: that variable is not set.")
    return meant


def to_keep_back(name: str, there: Collection[str]) -> str:
    if not name.isidentifier():
        raise InvalidRequest("--without takes the name of one setting, and no value.")
    if (meant := _meant(name, _SETTINGS) or _meant(name, there)) is None:
        raise InvalidRequest(
            f"--without {name}: that is no setting, and neither this machine nor the Space has it."
        )
    return meant


def _conflict(name: str, given: dict[str, str], kept_back: set[str], as_secrets: set[str]) -> str | None:
    """Why a variable that was named cannot go."""
    if name in kept_back:
        return "--without names it too"
    if name not in as_secrets and (name in keys_here() or (_is_secret(name) and name.startswith(_FAMILIES))):
        return "anyone could read it as a variable, so name it with --secret"
    for address in _addresses(name, given):
        if why := "--without names that" if address in kept_back else _unreachable(given[address]):
            return f"it is for the server in {address}, and {why}"
    return _unreachable(given[name]) if _is_address(name) and name.startswith(_FAMILIES) else None


def _unfit(name: str, value: str) -> str | None:
    """Why a variable does not go unless it is named."""
    if name in _OF_THIS_MACHINE or name.endswith(("_CERTIFICATE", "_CLIENT_KEY")):
        return "it belongs to this machine"
    if name not in _SETTINGS and name not in (*_OPENAI, "OLLAMA_API_KEY") and not name.startswith("OTEL_"):
        return "the app does not read it"
    if name in _LIMITS and float(value) == 0:
        return f"0 would lift the Space's limit; send it with --variable {name}"
    return _unreachable(value) if _is_address(name) else None


def _addresses(name: str, given: Collection[str]) -> list[str]:
    if name == "TRIPDEMO_ENHANCED_MODEL" and "TRIPDEMO_ENHANCED_URL" in given:
        return ["TRIPDEMO_ENHANCED_URL"]
    return [address for address, own in _BELONG_TO.items() if name in own and address in given]


def _is_address(name: str) -> bool:
    return name.endswith(("_URL", "_ENDPOINT"))


def _is_secret(name: str) -> bool:
    """An address may hold a password, and a header a key."""
    if name.startswith("OTEL_") and not _is_address(name):
        return name.endswith("_HEADERS")
    return _is_address(name) or _SETTINGS.get(name, name.startswith(_FAMILIES))


def _unreachable(url: str) -> str | None:
    try:
        parts = urlsplit(url if "//" in url else f"http://{url}")
        host, port = parts.hostname or "", parts.port or _USUAL_PORTS.get(parts.scheme.partition("+")[0])
    except ValueError:
        return "it is no address"
    try:
        is_public = ipaddress.ip_address(host).is_global
    except ValueError:
        is_public = "." in host and not host.endswith((".localhost", ".local", ".internal"))
    if not is_public:
        return "a Space cannot reach it"
    return None if port in _OPEN_PORTS else f"a Space cannot reach port {port}, but only 80, 443 and 8080"
