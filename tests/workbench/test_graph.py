import json

from restwright.spec import parse_document
from restwright.workbench.web.graph import picture


def test_a_parent_stands_before_its_children_and_a_bulk_deletion_with_what_it_deletes():
    by_id = {"parameters": [{"name": "id", "in": "query", "schema": {"type": "string"}}]}
    favourite = {"parameters": [{"name": "book_id", "in": "query", "schema": {"type": "string"}}]}
    paths = {
        "/shelves": {"get": {}, "post": {}},
        "/shelves/{id}": {"get": {}, "put": favourite},
        "/shelves/{shelf_id}/books": {"get": {}, "post": {}, "delete": by_id},
        "/shelves/{shelf_id}/books/{id}": {"get": {}},
    }
    drawn = picture(parse_document(json.dumps({"openapi": "3.0.0", "info": {"title": "Library"}, "paths": paths})))
    shelf, book = sorted(drawn.boxes, key=lambda box: box.x)
    assert (shelf.label, book.label, len(drawn.arrows)) == ("shelf", "book", 1)
    assert "DELETE /shelves/{shelf_id}/books" in book.operations
