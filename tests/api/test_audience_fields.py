"""The rules by which a response is redacted for the audience."""

from typing import Any

from fastapi.routing import APIRoute, iter_route_contexts
from hypothesis import given
from hypothesis import strategies as st

from qscope.api.app import create_app, create_audience_app
from qscope.api.audience.fields import SHOWN, listing, text_fields
from qscope.api.audience.private_settings import hide_in_label, hide_in_name, hide_in_sentence
from qscope.api.audience.redaction import EDITS, redact
from qscope.api.audience.routes import QUEUES
from qscope.config.paths import describe_settings
from qscope.protocol.rest.resources import Health
from qscope.protocol.stream import EpisodeMessage, FrameHeader, MetricsMessage, ServerMessage
from qscope.service.runs.launcher import name_with
from qscope.store.engine.backends import READERS

SECRET = "ЖЖЖЖ"  # of a letter that nothing else here has


def api_routes(app):
    routes = (context.original_route for context in iter_route_contexts(app.routes))
    return [route for route in routes if isinstance(route, APIRoute)]


def test_every_text_that_can_reach_the_audience_has_been_judged():
    """An unlisted one is withheld. List it in api/audience/fields.py if it is safe, else in redaction.py."""
    bodies = [route.response_model for route in api_routes(create_audience_app())]
    fields = {field for body in [*bodies, ServerMessage, FrameHeader] for field in text_fields(body)}
    assert {f"{model.__name__}.{name}" for model, name in fields if not listing(model, name, EDITS)} == set()


def test_what_is_streamed_without_redaction_needs_none():
    for model, name in text_fields(FrameHeader | EpisodeMessage | MetricsMessage):
        assert listing(model, name, SHOWN)


def test_the_audience_has_real_routes_and_leaves_readers_for_the_owner():
    assert {name for _, names in QUEUES for name in names} < {
        route.name for route in api_routes(create_app())
    }
    assert sum(at_once for at_once, _ in QUEUES) <= READERS - 3  # a comparison, an export, and any other


def test_a_new_field_of_text_is_withheld_and_a_number_is_not():
    class Grown(Health):
        count: int
        path: str
        extra: dict[str, Any]
        anything: Any

    grown = Grown(count=3, path=SECRET, extra={SECRET: 1}, anything=1234)
    assert dict(redact(grown)) == {"status": "ok", "count": 3, "path": "", "extra": {}, "anything": None}


def test_labels_keep_all_but_the_private_values():
    label = describe_settings({"env_kwargs.key": SECRET, "env": "CartPole-v1", "optimizer.lr": 0.1})
    hidden = hide_in_label(label)
    assert hidden.startswith("env_kwargs.key=#")
    assert hidden.endswith(" · CartPole-v1 · optimizer.lr=0.1")
    assert hidden != hide_in_label(label.replace(SECRET, "another"))
    assert hide_in_sentence(f"“{label}” is higher.", [label]) == f"“{hidden}” is higher."
    assert hide_in_name("lr=0.1, my best") == "lr=0.1, my best"


@given(
    st.lists(st.sampled_from([SECRET, " · ", "=", '"', "\n", ".", "x" * 40]), max_size=12).map("".join),
    st.sampled_from(["env_kwargs.k", "env_kwargs", "network.kwargs", "network"]),
    st.integers(0, 2**31 - 1),
    st.integers(0, 200),
)
def test_no_private_value_is_left_in_a_name_however_it_was_cut(value, path, seed, padding):
    value += SECRET * (padding // len(SECRET))
    nested = {"network": {"kind": "custom", "kwargs": {"k": value}}, "env_kwargs.k": value}
    label = describe_settings({path: nested.get(path, {"k": value})})[:200]
    name = name_with("sweep", f" · {label} · seed {seed}")
    for shown in (
        hide_in_name(name),
        hide_in_name(name_with(name, " · fork at 5")),
        hide_in_sentence(f"Of {label}, one.", []),
    ):
        assert SECRET[0] not in shown
