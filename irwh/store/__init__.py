"""The warehouse on disk: Parquet parts, journals, the snapshot, and the views over them."""
