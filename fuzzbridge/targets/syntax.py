"""What collection reads from source, where running it would not tell."""

import ast


def called_name(node: ast.AST) -> str | None:
    """The last part of the name that a call calls, such as `given` for `hypothesis.given(...)`."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return None
