"""The Python API: `Warehouse` and `Study`. It returns data and prints nothing."""
