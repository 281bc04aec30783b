"""Do published documents load, and are the sample requests of `restwright inspect` valid?

    python benchmarks/documents.py FOLDER

FOLDER holds the documents and an index.tsv with the columns `file` and `operations`. Samples are judged against the
document as it is written, by PyYAML and jsonschema; no code of restwright takes part in that. The exit status is 1
unless every document has its count and 99% of the samples are valid.
"""

import csv
import json
import re
import resource
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

import jsonschema
import regex  # unlike re, it knows \p{L}
import yaml

TARGET = 0.99
ONE_CHILD = ("items", "additionalProperties", "not", "if", "then", "else", "propertyNames", "contains")


class Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
    """Without the YAML 1.1 types that JSON lacks: dates, `=`, and yes, no, on and off."""


for tag in ("timestamp", "value"):
    Loader.add_constructor(f"tag:yaml.org,2002:{tag}", lambda _, node: node.value)
Loader.add_constructor(
    "tag:yaml.org,2002:bool", lambda _, node: {"true": True, "false": False}.get(node.value.lower(), node.value)
)


@cache
def read(uri):
    text = Path(unquote(urlsplit(uri).path)).read_text("utf-8-sig")
    if text.lstrip().startswith("{"):
        return json.loads(text)
    return json.loads(json.dumps(yaml.load(re.sub(r"(?m)^ *\t[ \t]*(?=#|$)", "", text), Loader)))


def locate(reference, base):
    file, _, pointer = reference.partition("#")
    uri = urljoin(base, file.rstrip("/"))
    node = read(uri)
    for token in filter(None, pointer.split("/")):
        key = unquote(token).replace("~1", "/").replace("~0", "~")
        node = node[int(key) if isinstance(node, list) else key]
    return node, uri


def follow(node, base):
    while "$ref" in node:
        node, base = locate(node["$ref"], base)
    return node, base


def as_json_schema(raw, base, definitions):
    """OpenAPI's own keywords in the terms of JSON Schema, for a request."""
    if not isinstance(raw, dict):
        return raw
    node = {key: value for key, value in raw.items() if key not in ("$id", "$schema", "$recursiveRef")}
    if "$ref" in raw:
        target, file = locate(raw["$ref"], base)
        name = str(id(target))
        if name not in definitions:
            definitions[name] = {}
            definitions[name] = as_json_schema(target, file, definitions)
        node["$ref"] = f"#/$defs/{name}"
    for key in node.keys() & ONE_CHILD:
        node[key] = as_json_schema(raw[key], base, definitions)
    for key in node.keys() & {"allOf", "anyOf", "oneOf", "prefixItems"}:
        node[key] = [as_json_schema(child, base, definitions) for child in raw[key]]
    for key in node.keys() & {"properties", "patternProperties"}:
        node[key] = {name: as_json_schema(child, base, definitions) for name, child in raw[key].items()}
    if isinstance(required := node.pop("required", None), list):
        properties = raw.get("properties", {})
        node["required"] = [n for n in required if not follow(properties.get(n, {}), base)[0].get("readOnly")]
    for plain, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and plain in node:
            node[exclusive] = node.pop(plain)
    if node.get("type") == "file":
        node["type"] = "string"
    return {"anyOf": [node, {"type": "null"}]} if raw.get("nullable") or raw.get("x-nullable") else node


def inputs(uri, operation, sample):
    """The name, value, schema and file of each part that the request must have. A part that is absent raises."""
    method, _, path = operation.partition(" ")
    item, home = follow(read(uri)["paths"][path], uri)
    raw, base = follow(item.get(method.lower()) or item["additionalOperations"][method], home)
    declared = [follow(p, home) for p in item.get("parameters", [])]
    declared += [follow(p, base) for p in raw.get("parameters", [])]
    for (place, name), (parameter, file) in {(p["in"], p["name"]): (p, file) for p, file in declared}.items():
        schema = next(iter(parameter.get("content", {}).values()), parameter).get("schema", parameter)
        managed = place == "header" and name.lower() in ("accept", "content-type", "authorization")
        if place == "body":
            yield "body", sample["body"], schema, file
        elif place == "querystring":
            yield name, sample.get("query", {}), schema, file
        elif place == "formData" and (parameter.get("required") or name in sample["body"]):
            yield name, sample["body"][name], schema, file
        elif parameter.get("required") and not managed and (place != "path" or f"{{{name}}}" in path):
            yield name, sample[place][name], schema, file
    body, file = follow(raw.get("requestBody", {}), base)
    if body.get("content"):
        media, file = follow(body["content"][sample["media_type"]], file)
        yield "body", sample["body"], media.get("schema", {}), file


def pattern(validator, expression, value, schema):
    if isinstance(value, str) and not regex.search(expression, value):
        yield jsonschema.ValidationError(f"{value!r} does not match {expression!r}")


Validator = jsonschema.validators.extend(jsonschema.Draft202012Validator, {"pattern": pattern})


def fault(uri, entry):
    """Why the sample is not valid. One that cannot be judged is not valid either."""
    try:
        for name, value, raw, base in inputs(uri, entry["operation"], entry["sample"]):
            definitions = {}
            schema = {"allOf": [as_json_schema(raw, base, definitions)], "$defs": definitions}
            for error in Validator(schema, format_checker=Validator.FORMAT_CHECKER).iter_errors(value):
                return f"{name}{error.json_path[1:]}: {error.message[-110:]}"
    except Exception as error:
        return f"cannot be judged: {error!r:.110}"
    return None


def inspect(document):
    """The operations that the command lists, and its CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "restwright", "inspect", document, "--json", "result.json"]
        failed = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL).returncode
        operations = [] if failed else json.loads(Path(folder, "result.json").read_text())["operations"]
    return operations, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main(folder):
    with (folder / "index.tsv").open(newline="") as index:
        rows = list(csv.DictReader(index, delimiter="\t"))
    loaded = valid = total = 0
    for row in rows:
        document, expected = (folder / row["file"]).resolve(), int(row["operations"])
        operations, seconds = inspect(document)
        faults = {entry["operation"]: why for entry in operations if (why := fault(document.as_uri(), entry))}
        good = len(operations) - len(faults)
        loaded, valid, total = loaded + (len(operations) == expected), valid + good, total + expected
        print(f"{row['file']:<44} {len(operations):>5} of {expected:<5} loaded {good:>5} valid {seconds:5.1f} s CPU")
        for operation, why in faults.items():
            print(f"    {operation}: {why}")
    print(f"{loaded} of {len(rows)} documents load with their count.")
    print(f"{valid} of {total} operations ({valid / total:.1%}) have a valid sample.")
    return 0 if loaded == len(rows) and valid >= TARGET * total else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
