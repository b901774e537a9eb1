"""`python -m qscope` is the `qscope` command."""

if __name__ == "__main__":
    from qscope.cli import app

    app(prog_name="qscope")
