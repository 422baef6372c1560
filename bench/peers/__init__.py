"""Other engines, each used as its own tutorial would have it. `python -m bench.peers.NAME` runs one."""

NOT_HTML = r"\.(txt|md|pdf|png|svg|gif|jpg|zip|gz)$"
