-- One row per table and view, with what it holds. `stage` is null for those that irwh uses inside.

from stored.descriptions
