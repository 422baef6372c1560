"""One interface for a local index, several indexes, and indexes on other machines."""
