"""The command that serves the warehouse to a browser."""

import signal
from contextlib import suppress
from typing import Annotated

import typer

from irwh.cli.app import Warehouse, app

DEFAULT_PORT = 8765


@app.command()
def view(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="On 127.0.0.1; 0 takes a free one.")
    ] = DEFAULT_PORT,
    shared: Annotated[
        bool, typer.Option("--shared", help="Let this machine's other users read and label.")
    ] = False,
    warehouse: Warehouse = None,
) -> None:
    """Read findings and replies in a browser, and label replies.

    Example: irwh view --port 8000
    """
    from irwh.cli.failures import explain
    from irwh.cli.output import open_warehouse, say
    from irwh.view.changes import read_state
    from irwh.view.server import Viewer

    opened = open_warehouse(warehouse)
    with Viewer(opened, port, explain, shared) as viewer, suppress(KeyboardInterrupt):
        # This refuses a wrong path, and stores the grades of what is new. A fetch does that itself.
        if not read_state(opened.path).fetching:
            opened.status()

        def interrupt(*_: object) -> None:
            # A query turns the exception into an error of its own, which would only fail a page.
            viewer.stop()
            raise KeyboardInterrupt

        signal.signal(signal.SIGINT, interrupt)
        say(f"Serving {opened.path} at {viewer.url}\nCtrl-C stops it.")
        viewer.serve()
