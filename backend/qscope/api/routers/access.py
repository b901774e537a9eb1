"""Signing in, and the audience's read-only link."""

from fastapi import APIRouter, HTTPException, Request, Response

from qscope.api.credentials import REFUSED_TOKEN, Credentials, new_token
from qscope.api.dependencies import TheCredentials, TheService
from qscope.protocol.rest.requests import SignIn
from qscope.protocol.rest.resources import AudienceLink
from qscope.service.service import Service
from qscope.service.settings import token_in
from qscope.store import audience

router = APIRouter(tags=["access"])


@router.post("/session", status_code=204, openapi_extra={"security": []})
async def sign_in(given: SignIn, request: Request, response: Response, credentials: TheCredentials) -> None:
    """Exchanges a token, or a whole link that holds one, for a cookie."""
    if not credentials.sign_in(request, token_in(given.token), response):
        raise HTTPException(401, REFUSED_TOKEN)


async def _replace_link(token: str | None, service: Service, credentials: Credentials) -> AudienceLink:
    await service.database.write(audience.set_token, token)
    credentials.audience = token
    service.hub.dismiss_audience()
    return AudienceLink(token=token)


@router.get("/audience")
async def get_audience_link(credentials: TheCredentials) -> AudienceLink:
    return AudienceLink(token=credentials.audience)


@router.post("/audience")
async def make_audience_link(service: TheService, credentials: TheCredentials) -> AudienceLink:
    """Makes a token that can only watch, and revokes any earlier one."""
    return await _replace_link(new_token(), service, credentials)


@router.delete("/audience")
async def revoke_audience_link(service: TheService, credentials: TheCredentials) -> AudienceLink:
    return await _replace_link(None, service, credentials)
