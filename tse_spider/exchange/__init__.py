"""Import and export. Each format is a module; `importer` and `exporter` join them to the store."""
