"""Operations and servers, in every dialect."""

import pytest

from restwright.discovery import Graph
from restwright.spec import parse_document
from tests.spec.documents import HEAD, OK, api_of, valid_sample

JSON_BODY = {"content": {"application/json": {"schema": {"type": "integer"}}}}


def operations(paths, dialect="3.0.3", **rest):
    key = "swagger" if dialect == "2.0" else "openapi"
    return api_of({key: dialect, "paths": paths, **rest}).operations


@pytest.mark.parametrize("dialect", ["2.0", "3.0.3", "3.1.0", "3.2.0"])
def test_every_dialect_gives_the_same_operation(dialect):
    record = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}
    id = {"name": "id", "in": "path", "required": True}
    if dialect == "2.0":
        parameters = [id | {"type": "integer"}, {"name": "b", "in": "body", "required": True, "schema": record}]
        put = {"parameters": parameters, "responses": {"200": {"schema": record}}}
    else:
        content = {"content": {"application/json": {"schema": record}}}
        put = {"parameters": [id | {"schema": {"type": "integer"}}], "responses": {"200": content}}
        put["requestBody"] = content | {"required": True}
    operation = operations({"/a/{id}": {"put": put}}, dialect)["PUT /a/{id}"]
    assert (operation.body.type, operation.body_required) == ("application/json", True)
    assert operation.body.schema.required == operation.returns.required == ["n"]
    assert isinstance(valid_sample(operation)["path"]["id"], int)


def test_swagger_forms_files_and_collections():
    parameters = [
        {"name": "scan", "in": "formData", "type": "file", "required": True},
        {"name": "tags", "in": "query", "type": "array", "items": {"type": "string"}, "collectionFormat": "pipes"},
    ]
    operation = operations({"/a": {"post": {"parameters": parameters}}}, "2.0")["POST /a"]
    assert (operation.body.type, operation.body.schema.required) == ("multipart/form-data", ["scan"])
    assert operation.parameter("query", "tags").style == "pipeDelimited"


def test_missing_and_duplicate_ids_lose_no_operation():
    found = operations({"/a": {"get": {"operationId": "x"}, "put": {"operationId": "x"}, "post": {}}})
    assert list(found) == ["GET /a", "PUT /a", "POST /a"]


@pytest.mark.parametrize("method", ["get", "delete"])
def test_a_body_on_get_or_delete_is_kept(method):
    (operation,) = operations({"/a": {method: {"requestBody": JSON_BODY}}}).values()
    assert isinstance(valid_sample(operation)["body"], int)


def test_ranges_default_and_no_success_response():
    responses = {"404": {"description": "a"}, "4xx": {"description": "b"}, "default": {"description": "c"}}
    operation = operations({"/a": {"get": {"responses": responses}}})["GET /a"]
    assert [operation.response(status).description for status in (404, 409, 200)] == ["a", "b", "c"]
    assert operation.returns.accepts({"any": "thing"})


def test_a_concrete_media_type_is_preferred_to_a_wildcard_and_a_wildcard_answer_is_json():
    wildcard = {"*/*": {"schema": {"type": "integer"}}}
    post = {"requestBody": {"content": wildcard | JSON_BODY["content"]}, "responses": {"200": {"content": wildcard}}}
    operation = operations({"/a": {"post": post}})["POST /a"]
    assert (operation.body.type, operation.returns.type) == ("application/json", "integer")


@pytest.mark.parametrize(
    ("path", "variables"),
    [("/#Action=Send", []), ("/a?beta=true", []), ("/files/{name}.{kind}", ["name", "kind"]), ("/{id}:go", ["id"])],
)
def test_odd_paths_keep_their_spelling_and_undeclared_variables_get_values(path, variables):
    operation = operations({path: {"get": {"responses": OK}}})[f"GET {path}"]
    assert list(valid_sample(operation).get("path", {})) == variables


def test_query_additional_operations_and_querystring_of_3_2():
    schema = {"required": ["q"], "properties": {"q": {"type": "string"}}}
    whole = {"in": "querystring", "name": "s", "content": {"application/x-www-form-urlencoded": {"schema": schema}}}
    found = operations({"/a": {"query": {"parameters": [whole]}, "additionalOperations": {"COPY": {}}}}, "3.2.0")
    assert list(found) == ["QUERY /a", "COPY /a"]
    assert found["QUERY /a"].parameter("query", "q").required


def test_an_operation_overrides_a_parameter_of_its_path():
    shared = [{"name": n, "in": "query", "schema": {"type": "string"}} for n in "ab"]
    own = [{"name": "a", "in": "query", "schema": {"type": "integer"}}]
    operation = operations({"/a": {"parameters": shared, "get": {"parameters": own}}})["GET /a"]
    assert {p.name: p.schema.type for p in operation.parameters} == {"a": "integer", "b": "string"}


def test_one_broken_operation_is_a_warning_and_the_rest_load():
    paths = {"/a": {"get": {"parameters": [{"$ref": "#/nowhere"}]}, "put": "soon", "post": {"responses": OK}}}
    api = api_of({"openapi": "3.0.3", "paths": paths | {"/b": {"$ref": "#/paths/~1b"}}})
    assert [name for name, operation in api.operations.items() if not operation.problem] == ["POST /a"]
    assert [warning.split(":")[0] for warning in api.warnings] == ["GET /a", "PUT /a", "/b"]


@pytest.mark.parametrize(
    ("servers", "base_path"),
    [
        ("", ""),
        ("servers: []", ""),
        ("servers: [{url: /v1/}]", "/v1"),
        ("servers: [{url: v1}]", "/v1"),
        ("servers: [{url: 'https://api.example.test/v2'}, {url: /other}]", "/v2"),
        ("servers: [{url: api.example.test/v2}]", "/v2"),
        ("servers: [{url: '{scheme}://{host}/api/{v}', variables: {v: {default: 3}}}]", "/api/3"),
        ("basePath: /old/\nhost: api.example.test", "/old"),
    ],
)
def test_servers_give_a_base_path_and_never_a_host(servers, base_path):
    api = parse_document(f"{HEAD}paths: {{}}\n{servers}\n")
    assert (api.base_path, api.origin) == (base_path, None)


def test_a_document_without_paths_loads_with_a_warning():
    api = parse_document("openapi: 3.1.0\nwebhooks: {ping: {post: {}}}\n")
    assert (api.operations, api.warnings) == ({}, ["the document has no operations"])


def test_operations_on_the_root_path_can_be_inspected():
    body = {"content": {"application/json": {"schema": {"properties": {"image_id": {"type": "string"}}}}}}
    paths = {"/#Target=Describe": {"post": {"requestBody": body}}, "/": {"put": {"requestBody": body}}}
    paths |= {"/images": {"post": {"requestBody": JSON_BODY}}, "/images/{id}": {"get": {}}}
    assert any(consumer.name == "PUT /" for _, consumer, _ in Graph(operations(paths).values()).edges())


@pytest.mark.parametrize(
    ("more", "style"),
    [({}, ("form", False)), ({"collectionFormat": "multi"}, ("form", True))],
)
def test_a_list_in_a_swagger_form_is_joined_by_default(more, style):
    post = {"parameters": [{"in": "formData", "name": "tags", "type": "array", **more}], "responses": OK}
    assert api_of({"swagger": "2.0", "paths": {"/a": {"post": post}}}).operations["POST /a"].body.styles == {
        "tags": style
    }


def test_an_object_in_a_form_is_json_unless_it_has_a_style():
    schema = {"properties": {name: {"type": "object"} for name in "ab"}}
    form = {"schema": schema, "encoding": {"b": {"style": "deepObject", "explode": True}}}
    post = {"requestBody": {"content": {"application/x-www-form-urlencoded": form}}, "responses": OK}
    styles = api_of({"openapi": "3.0.3", "paths": {"/a": {"post": post}}}).operations["POST /a"].body.styles
    assert styles == {"a": ("json", False), "b": ("deepObject", True)}


def test_the_server_of_one_operation_gives_its_base_path():
    api = api_of({"openapi": "3.0.3", "paths": {"/a": {"get": {"servers": [{"url": "/v2"}], "responses": OK}}}})
    assert (api.base_path, api.operations["GET /a"].base_path, api.warnings) == ("", "/v2", [])
