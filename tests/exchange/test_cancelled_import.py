from contextlib import ExitStack, closing
from http.client import HTTPConnection

import httpx

from tests.exchange.zips import upload


def test_an_import_whose_client_hangs_up_leaves_no_run(home, trained):
    archive = home.api.get(f"/runs/{trained.id}/export").content
    before = [run["id"] for run in home.items("/runs")]
    form = httpx.Request("POST", home.url, files={"file": ("run.zip", archive)}, headers=home.api.headers)

    with ExitStack() as stack:
        for worker in home.workers():  # so that the import cannot end before the client has gone
            worker.suspend()
            stack.callback(worker.resume)
        with closing(HTTPConnection("127.0.0.1", home.port)) as connection:
            connection.request("POST", "/api/imports", form.read(), dict(form.headers))
            for _ in range(20):  # turns in which the server reads the upload
                home.get("/health")

    # Imports are stored in turn, so the first is over once the second is.
    kept = upload(home, archive).json()["id"]
    assert [run["id"] for run in home.items("/runs")] == [kept, *before]
    home.call("DELETE", f"/runs/{kept}")
