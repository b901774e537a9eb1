"""Why a request on stored things cannot be met."""


class NotFoundError(LookupError):
    pass


class ConflictError(Exception):
    """The thing exists, but its state does not allow the request."""


class DamagedError(ConflictError):
    """A blob is missing, or no longer matches its hash."""

    def __init__(self, digest: str) -> None:
        super().__init__(f"the checkpoint is damaged: part {digest[:12]} does not match its hash")
        self.digest = digest


class UnavailableError(Exception):
    """Something that the server depends on is out of order. The same request may work later."""


class StartupError(Exception):
    """The server cannot start, for a reason that its operator can fix."""
