"""The types that config keys share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _not_boolean(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError("should be a number")
    return given


Int = Annotated[int, BeforeValidator(_not_boolean), Field(gt=-(2**63), lt=2**63)]
Number = Annotated[float, BeforeValidator(_not_boolean), Field(allow_inf_nan=False)]
Name = Annotated[str, Field(min_length=1, max_length=1000)]
K = Annotated[Int, Field(ge=0, lt=2**31)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)
