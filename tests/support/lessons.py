"""A teacher's own lesson, which trains in no time and whose result is certain."""

import json

from tests.support.server import Server

# On a bridge of one pair, a table that never explores always takes the first stone, which sinks.
LESSON = {
    "title": "Is exploring needed?",
    "summary": "A bridge of one pair.",
    "minutes": 1,
    "text": "Explore with chance $\\varepsilon$. <img src=x>",
    "experiment": {
        "base": {
            "env": "qscope/Bridge-v0",
            "env_kwargs": {"length": 1},
            "device": "cpu",
            "total_steps": 300,
            "learning_starts": 100,
            "network": {"kind": "tabular"},
            "evaluation": {"episodes": 0},
            "checkpoint": {"every": 150},
        },
        "variants": {"greedy": {"exploration": {"start": 0, "end": 0}}, "curious": {}},
        "seeds": 3,
        "claims": [
            {
                "question": "Is it?",
                "variant": "curious",
                "against": "greedy",
                "expect": "higher",
                "because": "It is.",
            }
        ],
    },
}


def add_lesson(server: Server, lesson_id: str) -> None:
    folder = server.data_dir / "lessons"
    folder.mkdir(exist_ok=True)
    (folder / f"{lesson_id}.yaml").write_text(json.dumps(LESSON))
