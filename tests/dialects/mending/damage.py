"""Damages the examples at random, to find the faults that nobody listed."""

import copy
import random

from tests.dialects.mending.examples import EXAMPLES, PNG

ODD_VALUES = [
    None,
    True,
    False,
    0,
    1.5,
    "",
    "text",
    "null",
    "{}",
    PNG,
    [],
    ["a"],
    [1],
    [{}],
    [None],
    {},
    {"a": 1},
]


def _places(value):
    members = (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    )
    for key, member in members:
        yield value, key
        yield from _places(member)


def damaged_requests(count, seed=0):
    """Yields paths and bodies in which one value was replaced, removed, or had its name put in capitals."""
    chance = random.Random(seed)
    for example in chance.choices(EXAMPLES, k=count):
        body = copy.deepcopy(chance.choice([example.body, example.mended or example.body]))
        owner, key = chance.choice([(owner, key) for owner, key in _places(body) if key != "model"])
        way = chance.random()
        if way < 0.8:
            owner[key] = copy.deepcopy(chance.choice(ODD_VALUES))
        elif way < 0.9 and isinstance(key, str):
            owner[key.upper()] = owner.pop(key)
        else:
            del owner[key]
        yield example.path, body
