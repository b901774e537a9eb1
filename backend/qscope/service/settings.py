"""The server's settings. Each is read from a QSCOPE_* variable, and described in docs/deployment.md."""

from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import parse_qs

import platformdirs
from pydantic import AfterValidator, BeforeValidator, ByteSize, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict


def _split_commas(given: object) -> object:
    return [part.strip() for part in given.split(",") if part.strip()] if isinstance(given, str) else given


def token_in(pasted: str) -> str:
    """People paste a whole sign-in link where its token is asked for."""
    query = pasted.partition("?")[2] if "://" in pasted else ""
    return parse_qs(query).get("token", [pasted])[0].strip()


def _user_data_dir() -> Path:
    return platformdirs.user_data_path("qscope", appauthor=False)


CommaList = Annotated[list[str], NoDecode, BeforeValidator(_split_commas)]
Token = Annotated[SecretStr, AfterValidator(lambda given: SecretStr(token_in(given.get_secret_value())))]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="QSCOPE_", env_ignore_empty=True, populate_by_name=True, frozen=True
    )

    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65_535)
    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = Field(default_factory=_user_data_dir)
    database_url: str | None = None
    imports: CommaList = Field([], validation_alias="QSCOPE_IMPORT")
    no_browser: bool = False
    demo: bool = False
    token: Token | None = None
    allowed_hosts: CommaList = Field([], validation_alias="QSCOPE_ALLOWED_HOST")
    ray: str | None = None
    url: str | None = None  # for clients
    # Set by a client that serves for its own duration. The server then exits on any input, or at its end.
    temporary: Literal["training", "idle"] | None = None

    cores: PositiveInt | None = None
    memory: ByteSize | None = None
    disk_reserve: ByteSize = ByteSize(128 * 2**20)
    max_import: ByteSize = ByteSize(2 * 2**30)
    max_viewers: PositiveInt = 256
    max_playbacks: PositiveInt = 32

    heartbeat_timeout: PositiveFloat = 15
    stall_timeout: PositiveFloat = 120
    shutdown_timeout: PositiveFloat = 30
    max_crashes: PositiveInt = 5

    @property
    def database_address(self) -> str | Path:
        return self.database_url or self.data_dir.resolve() / "qscope.db"
