"""The dashboard's files and the API's docs. Every link is relative, so they work under any proxy path."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.openapi.docs import get_swagger_ui_html
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Receive, Scope, Send

STATIC = Path(__file__).resolve().parents[1] / "static"

# Python takes media types from the Windows registry, where other programs change them. A browser refuses a
# script or a style sheet of the wrong type.
for _extension, _type in {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}.items():
    mimetypes.add_type(_type, _extension)

_PAGE_HEADERS = {
    "Cache-Control": "no-cache",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Content-Security-Policy": "script-src 'self'; object-src 'none'; frame-ancestors 'self'",
}
_NOT_BUILT = "<!doctype html><title>qscope</title><p>The dashboard is not built: run <code>make setup</code>."


class Dashboard(StaticFiles):
    """A path that is not a file is one of the app's own pages."""

    async def check_config(self) -> None:
        """The API works without the dashboard, so a missing folder is no error."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        is_asset = scope["path"].startswith("/assets/")
        try:
            response = await super().get_response(path, scope)
        except HTTPException as error:
            if is_asset or error.status_code != 404:
                raise
            return self._app_page(scope)
        if is_asset:  # their names hold a hash of their contents
            response.headers["Cache-Control"] = "max-age=31536000, immutable"
        return self._app_page(scope) if path == "index.html" else response

    @staticmethod
    def _app_page(scope: Scope) -> Response:
        index = STATIC / "index.html"
        if not index.is_file():
            return HTMLResponse(_NOT_BUILT, 503)
        base = "../" * (scope["raw_path"].count(b"/") - 1) or "./"
        page = index.read_text(encoding="utf-8").replace('<base href="/"', f'<base href="{base}"')
        return HTMLResponse(page, headers=_PAGE_HEADERS)


def install_api_docs(app: FastAPI) -> None:
    @app.get("/api/docs", include_in_schema=False)
    async def api_docs() -> HTMLResponse:
        return get_swagger_ui_html(
            openapi_url="openapi.json",
            title="qscope API",
            swagger_js_url="docs/swagger-ui-bundle.js",
            swagger_css_url="docs/swagger-ui.css",
            swagger_favicon_url="docs/favicon.png",
            swagger_ui_parameters={"validatorUrl": None},
        )

    app.mount("/api/docs", StaticFiles(packages=[("fastapi_offline", "static")]))


def install_dashboard(app: FastAPI) -> None:
    dashboard = GZipMiddleware(Dashboard(directory=STATIC, check_dir=False), compresslevel=1)
    no_such_route = app.router.default

    async def fall_back(scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["type"] == "http" and not f"{scope['path']}/".startswith("/api/")
        await (dashboard if is_page else no_such_route)(scope, receive, send)

    app.router.default = fall_back
