"""Creating or updating a Space through `huggingface_hub`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware, get_token
from huggingface_hub.errors import HfHubHTTPError, RepositoryNotFoundError

from tripdemo import __version__
from tripdemo.errors import InvalidRequest, TripdemoError
from tripdemo.publishing.space import OWN_FOLDERS, Space
from tripdemo.publishing.variables import Variables

_ADVICE = {
    401: "Log in again with `hf auth login`.",
    402: "A free account may have static Spaces and two ZeroGPU Spaces; try --static.",
    403: "Check the owner's name, that the token may write there, and that the account may have this Space.",
}


class PublishFailed(TripdemoError):
    code = "publish_failed"


class Remote:
    """A Space on the Hub as it is now, which may be not at all."""

    def __init__(self, name: str) -> None:
        if not re.fullmatch(r"[\w.-]+/[\w.-]+", name, re.ASCII):
            raise InvalidRequest("Name the Space as OWNER/NAME, in letters, digits, dots, - and _.")
        if not get_token():
            raise InvalidRequest(
                "Log in first with `hf auth login`, or set HF_TOKEN to a token that may write."
            )
        self.name, self._api = name, HfApi()
        with _explained(Variables()):
            try:
                info = self._api.space_info(name)
            except RepositoryNotFoundError:
                info = None
            # The names of what the Space holds already. The Hub never gives a secret's value.
            self.secrets = sorted(self._api.get_space_secrets(name)) if info else []
            self.variables = sorted(self._api.get_space_variables(name)) if info else []
        self.exists = info is not None
        self.files = [file.rfilename for file in info.siblings or ()] if info else []
        runtime = info.runtime if info and info.sdk != "static" else None
        self.hardware: str | None = runtime and (runtime.requested_hardware or runtime.hardware)  # type: ignore[assignment]

    def stale(self, space: Space) -> list[str]:
        return [name for name in self.files if name.startswith(OWN_FOLDERS) and name not in space.files]

    def publish(self, space: Space, variables: Variables, hardware: str | None, *, private: bool) -> str:
        """Returns the Space's link. The settings go first, so that its first start has them."""
        api, flavour = self._api, SpaceHardware(hardware) if hardware and hardware != self.hardware else None
        changes: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationDelete(name) for name in self.stale(space)),
            *(CommitOperationAdd(name, content) for name, content in space.files.items()),
        ]
        with _explained(variables):
            if not self.exists:
                api.create_repo(
                    self.name,
                    repo_type="space",
                    space_sdk=space.sdk,
                    space_hardware=flavour,
                    private=private or None,
                )
            elif private:
                api.update_repo_settings(self.name, repo_type="space", private=True)
            # A Space does not start with one name as both a secret and a variable.
            for key in sorted(variables.withdrawn.union(variables.public).intersection(self.secrets)):
                api.delete_space_secret(self.name, key)
            for key in sorted(variables.withdrawn.union(variables.secret).intersection(self.variables)):
                api.delete_space_variable(self.name, key)
            for key, value in variables.secret.items():
                api.add_space_secret(self.name, key, value)
            for key, value in variables.public.items():
                api.add_space_variable(self.name, key, value)
            api.create_commit(
                self.name, changes, repo_type="space", commit_message=f"Publish tripdemo {__version__}"
            )
            if (
                self.exists and flavour
            ):  # after the commit, which may have turned a static Space into Gradio's
                api.request_space_hardware(self.name, flavour)
        return f"{api.endpoint}/spaces/{self.name}"


@contextmanager
def _explained(variables: Variables) -> Iterator[None]:
    import httpx2

    try:
        yield
    except HfHubHTTPError as error:
        status, said = error.response.status_code, error.server_message or error.response.reason_phrase
        for secret in variables.secret.values():
            said = said.replace(secret, "[secret]")
        raise PublishFailed(
            f"The Hub answered {status}: {said[:300]} {_ADVICE.get(status, '')}".strip()
        ) from None
    except (httpx2.TransportError, OSError) as error:
        raise PublishFailed(
            f"The Hub cannot be reached ({type(error).__name__}). Publish again to finish."
        ) from None
    except ValueError as error:  # the client's check of the name, or the Hub's of the README
        raise PublishFailed(" ".join(str(error).split())) from None
