"""NVRTC's errors, in terms of the user's snippets."""

import re

MAX_ERRORS = 3


class SnippetError(ValueError):
    """A C++ snippet does not compile."""

    __module__ = "warpmem"


def describe_errors(log: str, source: str) -> str:
    """Each error with the snippet's line that led to it, and none of the library's templates."""
    snippets = dict(re.findall(r'^#line 1 "(\w+)"\n(.*?)\n#line', source, re.MULTILINE | re.DOTALL))
    found = []
    for entry in re.split(r"^(?=\S.*\(\d+\): )", log, flags=re.MULTILINE):
        error = re.match(r"(.*)\((\d+)\): (?:catastrophic )?error[^:]*: (.*)\n.*\n( *\^)?", entry)
        if error is None:
            continue
        name, line, message, caret = error.groups()
        if name not in snippets:
            caller = re.search(rf"at line (\d+) of ({'|'.join(snippets)})$", entry, re.MULTILINE)
            (line, name), caret = caller.groups() if caller else (line, name), None
        if name not in snippets:
            found.append((True, message))
            continue
        lines = snippets[name].split("\n")
        shown = lines[min(int(line), len(lines)) - 1]
        place = f"line {line}" if int(line) <= len(lines) else "at its end"
        pointer = f"\n  {caret}" if caret and place != "at its end" else ""
        found.append((False, f"{name}, {place}: {message}\n    {shown}{pointer}"))
    in_snippets = [text for is_elsewhere, text in found if not is_elsewhere]
    if in_snippets:
        return "\n".join(list(dict.fromkeys(in_snippets))[:MAX_ERRORS])
    return "\n".join([found[0][1] if found else log, *(f"{name}:\n    {text}" for name, text in snippets.items())])
