"""Everything that a host can set, read from the environment. docs/settings.md explains each setting."""

import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from urllib.parse import urlsplit

from platformdirs import user_cache_path, user_data_path
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict, SettingsError

from tripdemo.errors import InvalidRequest, invalid

S = TypeVar("S", bound=BaseSettings)

EngineName = Literal["rules", "openai", "local"]
Way = Literal["narrow", "split", "broad"]  # how the desk puts its questions to a model
LocalTier = Literal["base", "enhanced"]

BASE_MODEL, ENHANCED_MODEL = "gpt-6-luna", "gpt-6.1-terra"


class Price(BaseModel):
    """US dollars for a million tokens."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cached_input: float | None = Field(default=None, ge=0)


def clean_key(key: str) -> str:
    """A key as it was pasted, without the space, quotes or "Bearer" that came along."""
    key = key.strip().strip("\"'").removeprefix("Bearer ").strip()
    if len(key) > 4096 or not all("!" <= letter <= "~" for letter in key):
        raise ValueError("a key is at most 4,096 ASCII characters, with no spaces")
    return key


def clean_address(address: str | None) -> str | None:
    """A server's address as it was pasted, without the path of the chat API."""
    if not address or not address.strip():
        return None
    with suppress(ValueError):  # its message would quote the address
        parts = urlsplit(address.strip())
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions")).geturl()
    raise ValueError("give a whole address, such as http://localhost:11434/v1")


def default_effort(model: str) -> str | None:
    """The default models reason unless told not to, and then take no temperature, logprobs or tools."""
    return "none" if model.rpartition("/")[2] in (BASE_MODEL, ENHANCED_MODEL) else None


def usable_cores() -> int:
    """A container sees all of its host's cores, but may use only its quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 2
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        cores = min(cores, max(1, int(quota) // int(period)))
    return cores


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="TRIPDEMO_", env_ignore_empty=True, validate_by_name=True, hide_input_in_errors=True
    )

    openai_api_key: SecretStr | None = Field(default=None, validation_alias="OPENAI_API_KEY")
    openai_base_url: str | None = Field(default=None, validation_alias="OPENAI_BASE_URL")
    otlp_endpoint: str | None = Field(default=None, validation_alias="OTEL_EXPORTER_OTLP_ENDPOINT")
    otlp_traces_endpoint: str | None = Field(
        default=None, validation_alias="OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
    )
    space_host: str | None = Field(default=None, validation_alias="SPACE_HOST")
    zero_gpu: bool = Field(default=False, validation_alias="SPACES_ZERO_GPU")

    engine: EngineName | None = None
    engines: Annotated[tuple[EngineName, ...], NoDecode] = Field(("rules", "openai", "local"), min_length=1)

    base_model: str = BASE_MODEL
    enhanced_model: str = ENHANCED_MODEL
    base_temperature: float = Field(default=0.3, ge=0, le=2)
    enhanced_temperature: float = Field(default=0.3, ge=0, le=2)
    base_timeout: float = Field(default=120, gt=0)
    enhanced_timeout: float = Field(default=120, gt=0)
    reasoning_effort: str | None = None
    enhanced_url: str | None = None
    enhanced_key: SecretStr | None = None
    prices: dict[str, Price] = {}

    local_base_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
    local_enhanced_model: str = "HuggingFaceTB/SmolLM3-3B"
    local_advisor: LocalTier = "base"
    local_judge: LocalTier = "enhanced"
    local_threads: int | None = Field(default=None, ge=1)
    local_context: int = Field(default=6144, ge=512)
    local_timeout: float = Field(default=300, gt=0)
    local_queue: int = Field(default=8, ge=0)
    trained_reader: bool = True
    model_cache: Path = Field(default_factory=lambda: user_cache_path("tripdemo") / "models")

    decision_url: str | None = None
    decision_model: str = "tev1:4b"
    decision_key: SecretStr | None = None

    router_url: str | None = None
    otlp_token: SecretStr | None = None
    host_token: SecretStr | None = Field(default=None, min_length=16)
    allowed_hosts: Annotated[
        tuple[Annotated[str, Field(pattern=r"^(\*|(\*\.)?[\w.-]+)$")], ...], NoDecode
    ] = ()

    home: Path = Field(default_factory=lambda: user_data_path("tripdemo"))
    database_url: SecretStr | None = None
    retention_days: float | None = Field(default=None, ge=0, allow_inf_nan=False)

    # Beyond four, the page's own process is what holds a crowd up.
    workers: int = Field(default_factory=lambda: min(usable_cores(), 4), ge=0, le=64)
    runs_per_minute: int | None = Field(default=None, ge=0)
    runs_at_once: int | None = Field(default=None, ge=0)
    daily_tokens: int | None = Field(default=None, ge=0)
    visitor_tokens: int | None = Field(default=None, ge=0)
    storage_mb: int | None = Field(default=None, ge=0)
    visitor_storage_mb: int | None = Field(default=None, ge=0)

    @field_validator("engine", "local_advisor", "local_judge", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("engines", "allowed_hosts", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return value.lower().replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("openai_api_key", "enhanced_key")
    @classmethod
    def _key(cls, value: SecretStr | None) -> SecretStr | None:
        key = clean_key(value.get_secret_value()) if value else ""
        return SecretStr(key) if key else None

    @field_validator("openai_base_url", "enhanced_url", "router_url")
    @classmethod
    def _address(cls, value: str | None) -> str | None:
        return clean_address(value)

    @property
    def space_url(self) -> str | None:
        """A Space may have several names, of which this takes the first."""
        return f"https://{self.space_host.split(',')[0]}/" if self.space_host else None

    @property
    def days_kept(self) -> float:
        """How long a finished run that is stored now will last; 0 is for ever."""
        return self.retention_days if self.retention_days is not None else 30 if self.space_host else 0

    @property
    def default_engine(self) -> EngineName:
        hosted = (self.openai_api_key or self.openai_base_url) and "openai" in self.engines
        usual: EngineName = "local" if self.zero_gpu and "local" in self.engines else "rules"
        return self.engine or ("openai" if hosted else usual if usual in self.engines else self.engines[0])


class GateSettings(BaseSettings):
    """The gate's thresholds. Each is read from TRIPDEMO_GATE_ and its name in capitals."""

    model_config = SettingsConfigDict(env_prefix="TRIPDEMO_GATE_", env_ignore_empty=True, frozen=True)

    deny_at: float = Field(default=0.10, ge=0, le=1)
    allow_at: float = Field(default=0.90, ge=0, le=1)
    min_margin: float = Field(default=0.20, ge=0, le=1)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.deny_at >= self.allow_at:
            raise ValueError("TRIPDEMO_GATE_DENY_AT must be below TRIPDEMO_GATE_ALLOW_AT.")
        return self


class DeskSettings(GateSettings):
    """The gate's settings at the booking desk, which has rules of its own on top."""

    read_at: float = Field(default=0.90, ge=0, le=1)  # in place of allow_at, for a restated request to look
    refund_limit_cents: int = Field(default=10_000, ge=0)
    way: Way = "narrow"


def load_settings() -> Settings:
    return _settings_in(tuple(os.environ.items())).model_copy()


@lru_cache(maxsize=1)
def _settings_in(_environment: object) -> Settings:
    """Every plan asks for the settings, and reading them takes 2 ms."""
    return read_environment(Settings)


def read_environment(kind: type[S]) -> S:
    """Raises InvalidRequest naming each variable that is wrong, but never its value, which may be a key."""

    def named(place: tuple[int | str, ...]) -> tuple[int | str, ...]:
        if not place or str(place[0]).isupper():
            return place
        return f"{kind.model_config['env_prefix']}{place[0]}".upper(), *place[1:]

    try:
        return kind()
    except SettingsError:  # only the prices are read as JSON
        problem = InvalidRequest(
            'TRIPDEMO_PRICES: give JSON such as {"my-model": {"input": 0.5, "output": 2}}.'
        )
    except ValidationError as error:
        problem = invalid(({**each, "loc": named(each["loc"])} for each in error.errors()), whole="")
    raise problem
