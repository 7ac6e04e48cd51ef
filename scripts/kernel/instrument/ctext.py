# SPDX-License-Identifier: GPL-2.0
"""Just enough reading of C, in the kernel's style, to find calls in functions."""

import re

NOT_CODE = re.compile(r'''/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*\'''', re.S)
BODY = re.compile(r"^\{.*?^\}", re.S | re.M)
CALL = re.compile(r"\b([A-Za-z_]\w*)\s*\(")


def code_only(text: str) -> str:
    """Blank out comments and literals, keeping every offset."""
    return NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)


def functions(text: str) -> dict[str, str]:
    """Function name -> body. The bodies of both arms of an #if are joined."""
    code = code_only(text)
    found: dict[str, str] = {}
    start = 0
    for body in BODY.finditer(code):
        head = re.split(r";|\n\n|^#.*", code[start:body.start()].rstrip(), flags=re.M)[-1]
        names = [name for name in CALL.findall(head)
                 if name not in ("__printf", "__attribute__", "__aligned")]
        if names:
            found[names[0]] = found.get(names[0], "") + body[0]
        start = body.end()
    return found


def loosely(snippet: str) -> re.Pattern[str]:
    """Match the snippet's tokens, however they are spaced."""
    tokens = (rf"\b{token}\b" if re.match(r"\w", token) else re.escape(token)
              for token in re.findall(r"\w+|\S", snippet))
    return re.compile(r"\s*".join(tokens))


def block_stays_open(code: str, start: int, end: int) -> bool:
    """Is END inside the innermost block that holds START?"""
    depth = 0
    for char in code[start:end]:
        depth += (char == "{") - (char == "}")
        if depth < 0:
            return False
    return True
