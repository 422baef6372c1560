"""Writes `tse.toml` for tests."""

import json
import os
import time


def write_config(folder, *sites, more=""):
    """Each site is a dictionary of its keys. The file is dated back, or it might be half written."""
    tables = (
        "[[site]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in site.items())
        for site in sites
    )
    draft = folder / "draft.toml"
    draft.write_text("".join(tables) + more)
    os.utime(draft, (time.time() - 1,) * 2)
    file = draft.replace(folder / "tse.toml")
    time.sleep(0.002)  # a searcher looks at the file once in a millisecond
    return file


def token(value, *groups):
    return f'[[token]]\nvalue = "{value}"\ngroups = {json.dumps(groups)}\n'
