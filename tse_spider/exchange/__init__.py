"""Pages in and pages out. Each format is a module; `importer` and `exporter` join them to the store."""
