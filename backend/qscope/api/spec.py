"""`python -m qscope.api.spec` prints the OpenAPI document, and starts nothing."""

import json

from qscope.api.app import create_app

if __name__ == "__main__":
    print(json.dumps(create_app().openapi(), indent=2))
