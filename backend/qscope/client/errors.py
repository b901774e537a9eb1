"""What the client raises."""

import httpx

from qscope.errors import Problem

REFUSED_TOKEN = (
    "the server did not accept the token: it is another server's, or its link has been revoked; "
    "set QSCOPE_TOKEN to the link that `qscope serve` printed, or ask the owner for a new one"
)


class ClientError(Exception):
    pass


class NoServerError(ClientError):
    """There is no server, or it has gone away."""


class RunFailedError(ClientError):
    pass


class ApiError(ClientError):
    """The server refused a request. For bad input, `problems` names each field and its cause."""

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        try:
            detail = response.json()["detail"]
        except (ValueError, LookupError, TypeError):
            detail = f"{response.url} answered {self.status}, and not as qscope does"
        if self.status == 401:
            detail = REFUSED_TOKEN
        items = detail if isinstance(detail, list) else []
        self.problems = tuple(Problem(".".join(map(str, item["loc"][1:])), item["msg"]) for item in items)
        lines = [str(problem) if problem.field else problem.cause for problem in self.problems]
        super().__init__("\n".join(lines) or detail)
