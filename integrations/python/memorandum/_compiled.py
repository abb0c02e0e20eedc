"""The component as machine code, which is compiled once and then kept in the user's cache."""

import os
import threading
import warnings
from contextlib import suppress
from pathlib import Path

from wasmtime import Engine, WasmtimeError
from wasmtime.component import Component

from .errors import UnavailableError

# Another environment may have another release, so the newest few are kept.
RELEASES_KEPT = 3


def load(engine: Engine) -> Component:
    source = next(Path(__file__).parent.glob("*.wasm"), None)
    if source is None:
        raise UnavailableError("The component is missing. Install the wheel of `./x package`.")
    kept = _cache() / f"{source.stem}.cwasm"
    # wasmtime refuses a file that is missing, cut short, or made for another version or processor.
    with suppress(WasmtimeError, UnicodeError):
        return Component.deserialize_file(engine, str(kept))
    component = _compile(engine, source)
    try:
        _keep(component.serialize(), kept)
    except OSError as error:
        message = f"Every start will be slow, as the compiled code cannot be kept: {error}"
        warnings.warn(f"{message}. Set MEMORANDUM_CACHE_DIR to a writable folder.", stacklevel=1)
    return component


def _compile(engine: Engine, source: Path) -> Component:
    """In a thread that nothing waits for at exit, as Ctrl-C cannot interrupt native code."""
    from concurrent.futures import Future

    outcome: Future[Component] = Future()

    def work() -> None:
        try:
            outcome.set_result(Component.from_file(engine, source))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return outcome.result()


def _cache() -> Path:
    if folder := os.environ.get("MEMORANDUM_CACHE_DIR"):
        return Path(folder, "python")
    from platformdirs import user_cache_path

    return user_cache_path("memorandum-python", appauthor=False)


def _keep(code: bytearray, path: Path) -> None:
    """The file will be run unchecked, so it is private, and gets its name only once it is whole."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{os.urandom(8).hex()}.draft")
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("wb") as file:
            file.write(code)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    # Another process may be removing them too.
    with suppress(OSError):
        for old in sorted(path.parent.glob("*.cwasm"), key=os.path.getmtime)[:-RELEASES_KEPT]:
            old.unlink()
