"""The config keys that bear on `irwh distill`. It ignores the others."""

from irwh.config.judge import JUDGE_KEYS
from irwh.config.schema import RunConfig

# With the dataset and the model, these decide which cards are written.
DRAWING_KEYS = (
    *("sample_size", "eval_offset", "shuffle_records", "seed"),
    *("items_from", "exclude_items_from"),
)
_READING_KEYS = (
    *("dataset", "data_path", "data_sql", "answer_format", "answer_list", "decimal_mark"),
    *("shuffle_choices", "keep_all_rows"),
    *(key for key in RunConfig.model_fields if key.startswith("field_")),
)
# A judge's keys are those of any model that does a job.
DISTILL_KEYS = ("experiment_name", "truncated_replies", *_READING_KEYS, *DRAWING_KEYS, *JUDGE_KEYS)
