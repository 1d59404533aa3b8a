"""Whole warehouses in and out: export, import and verify."""
