"""Other crawlers, each written as its own tutorial would have it. `python -m bench.peers.NAME URL FOLDER`."""
