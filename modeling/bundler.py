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

    def imported_from(self, package: str) -> list[str]:
        """The modules of a subpackage that it imports, by their names within `modeling`."""
        names = (str(each.module) for each in self.imports if isinstance(each, ast.ImportFrom))
        return [name[1:] for name in names if name.startswith(f".{package}.")]


@cache
def bundled_code() -> dict[str, str]:
    """The source code of a checkpoint, by file name."""
    files = {"configuration_seqloom.py": Path(inspect.getfile(SeqloomConfig)).read_text("utf-8")}
    for name in _TOP_LEVEL:
        module = _parse(_ROOT / f"{name}.py")
        files[f"{name}.py"] = _source(module.docstring, module.imports, module.body)
    return files | {f"{name}_seqloom.py": _bundle(name) for name in SUBPACKAGES}


def _bundle(package: str) -> str:
    files = sorted((_ROOT / package).rglob("[a-z]*.py"))
    modules = {_name(file): _parse(file) for file in files}
    needs = {name: module.imported_from(package) for name, module in modules.items()}
    order = list(TopologicalSorter(needs).static_order())
    listed = ", ".join(name.partition(".")[2] for name in order)
    contents = f"This file joins the modules of seqloom's modeling/{package}/: {listed}."
    docstring = _parse(_ROOT / package / "__init__.py").docstring
    docstring = f"{docstring}\n\n{textwrap.fill(contents, _WIDTH)}"
    imports = [statement for module in modules.values() for statement in module.imports]
    imports = [each for each in imports if not ast.unparse(each).startswith(f"from .{package}.")]
    sections = (_section(name.replace(".", "/") + ".py", modules[name]) for name in order)
    return _source(docstring, imports, "\n\n\n".join(sections))


def _name(file: Path) -> str:
    return ".".join(file.relative_to(_ROOT).with_suffix("").parts)


def _parse(file: Path) -> _Module:
    text = file.read_text("utf-8")
    tree = ast.parse(text)
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    for node in imports:
        if isinstance(node, ast.ImportFrom) and node.level:  # made relative to `modeling`
            node.module = ".".join(["", *_name(file).split(".")[: -node.level], str(node.module)])
            node.level = 0
    body = text.split("\n")[[tree.body[0], *imports][-1].end_lineno :]
    return _Module(ast.get_docstring(tree) or "", imports, "\n".join(body).strip())


def _section(title: str, module: _Module) -> str:
    rule = "# " + "-" * (_WIDTH - 2)
    comment = (f"# {line}".rstrip() for line in f"{title}\n\n{module.docstring}".split("\n"))
    return "\n".join([rule, *comment, rule, "", module.body])


def _source(docstring: str, imports: Iterable[ast.Import | ast.ImportFrom], body: str) -> str:
    """A whole file, with its imports merged and sorted."""
    plain, names = set(), defaultdict[str, set[str]](set)
    for statement in imports:
        if isinstance(statement, ast.Import):
            plain |= set(map(ast.unparse, statement.names))
        else:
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
    if not module.startswith("."):
        return module
    first = module.split(".")[1]
    return f".{first}_seqloom" if first in SUBPACKAGES else f".{first}"


def _from_import(module: str, names: list[str]) -> str:
    line = f"from {module} import {', '.join(names)}"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"from {module} import (", *(f"    {name}," for name in names), ")"])
