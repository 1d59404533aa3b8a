"""The checker: whether two normalised answers mean the same. Its code's hash is its version."""
