"""The one place where errors become messages and exit codes."""

import atexit
import contextlib
import gc
import importlib
import io
import json
import os
import pkgutil
import sys
from typing import NoReturn

import typer

from optimizer.cli import verbs
from optimizer.cli.app import app
from optimizer.errors import BadInput, DiskError, Interrupted, WordoptError
from optimizer.files.text import visible

# Importing a module registers its verbs.
for _module in pkgutil.iter_modules(verbs.__path__):
    importlib.import_module(f"{verbs.__name__}.{_module.name}")


def main(program: typer.Typer = app) -> NoReturn:
    # The race's matrices are small: threads would only take the processor from cells.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # At Python's 700, collecting takes a tenth of the time that the libraries need to load.
    gc.set_threshold(50_000)
    # The last collection would take 0.14 s, to free what the system frees anyway.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = program(prog_name="wordopt", standalone_mode=False)
    except WordoptError as error:
        _fail(error, error)
    except (KeyboardInterrupt, typer.Abort) as error:
        _fail(Interrupted("interrupted"), error)
    except typer.TyperException as error:
        problem = error.format_message().rstrip(".")
        _fail(
            BadInput(f"{problem}. See `wordopt --help`, or `wordopt VERB --help`."),
            error,
        )
    except BrokenPipeError:
        os._exit(0)
    except OSError as error:
        _fail(
            DiskError.because(error),
            error,
        )
    sys.exit(code if isinstance(code, int) else 0)


def _fail(error: WordoptError, source: BaseException) -> NoReturn:
    message = "\n".join([str(error), *getattr(source, "__notes__", ())])
    with contextlib.suppress(OSError):
        print(f"wordopt: {visible(message)}", file=sys.stderr, flush=True)
    with contextlib.suppress(OSError):
        if "--json" in sys.argv:
            print(json.dumps({**error.data, "error": message}, indent=1), flush=True)
    sys.exit(error.exit_code)
