"""Every config key: its type, default and meaning. A flag is the same name with dashes."""

import json
from typing import Annotated, Any, Final, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FieldSerializationInfo,
    field_serializer,
    model_validator,
)

from irwh.config.field_types import Int, K, Name, Number, Strict
from irwh.config.prompt_config import PromptConfig
from irwh.providers import find_provider, provider_names
from irwh.providers.urls import without_url_secrets

MAX_CONDITIONS = 200
# The default of the keys for which null means "none", so that a saved config tells the two apart.
AUTO: Final = "auto"


def _url(text: str) -> str:
    parts = urlsplit(text.strip())
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("should be a URL that starts with http:// or https://")
    return text.strip()


def _provider_name(given: Any) -> Any:
    if given not in provider_names():
        *others, last = (f"'{name}'" for name in provider_names())
        raise ValueError(f"should be {', '.join(others)} or {last}")
    return given


Url = Annotated[str, AfterValidator(_url)]
ProviderName = Annotated[str, BeforeValidator(_provider_name)]


class Prices(Strict):
    """US dollars for a million tokens."""

    input_per_million: Number = Field(ge=0)
    output_per_million: Number = Field(ge=0)
    cache_read_per_million: Number | None = Field(None, ge=0)
    cache_write_per_million: Number | None = Field(None, ge=0)


def _key(default: Any, description: str, **limits: Any) -> Any:
    return Field(default, description=description, **limits)


class RunConfig(Strict):
    """The settings of one run, after older spellings, lists of runs and flags are resolved."""

    experiment_name: Name | None = _key(None, "Names the run and its result folder")
    factors: dict[Name, Name] | None = _key(
        None, "The run's level of each factor; as a flag, picks a grid's cells"
    )

    dataset: Name = _key(..., "A catalog name, a loaded dataset, or the name for data_path")
    data_path: Name | None = _key(None, "A file, a folder, a glob or hf://OWNER/NAME/CONFIG/SPLIT")
    data_sql: str | None = _key(None, "A select over `source` that reshapes the file")
    field_question_id: Name | None = _key(None, "The file's column for the id")
    field_question: Name | None = _key(None, "The file's column for the question")
    field_answer: Name | None = _key(None, "The file's column for the answer")
    field_skill_text: Name | None = _key(None, "The file's column for the insight")
    field_topic: Name | None = _key(None, "The file's column for the topic")
    field_difficulty: Name | None = _key(None, "The file's column for the difficulty")
    field_passage: Name | None = _key(AUTO, "The file's column for the passage; null is none")
    field_choices: Name | None = _key(AUTO, "The file's columns for the options; null is none")
    answer_format: Literal["auto", "letter", "text", "index0", "index1"] = _key(
        AUTO, "How the answer names an option"
    )
    answer_list: Literal["auto", "any", "ordered", "unordered"] | None = _key(
        AUTO, "What a list of answers means: any, ordered or unordered; null joins it"
    )
    decimal_mark: Literal["auto", "comma", "point"] | None = _key(
        AUTO, "In answers: comma or point; null keeps them as written"
    )
    shuffle_choices: bool = _key(False, "Shuffle each problem's options by seed")
    keep_all_rows: bool = _key(False, "Keep rows that need a picture, or whose answers conflict")

    mode: Literal["oracle", "retrieved"] = _key("oracle", "The item's own insight, or BM25's pick")
    library_size: Int = _key(1000, "Rows that form the library in retrieved mode", ge=1)
    library: Name | None = _key(None, "Another dataset or file, whose insights are retrieved")
    cards_per_item: Int = _key(1, "Retrieved insights that are shown as one", ge=1, le=100)
    index_fields: list[Name] | None = _key(None, "What retrieval searches", min_length=1)
    sample_size: Int | None = _key(None, "Items to run; unset is all", ge=1)
    eval_offset: Int = _key(0, "Items to skip first", ge=0)
    shuffle_records: bool | None = _key(
        None, "Shuffle by seed first; false says that the first rows are meant"
    )
    seed: Int = _key(0, "Seeds the shuffle and the `other` part")
    answer_leakage: Literal["drop", "keep", "substring"] = _key(
        "drop", "What to do with an insight that states its answer"
    )
    items_from: Name | None = _key(None, "Use just the items of this run or file of ids")
    exclude_items_from: Name | None = _key(None, "Leave out the items of this run or file of ids")

    k_values: list[K] = _key(
        [0, 1, 2, 3, 5], "The conditions to run", min_length=1, max_length=MAX_CONDITIONS
    )
    prompt_config: PromptConfig = _key(PromptConfig(), "The recipes and wording of the prompts")
    repeats: Int = _key(1, "Responses to draw for each prompt", ge=1, le=10_000)

    provider: ProviderName = _key(..., f"Where responses come from: {', '.join(provider_names())}")
    model: Name = _key(..., "The provider's name for the model")
    label: Name | None = _key(None, "The model's name in reports")
    api_base_url: Url | None = _key(None, "The API's base URL, or its whole chat URL")
    ollama_url: Url = _key("http://localhost:11434", "Where Ollama listens")
    api_key_env: str | None = _key(
        None, "The environment variable with the key", pattern=r"^[A-Za-z_][A-Za-z0-9_]*$"
    )
    api_key_header: str | None = _key(
        None, "The header for the key, such as Azure's api-key", pattern=r"^[A-Za-z0-9_-]+$"
    )
    endpoint_name: Name | None = _key(None, "Stands for the URL in the model key")
    temperature: Number | None = _key(0.0, "Sampling temperature; null sends none", ge=0)
    top_k: Int | None = _key(None, "The sampling parameter top_k", ge=-1)
    max_tokens: Int = _key(2048, "Cap on output tokens, reasoning included", ge=1)
    reasoning: dict[str, Any] | None = _key(None, 'Such as {"effort": "low"}')
    extra_body: dict[str, Any] | None = _key(None, "Other parameters for the request's body")
    sampling_seed: Int | None = _key(None, "Send a seed derived from this for each repeat")
    fetch_tag: Name | None = _key(None, "A new tag draws fresh responses")

    stream: bool = _key(True, "Receive each reply piece by piece")
    batch: bool = _key(False, "Fetch through the service's Batch API, at half price")
    parallel_workers: Int | None = _key(None, "Most requests at once; unset adapts", ge=1, le=2048)
    requests_per_minute: Number | None = _key(None, "Most request starts in a minute", gt=0)
    request_timeout_s: Number = _key(1800.0, "Wall-clock deadline of one request", gt=0, le=86_400)
    max_retries: Int = _key(10, "Retries of one request", ge=0)
    retry_backoff_s: Number = _key(0.5, "Wait before the first retry; it then doubles", ge=0)
    continue_on_error: bool = _key(True, "Carry on past a failed prompt (--fail-fast stops)")
    prices: Prices | None = _key(None, "input_per_million and output_per_million, in US dollars")
    max_cost: Number | None = _key(None, "Hard cap in US dollars on the study's spending", ge=0)

    evaluator: Name = _key("math", "math, exact, boxed, text-solution, or a .sql file")
    judge: Name | dict[str, Any] | None = _key(None, "The model that decides doubtful replies")
    outcomes: list[Name] | None = _key(None, "Other measures of a reply: echo, or .sql files")
    max_token_warning_ratio: Number = _key(0.95, "Share of max_tokens that is flagged", gt=0, le=1)
    contrasts: dict[Name, dict[K, Number]] | None = _key(None, "Named weights over conditions")
    primary: list[Name] | None = _key(None, "The contrasts that matter, named beforehand")
    truncated_replies: Literal["unknown", "wrong"] = _key(
        "unknown", "How a verdict treats cut-off replies"
    )
    equivalence_margin: Number = _key(0.03, "A proportion: 0.03 is 3 points", gt=0, lt=1)
    stop_when_decided: bool = _key(False, "Look five times, and stop fetching what is decided")

    output_root: Name | None = _key("results", "Where result folders go; null writes none")
    show_progress: bool = _key(True, "Show progress on stderr (--quiet hides it)")
    progress_summary_interval: Int = _key(100, "Rows between interim tables; 0 is none", ge=0)

    @property
    def display_name(self) -> str:
        """The model's name in reports and messages."""
        return self.label or self.model

    @model_validator(mode="before")
    @classmethod
    def _add_provider_defaults(cls, given: dict[str, Any]) -> dict[str, Any]:
        if provider := find_provider(given.get("provider")):
            return provider.defaults(str(given.get("model"))) | given
        return given

    @model_validator(mode="after")
    def _check_conditions(self) -> Self:
        if len(set(self.k_values)) < len(self.k_values):
            raise ValueError(f"k_values: {self.k_values} names a condition twice")
        for name, weights in (self.contrasts or {}).items():
            where = f"contrasts.{name}: {json.dumps(weights)}"
            if unknown := sorted(set(weights) - set(self.k_values)):
                raise ValueError(f"{where} uses k={unknown[0]}, which is not in k_values")
            if abs(sum(weights.values())) > 1e-3 or not any(weights.values()):
                raise ValueError(f'{where} needs weights that sum to 0, like {{"2": 1, "1": -1}}')
        return self

    @field_serializer("api_base_url", "ollama_url", "judge")
    def _hide_url_secrets(self, given: Any, field: FieldSerializationInfo) -> Any:
        return without_url_secrets({field.field_name: given})[field.field_name]
