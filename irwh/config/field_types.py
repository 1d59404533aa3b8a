"""The types that config keys share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WrapSerializer

from irwh.providers.urls import without_credentials


def _not_boolean(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("should be a number")
    return given


def _without_logins(keys: dict[str, Any]) -> dict[str, Any]:
    urls = {key: url for key, url in keys.items() if key.endswith("_url") and url}
    return keys | {key: without_credentials(url) for key, url in urls.items()}


Int = Annotated[int, BeforeValidator(_not_boolean), Field(gt=-(2**63), lt=2**63)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1, max_length=1000)]
K = Annotated[Int, Field(ge=0, lt=2**31)]
# Another model's settings within a run's. As with the run's own, a URL is saved without its login.
ModelKeys = Annotated[
    dict[str, Any],
    WrapSerializer(lambda keys, dump: _without_logins(dump(keys))),
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
