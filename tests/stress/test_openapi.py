"""Every route, with requests that schemathesis makes up from the OpenAPI document."""

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qscope.api.app import create_app

pytestmark = pytest.mark.slow

_SCHEMA = schemathesis.openapi.from_dict(create_app().openapi())
_OPERATIONS = {result.ok().label: result.ok() for result in _SCHEMA.get_all_operations()}
# Made-up ids would all end at 404.
_REAL = {"run_id": 1, "experiment_id": 1, "evaluation_id": 1, "index": 0, "name": "td_error"}


def _least_disruptive_first(label):
    """Further seeds come by the hundred."""
    return label.startswith("DELETE"), label.endswith("/seeds"), not label.startswith("GET"), label


@pytest.mark.parametrize("label", sorted(_OPERATIONS, key=_least_disruptive_first))
def test_no_request_makes_the_server_fail(capped, label):
    real = _REAL | {"checkpoint_id": 1}
    modes = schemathesis.GenerationMode
    cases = st.one_of(_OPERATIONS[label].as_strategy(generation_mode=mode) for mode in modes)

    @settings(max_examples=40, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
    @given(cases, st.sampled_from([True, True, True, False]))
    def check(case, names_real_things):
        if names_real_things:
            case.path_parameters = {key: real.get(key, given) for key, given in case.path_parameters.items()}
        response = case.call(capped.url, headers={"Authorization": f"Bearer {capped.token}"}, timeout=60)
        assert response.status_code < 500, response.text

    check()
    capped.api.post("/experiments/1/pause")
    for run in capped.items("/runs", status=["queued", "running"]):
        capped.api.post(f"/runs/{run['id']}/pause")
