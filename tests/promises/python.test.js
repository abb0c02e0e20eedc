// How changes to the Python package are judged.
import { join } from "node:path";

import { describePython } from "./surfaces/python.js";
import { edited, folderOf, judge } from "./table.js";

const SAMPLE = {
  "sample/__init__.py": `
from ._store import Failure, Store, open
__all__ = ["Failure", "Store", "open"]
`,
  "sample/_store.py": `
from . import types

class Failure(LookupError):
    code = "not_found"

class Guest: ...

class Note(TypedDict):
    line: int

class Operations(ABC):
    def recall(self, *, query: str, mode: Literal["fast", "thorough"] | None = None) -> list[types.Memory]: ...

class Store(Operations):
    def __init__(self, guest: Guest) -> None: ...
    def import_lines(self, lines: Sequence[str], limit: int = 10) -> Note: ...
    def close(self) -> None: ...
    def __enter__(self) -> Self: ...
    def _flush(self) -> None: ...

def open(folder: str | os.PathLike[str], scope: str | None = None) -> "Store": ...
`,
  "sample/types.py": `
__all__ = ["Memory"]
Status: TypeAlias = "Literal['current', 'expired']"
Memory = TypedDict("Memory", {"id": "str", "key": NotRequired["str"], "status": "Status"})
`,
  "sample/adapter/__init__.py": `
from framework import base
__all__ = ["Adapter"]
class Adapter(base.BaseStore):
    def __init__(self, path: str) -> None: ...
`,
};

judge((replacements, t) => describePython(join(folderOf(t, edited(SAMPLE, replacements)), "sample")), {
  breaking: [
    ["a module is no longer public", [`__all__ = ["Adapter"]`, ""], "sample.adapter: gone"],
    ["a name leaves __all__", [`, "open"]`, "]"], "sample has open: gone"],
    ["an exception loses its base", ["(LookupError)", "(Exception)"], "extends LookupError: gone"],
    ["an exception's code changes", ["not_found", "missing"], "value of code"],
    ["a method goes", ["def close", "def _close"], "Store.close: gone"],
    ["an inherited method goes", ["Store(Operations)", "Store"], "Store.recall: gone"],
    ["`with` stops working", ["__enter__", "_enter"], "Store.__enter__: gone"],
    ["a method becomes a coroutine", ["def close", "async def close"], "Store.close gives result: gone"],
    ["a method becomes a property", ["def close", "@property\n    def close"], "Store.close gives result: gone"],
    ["a parameter is renamed", ["query:", "words:"], "takes query: gone"],
    ["a parameter becomes required", ["limit: int = 10", "limit: int"], "takes limit"],
    ["a parameter can only be named", [", scope:", ", *, scope:"], "argument 2: gone"],
    ["a parameter can no longer be named", [", scope:", ", /, scope:"], "takes folder: gone"],
    ["a parameter comes before another", [", scope:", ", create: bool = True, scope:"], "has argument 2"],
    ["a constructor needs more", ["path: str", "path: str, *, ttl: int"], "Adapter.__init__ takes ttl"],
    ["a default changes", ["= 10", "= 5"], "takes limit"],
    ["a parameter takes fewer types", [" | os.PathLike[str]", ""], "takes folder"],
    ["a parameter takes fewer values", [`, "thorough"`, ""], "takes mode"],
    ["a parameter takes only a list", ["Sequence[str]", "list[str]"], "takes lines"],
    ["a result may be None", [`-> "Store"`, `-> "Store | None"`], "open gives result"],
    ["a result field goes", [`"key": NotRequired["str"], `, ""], "value.key: gone"],
    ["a result field becomes optional", [`"id": "str"`, `"id": NotRequired["str"]`], "value.id"],
    ["a result has a new case", ["'expired'", "'expired', 'lost'"], "value.status"],
    ["a record that is not exported loses a field", ["line: int", "row: int"], "result.line: gone"],
  ],
  compatible: [
    ["a new name", [`["Memory"]`, `["Memory", "Status"]`], "has Status"],
    ["a new method", ["def _flush", "def flush"], "Store.flush"],
    ["a new optional parameter", ["limit: int = 10", "limit: int = 10, dry_run: bool = False"], "takes dry_run"],
    ["a parameter becomes optional", ["path: str", `path: str = "."`], "takes path"],
    ["a parameter takes more values", [`"thorough"`, `"thorough", "exact"`], "takes mode"],
    ["a parameter takes any iterable", ["Sequence[str]", "Iterable[str]"], "takes lines"],
    ["a new result field", [`"id": "str"`, `"id": "str", "text": "str"`], "value.text"],
  ],
  unnoticed: [
    ["private names", ["_flush", "_drain", "class Operations", "class Methods", "(Operations)", "(Methods)"]],
    ["a constructor that takes a private class", ["guest: Guest", "guest: Guest, scope: str"]],
    ["the order of keywords", ["query: str, ", "", "| None = None) -> list", "| None = None, query: str) -> list"]],
  ],
});
