"""A tiny sentence model: each word has a vector, which it shares with the words of its group."""

import json

import numpy as np

GROUPS = [["quince", "membrillo"], ["damson", "ciruela"], ["walnut", "nuez"], ["medlar"], ["[UNK]"]]
WIDTH = 100  # not a multiple of 64


def _number(value):
    return bytes([value & 127 | 128]) + _number(value >> 7) if value > 127 else bytes([value])


def _message(*fields):
    """Protocol buffers, from (field number, value) pairs."""
    encoded = b""
    for field, value in fields:
        if isinstance(value, int):
            encoded += _number(field << 3) + _number(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            encoded += _number(field << 3 | 2) + _number(len(value)) + value
    return encoded


def write_model(folder, seed=0):
    words = [(word, group) for group, members in enumerate(GROUPS) for word in members]
    table = np.random.default_rng(seed).normal(size=(len(GROUPS), WIDTH))[[group for _, group in words]]
    tensor = _message((1, len(table)), (1, WIDTH), (2, 1), (8, "table"), (9, table.astype("<f4").tobytes()))
    node = _message((1, "table"), (1, "input_ids"), (2, "last_hidden_state"), (4, "Gather"))
    ids, states = (
        _message((1, name), (2, _message((1, _message((1, kind))))))
        for name, kind in (("input_ids", 7), ("last_hidden_state", 1))
    )
    graph = _message((1, node), (2, "tiny"), (5, tensor), (11, ids), (12, states))
    folder.mkdir(exist_ok=True)
    (folder / "model.onnx").write_bytes(_message((1, 8), (7, graph), (8, _message((2, 13)))))
    vocabulary = {word: number for number, (word, _) in enumerate(words)}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder
