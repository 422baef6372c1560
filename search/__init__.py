"""Text analysis, the index, queries, ranking and the web app. Needs no crawler."""
