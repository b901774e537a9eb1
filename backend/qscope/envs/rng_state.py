"""The state of an environment's generator as text, from which an episode with no seed can begin again."""

import numpy as np


def state_of(generator: object) -> str | None:
    """None for any but the kind that Gymnasium makes."""
    bits = getattr(generator, "bit_generator", None)
    if type(bits) is not np.random.PCG64:
        return None
    state = bits.state
    return (
        f"{state['state']['state']:x}:{state['state']['inc']:x}:{state['has_uint32']:x}:{state['uinteger']:x}"
    )


def generator_from(text: str) -> np.random.Generator:
    state, increment, has_spare, spare = (int(part, 16) for part in text.split(":"))
    bits = np.random.PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": state, "inc": increment},
        "has_uint32": has_spare,
        "uinteger": spare,
    }
    return np.random.Generator(bits)
