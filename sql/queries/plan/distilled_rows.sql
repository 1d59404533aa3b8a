-- The JSON list $rows as keys of `problems` and, where they have an attempt, of `responses`.
select
    $checksum as dataset_checksum,
    0 as repeat_idx,
    unnest(
        from_json(
            $rows,
            '[{"position": "bigint", "row_index": "bigint",
               "prompt_hash": "text", "model_key": "text"}]'
        ),
        max_depth := 2
    );
