"""Files, terminals and arguments: what both packages use."""
