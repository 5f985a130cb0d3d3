"""Runs a GraphQL query: variables, aliases, arguments and fragments, checked as a server would.

An object is a dict. A field that takes arguments is a function of them.
"""

import re


class Invalid(Exception):
    """The whole query is rejected."""


class FieldError(Exception):
    """One field becomes null. The arguments are its type and message."""


class Query:
    def __init__(self, text, variables):
        self.tokens = re.findall(r"\.\.\.|\$?\w+|[^\s,]", text)[::-1]
        self.variables = variables
        self.types, self.fragments, self.used, self.errors = {}, {}, set(), []
        self.take("query")
        self.take("(")
        while not self.skip(")"):
            name, _, kind, _ = self.take(), self.take(":"), self.take(), self.take("!")
            self.types[name] = kind
        self.root = self.selections()
        while self.skip("fragment"):
            name, _, _ = self.take(), self.take("on"), self.take()
            self.fragments[name] = self.selections()
        if self.tokens or self.used != {*self.types, *self.fragments}:
            raise Invalid("Something is declared but not used, or used but not declared")

    def take(self, expected=None):
        if not self.tokens or expected not in (None, self.tokens[-1]):
            raise Invalid(f"Parse error: expected {expected}")
        return self.tokens.pop()

    def skip(self, token):
        return self.tokens[-1:] == [token] and self.take()

    def argument(self):
        name, _, value = self.take(), self.take(":"), self.take()
        if value.isdigit():
            return name, int(value)
        if self.types.get(value) != ("GitObjectID" if name == "oid" else "String"):
            raise Invalid(f"Type mismatch on variable {value} and argument {name}")
        self.used.add(value)
        return name, self.variables[value[1:]]

    def selections(self):
        """Each is the name of a fragment, or (alias, field, arguments, selections)."""
        found = []
        self.take("{")
        while not self.skip("}"):
            if not self.skip("..."):
                found.append(self.field())
            elif self.skip("on"):
                self.take()
                found += self.selections()
            else:
                found.append(self.take())
                self.used.add(found[-1])
        return found

    def field(self):
        alias = self.take()
        name = self.take() if self.skip(":") else alias
        arguments = []
        if self.skip("("):
            while not self.skip(")"):
                arguments.append(self.argument())
        return alias, name, dict(arguments), self.selections() if self.tokens[-1] == "{" else None

    def select(self, value, selections, path):
        if value is None or selections is None:
            return value
        if isinstance(value, list):
            return [self.select(item, selections, [*path, i]) for i, item in enumerate(value)]
        result = {}
        for selection in selections:
            if isinstance(selection, str):
                result.update(self.select(value, self.fragments[selection], path))
                continue
            alias, name, arguments, below = selection
            if name not in value:
                raise Invalid(f"Field '{name}' doesn't exist")
            try:
                field = value[name](**arguments) if callable(value[name]) else value[name]
            except FieldError as error:
                field = None
                self.errors.append(
                    {"type": error.args[0], "path": [*path, alias], "message": error.args[1]})
            result[alias] = self.select(field, below, [*path, alias])
        return result


def run(request, root):
    try:
        query = Query(request["query"], request["variables"])
        data = query.select(root, query.root, [])
    except Invalid as error:
        return {"errors": [{"message": str(error)}]}
    return {"data": data, **({"errors": query.errors} if query.errors else {})}
