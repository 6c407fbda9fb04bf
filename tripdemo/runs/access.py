"""Who may open a run. Its link is enough, except for an experiment's runs and for received traces."""

import hashlib
import hmac

from tripdemo.errors import Forbidden
from tripdemo.runs.limits import Visitor
from tripdemo.runs.run import TRIAL
from tripdemo.settings import Settings
from tripdemo.store.runs import RECEIVED, Heading

LOOPBACK = "otlp:loopback"  # the owner of the traces that came from this machine with no token
PRIVATE = (RECEIVED, TRIAL)  # the labels of those runs
BE_THE_HOST = "Open the link that `tripdemo serve` printed when it started."


class Access:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pasted: dict[str | None, str] = {}  # for a browser, the sender whose token was pasted into it

    def senders(self, visitor: Visitor, pasted: str = "") -> list[str]:
        """Those whose traces a visitor may list and delete."""
        sender = sender_with(pasted, self._settings)
        if sender and visitor.owner:
            self._pasted[visitor.owner] = sender
        if visitor.host:
            return [LOOPBACK, *map(_owner, _tokens(self._settings))]
        return [sender] if sender else []

    def check(self, heading: Heading, visitor: Visitor) -> None:
        if heading.label not in PRIVATE or visitor.host:
            return
        if heading.label == TRIAL or heading.owner not in (visitor.sender, self._pasted.get(visitor.owner)):
            what = "a received trace" if heading.label == RECEIVED else "a run of an experiment"
            raise Forbidden(f"Only the host can open {what}. {BE_THE_HOST}")


def sender_with(token: str, settings: Settings) -> str | None:
    """The owner under which the traces of this token are stored, if it is one of the app's."""
    given = _owner(token.strip().removeprefix("Bearer ").strip())
    return given if any(hmac.compare_digest(given, _owner(known)) for known in _tokens(settings)) else None


def _tokens(settings: Settings) -> list[str]:
    return settings.otlp_token.get_secret_value().replace(",", " ").split() if settings.otlp_token else []


def _owner(token: str) -> str:
    return f"otlp:{hashlib.sha256(token.encode(errors='replace')).hexdigest()[:40]}"
