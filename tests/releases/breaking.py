"""Finds what an OpenAPI document takes away from programs written against an earlier one."""

UPPER_BOUNDS = ("maximum", "maxLength", "maxItems")
LOWER_BOUNDS = ("minimum", "minLength", "minItems")


def breaking_changes(old, new):
    return list(_Comparison(old, new).changes())


class _Comparison:
    def __init__(self, old, new):
        self.old, self.new = old, new

    def changes(self):
        for path, operations in self.old["paths"].items():
            for method, before in operations.items():
                place, after = f"{method.upper()} {path}", self.new["paths"].get(path, {}).get(method)
                if after is None:
                    yield f"{place} is gone"
                    continue
                yield from self.schemas(f"{place} ?", _parameters(before), _parameters(after), sent=True)
                yield from self.bodies(place, before.get("requestBody"), after.get("requestBody"), sent=True)
                for status, reply in before["responses"].items():
                    if status not in after["responses"]:
                        yield f"{place} no longer answers {status}"
                    else:
                        yield from self.bodies(f"{place} {status}", reply, after["responses"][status], sent=False)

    def bodies(self, place, before, after, sent):
        for media, body in (before or {}).get("content", {}).items():
            if media not in (after or {}).get("content", {}):
                yield f"{place} has lost {media}"
            else:
                yield from self.schemas(f"{place} ", body["schema"], after["content"][media]["schema"], sent)

    def schemas(self, place, before, after, sent):
        """What a program sends may only be accepted more widely; what it is given may only be more exact."""
        before, after = _resolved(before, self.old), _resolved(after, self.new)
        narrow, wide = (before, after) if sent else (after, before)
        if _types(wide) and not _types(narrow) <= _types(wide):
            yield f"{place} has another type"
        if sent and "enum" in after and not ("enum" in before and set(before["enum"]) <= set(after["enum"])):
            yield f"{place} takes fewer values"
        if sent and _tighter(before, after):
            yield f"{place} has a tighter limit"
        for name in set(wide.get("required", ())) - set(narrow.get("required", ())):
            yield f"{place}.{name} is now {'required' if sent else 'optional'}"
        for name, field in before.get("properties", {}).items():
            if name in after.get("properties", {}):
                yield from self.schemas(f"{place}.{name}", field, after["properties"][name], sent)
            else:
                yield f"{place}.{name} is gone"
        if "items" in before and "items" in after:
            yield from self.schemas(f"{place}[]", before["items"], after["items"], sent)


def _parameters(operation):
    parameters = operation.get("parameters", ())
    required = [each["name"] for each in parameters if each.get("required")]
    return {"properties": {each["name"]: each["schema"] for each in parameters}, "required": required}


def _resolved(schema, document):
    """The schema with its reference followed, and its alternatives, such as "an object or null", taken together."""
    if "$ref" in schema:
        return _resolved(document["components"]["schemas"][schema["$ref"].rpartition("/")[2]], document)
    parts = [_resolved(part, document) for word in ("allOf", "oneOf", "anyOf") for part in schema.get(word, ())]
    merged = {name: value for part in (*parts, schema) for name, value in part.items()}
    return merged | {"type": sorted(set().union(*map(_types, (*parts, schema))))}


def _types(schema):
    types = schema.get("type", ())
    return {types} if isinstance(types, str) else set(types)


def _tighter(before, after):
    lowered = any(after[name] < before.get(name, float("inf")) for name in UPPER_BOUNDS if name in after)
    return lowered or any(after[name] > before.get(name, float("-inf")) for name in LOWER_BOUNDS if name in after)
