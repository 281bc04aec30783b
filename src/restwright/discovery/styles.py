"""How the inputs of an operation are written on the wire, as `runner.encoding` reads it from a step."""

from restwright.discovery.fields import STEP_LOCATIONS, USUAL, Form, body_schema, media_of, parts_of
from restwright.discovery.places import BODY
from restwright.readers import names
from restwright.spec import Media, Operation, Parameter, Schema, is_json


def styles_of(operation: Operation, media: Media | None = None, form: Form = USUAL) -> dict[str, str]:
    """Only what is not the default. `media` is one of the operation's other bodies."""
    styles = {}
    for parameter in operation.parameters:
        style = _parameter_style(operation, parameter, form)
        if style:
            styles[f"{STEP_LOCATIONS[parameter.location]}.{parameter.name}"] = style
    media = media or media_of(operation, form)
    if media is None:
        return styles
    for name, (style, explode) in media.styles.items():
        styles[f"body.{name}"] = f"{style}*" if explode else style
    schema = body_schema(operation, Form(media.type, form.branch))
    if form.patch:
        styles["body"] = f"patch:{form.patch}"
    elif "xml" in media.type:
        styles |= _xml_styles(schema)
    elif media.type.startswith("multipart/"):
        for name, child in schema.properties.items():
            if is_file(child):
                kind = form.file or file_types(media, name)[0]
                styles[f"body.{name}"] = "file" if kind == "text/plain" else f"file:{kind}"
    elif is_whole_file(media):
        styles["body"] = f"file:{form.file or file_types(media)[0]}"
    return styles


def _parameter_style(operation: Operation, parameter: Parameter, form: Form) -> str:
    if parameter.location == "query" and operation.body and names.is_field_mask(parameter.name, parameter.schema):
        return "mask"
    if parameter.location == "path" and parameter.style == "simple":
        has_slashes = "/" in parameter.schema.get("pattern", "").replace("^/", "")
        if form.slashes or has_slashes:
            return "slashes"
    style = f"{parameter.style}*" if parameter.explode and parameter.style != "json" else parameter.style
    matters = parameter.schema.type in ("array", "object") or parameter.style in ("json", "label", "matrix")
    default = "form*" if parameter.location in ("query", "cookie") else "simple"
    return style if matters and style != default else ""


def _xml_styles(schema: Schema) -> dict[str, str]:
    root = schema.get("xml", {})
    styles = {"body": str(root.get("name") or schema.name or "root")}
    if root.get("namespace"):
        styles["xmlns"] = str(root["namespace"])
    for field in (part for top in parts_of(BODY, schema) for part in (top, *top.parts)):
        xml = field.schema.get("xml", {})
        if xml.get("name"):
            styles[f"xml.{field.name}"] = str(xml["name"])
        if xml.get("attribute"):
            styles[f"body.{field.name}"] = "attribute"
        elif xml.get("wrapped"):
            styles[f"body.{field.name}"] = f"wrapped:{field.one.get('xml', {}).get('name', field.name)}"
    return styles


def is_file(schema: Schema) -> bool:
    one = schema.items if schema.type == "array" else schema
    return one.get("format") == "binary" or bool(one.get("contentMediaType"))


def is_whole_file(media: Media) -> bool:
    """Whether the body is a file, and not a structure or a text."""
    if is_json(media.type) or media.schema.properties or "form" in media.type or "xml" in media.type:
        return False
    return is_file(media.schema) or not media.type.startswith(("text/plain", "*/"))


def file_types(media: Media, part: str = "") -> list[str]:
    """The kinds of file to try as a part of a form, or as the whole body."""
    if not part:
        return names.file_types(media.type)
    schema = media.schema.at((part,))
    documented = media.part_types.get(part) or schema.get("contentMediaType", "")
    return names.file_types(documented, part, schema.description)


def media_type_of(operation: Operation, form: Form = USUAL) -> str | None:
    media = media_of(operation, form)
    if media is None or (operation.method in ("GET", "HEAD") and not operation.body_required):
        return None
    if "*" not in (form.media or media.type):
        return form.media or media.type
    return form.file or file_types(media)[0] if is_whole_file(media) else "application/json"


def accept_for(operation: Operation) -> str | None:
    """The vendor's media type, where the document offers no plain JSON."""
    successes = [response for status, response in operation.responses.items() if status.startswith("2")]
    offered = [kind for response in successes for kind in response.content]
    if any(kind.partition(";")[0] in ("application/json", "*/*") for kind in offered):
        return None
    return next(filter(is_json, offered), None)
