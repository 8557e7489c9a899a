"""Flattens the source tree into the files of a checkpoint, which doesn't carry this one.

transformers can't load remote code from subfolders. So the modules of each subpackage are joined
into one file, and imports are rewritten to match. This needs three rules, which tests enforce: a
top-level name is unique within its subpackage, imports stand at the top of a module, and an import
from a sibling has no `as`.
"""

import ast
import inspect
import sys
import textwrap
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from seqloom.configuration import SeqloomConfig

SUBPACKAGES = ("transformer", "fast", "text")
_TOP_LEVEL = ("modeling_seqloom", "pipeline_seqloom", "engine_seqloom", "remote_code")
_ROOT = Path(__file__).parent
_WIDTH = 100


@dataclass(frozen=True)
class _Module:
    docstring: str
    imports: list[ast.Import | ast.ImportFrom]
    body: str

    @property
    def siblings(self) -> list[str]:
        relative = (each for each in self.imports if isinstance(each, ast.ImportFrom))
        return [str(each.module) for each in relative if each.level == 1]


@cache
def bundled_code() -> dict[str, str]:
    """The source code of a checkpoint, by file name."""
    files = {"configuration_seqloom.py": Path(inspect.getfile(SeqloomConfig)).read_text("utf-8")}
    for name in _TOP_LEVEL:
        module = _parse(_ROOT / f"{name}.py")
        files[f"{name}.py"] = _source(module.docstring, module.imports, module.body, depth=1)
    return files | {f"{name}_seqloom.py": _bundle(name) for name in SUBPACKAGES}


def _bundle(package: str) -> str:
    modules = {file.stem: _parse(file) for file in sorted((_ROOT / package).glob("[a-z]*.py"))}
    order = list(TopologicalSorter({n: m.siblings for n, m in modules.items()}).static_order())
    contents = f"This file joins the modules of seqloom's modeling/{package}/: {', '.join(order)}."
    docstring = _parse(_ROOT / package / "__init__.py").docstring
    docstring = f"{docstring}\n\n{textwrap.fill(contents, _WIDTH)}"
    imports = [statement for module in modules.values() for statement in module.imports]
    sections = (_section(f"{package}/{name}.py", modules[name]) for name in order)
    return _source(docstring, imports, "\n\n\n".join(sections), depth=2)


def _parse(file: Path) -> _Module:
    text = file.read_text("utf-8")
    tree = ast.parse(text)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    body = text.split("\n")[[tree.body[0], *imports][-1].end_lineno :]
    return _Module(ast.get_docstring(tree) or "", imports, "\n".join(body).strip())


def _section(title: str, module: _Module) -> str:
    rule = "# " + "-" * (_WIDTH - 2)
    comment = (f"# {line}".rstrip() for line in f"{title}\n\n{module.docstring}".split("\n"))
    return "\n".join([rule, *comment, rule, "", module.body])


def _source(
    docstring: str, imports: Iterable[ast.Import | ast.ImportFrom], body: str, depth: int
) -> str:
    """A whole file. `depth` is 1 for a module in `modeling/`, and 2 for one in a subpackage."""
    plain, names = set(), defaultdict[str, set[str]](set)
    for statement in imports:
        if isinstance(statement, ast.Import):
            plain |= set(map(ast.unparse, statement.names))
        elif statement.level in (0, depth):  # as opposed to a sibling in the same bundle
            names[_flat_name(statement)] |= set(map(ast.unparse, statement.names))
    lines = [(module, f"import {module}") for module in sorted(plain)]
    lines += [(module, _from_import(module, sorted(names[module]))) for module in sorted(names)]
    groups = defaultdict(list)
    for module, line in lines:
        is_standard = module.partition(".")[0] in sys.stdlib_module_names
        groups[module.startswith("."), not is_standard].append(line)
    header = "\n\n".join("\n".join(groups[key]) for key in sorted(groups))
    closing = "\n" * ("\n" in docstring)
    return f'"""{docstring}{closing}"""\n\n{header}\n\n\n{body}\n'


def _flat_name(statement: ast.ImportFrom) -> str:
    """The imported module's name in a checkpoint."""
    module = str(statement.module)
    if module == "seqloom.configuration":
        return ".configuration_seqloom"
    if not statement.level:
        return module
    first = module.partition(".")[0]
    return f".{first}_seqloom" if first in SUBPACKAGES else f".{first}"


def _from_import(module: str, names: list[str]) -> str:
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"from {module} import (", *(f"    {name}," for name in names), ")"])
