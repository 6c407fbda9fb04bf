"""Which of this machine's settings go to a Space, and which of them as secrets."""

import ipaddress
import os
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tripdemo.errors import InvalidRequest
from tripdemo.settings import Settings, load_settings

_OF_THIS_MACHINE = ("home", "model_cache", "local_threads", "space_host")
# A key or a model that is meant for one server must not go along without that server's address.
_BELONG_TO = {
    "OPENAI_BASE_URL": ("OPENAI_API_KEY", "TRIPDEMO_BASE_MODEL", "TRIPDEMO_ENHANCED_MODEL"),
    "TRIPDEMO_ENHANCED_URL": ("TRIPDEMO_ENHANCED_KEY", "TRIPDEMO_ENHANCED_MODEL"),
    "TRIPDEMO_DECISION_URL": ("TRIPDEMO_DECISION_KEY", "TRIPDEMO_DECISION_MODEL"),
}


@dataclass(frozen=True)
class Variables:
    public: dict[str, str] = field(default_factory=dict)
    secret: dict[str, str] = field(default_factory=dict, repr=False)
    left_out: dict[str, str] = field(default_factory=dict)  # each with the reason


def from_environment(secrets: Collection[str], without: Collection[str]) -> Variables:
    """The app's settings that are set here, and the further variables that `secrets` names."""
    load_settings()  # a setting that is wrong here would stop the Space
    found = Variables(left_out=dict.fromkeys(map(str.upper, without), "as you asked"))
    given = {name.upper(): value for name, value in os.environ.items() if value.strip()}
    for name, setting in Settings.model_fields.items():
        variable = str(setting.validation_alias or f"TRIPDEMO_{name}").upper()
        if variable not in given or name in _OF_THIS_MACHINE:
            continue
        is_address = name.endswith(("_url", "_endpoint"))
        if is_address and not _is_public(given[variable]):
            found.left_out.setdefault(variable, "a Space cannot reach it")
        # An address may hold a password.
        (found.secret if is_address or "Secret" in str(setting.annotation) else found.public)[variable] = (
            given[variable]
        )
    for address in found.left_out.keys() & _BELONG_TO.keys() & given.keys():
        for variable in given.keys() & _BELONG_TO[address]:
            found.left_out.setdefault(variable, f"it goes with {address}")
    for variable in found.left_out:
        found.public.pop(variable, None)
        found.secret.pop(variable, None)
    for variable in secrets:
        if not variable.isidentifier():  # it may be NAME=VALUE, so it is not repeated
            raise InvalidRequest("--secret takes the name of an environment variable, and no value.")
        if not os.environ.get(variable):
            raise InvalidRequest(f"--secret {variable}: that variable is not set.")
        found.secret[variable] = os.environ[variable]
        found.public.pop(variable, None)
        found.left_out.pop(variable, None)
    return found


def _is_public(url: str) -> bool:
    host = urlsplit(url if "//" in url else f"//{url}").hostname or ""
    try:
        return ipaddress.ip_address(host).is_global
    except ValueError:
        return "." in host and not host.endswith((".localhost", ".local", ".internal"))
