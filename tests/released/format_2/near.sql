select abs(try_cast(regexp_extract(response, '\d+$') as int) - gold::int) <= 1 as is_correct from cases
