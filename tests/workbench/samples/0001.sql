-- A workbench at schema 0001, as restwright 0.1 wrote it, without the queue's own tables. Never edit it.
BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL,
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE calls (
	script_id INTEGER NOT NULL,
	operation TEXT NOT NULL,
	status INTEGER NOT NULL,
	received BOOLEAN NOT NULL,
	PRIMARY KEY (script_id, operation, status, received),
	FOREIGN KEY(script_id) REFERENCES scripts (id) ON DELETE CASCADE
);
INSERT INTO "calls" VALUES(1,'DELETE /bookings/{id}',0,0);
INSERT INTO "calls" VALUES(1,'DELETE /rooms/{id}',0,0);
INSERT INTO "calls" VALUES(1,'PATCH /bookings/{id}',0,0);
INSERT INTO "calls" VALUES(1,'PATCH /bookings/{id}',200,0);
INSERT INTO "calls" VALUES(1,'POST /bookings',0,0);
INSERT INTO "calls" VALUES(1,'POST /bookings',201,0);
INSERT INTO "calls" VALUES(1,'POST /rooms',0,0);
INSERT INTO "calls" VALUES(1,'POST /rooms',201,0);
INSERT INTO "calls" VALUES(2,'DELETE /bookings/{id}',0,0);
INSERT INTO "calls" VALUES(2,'DELETE /rooms/{id}',0,0);
INSERT INTO "calls" VALUES(2,'GET /bookings/{id}',0,0);
INSERT INTO "calls" VALUES(2,'GET /bookings/{id}',200,0);
INSERT INTO "calls" VALUES(2,'PATCH /bookings/{id}',0,0);
INSERT INTO "calls" VALUES(2,'PATCH /bookings/{id}',200,0);
INSERT INTO "calls" VALUES(2,'POST /bookings',0,0);
INSERT INTO "calls" VALUES(2,'POST /bookings',201,0);
INSERT INTO "calls" VALUES(2,'POST /rooms',0,0);
INSERT INTO "calls" VALUES(2,'POST /rooms',201,0);
INSERT INTO "calls" VALUES(1,'DELETE /bookings/{id}',204,1);
INSERT INTO "calls" VALUES(1,'DELETE /rooms/{id}',204,1);
INSERT INTO "calls" VALUES(1,'PATCH /bookings/{id}',200,1);
INSERT INTO "calls" VALUES(1,'POST /bookings',201,1);
INSERT INTO "calls" VALUES(1,'POST /rooms',201,1);
INSERT INTO "calls" VALUES(2,'DELETE /bookings/{id}',204,1);
INSERT INTO "calls" VALUES(2,'DELETE /rooms/{id}',204,1);
INSERT INTO "calls" VALUES(2,'GET /bookings/{id}',200,1);
INSERT INTO "calls" VALUES(2,'PATCH /bookings/{id}',200,1);
INSERT INTO "calls" VALUES(2,'POST /bookings',201,1);
INSERT INTO "calls" VALUES(2,'POST /rooms',201,1);
CREATE TABLE findings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	project_id INTEGER NOT NULL,
	version INTEGER NOT NULL,
	"key" TEXT NOT NULL,
	severity TEXT NOT NULL,
	"check" TEXT NOT NULL,
	operation TEXT NOT NULL,
	summary TEXT NOT NULL,
	verdict TEXT NOT NULL,
	reason TEXT NOT NULL,
	seen DOUBLE NOT NULL,
	finding TEXT NOT NULL,
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE,
	UNIQUE (project_id, "key")
);
INSERT INTO "findings" VALUES(1,1,2,'b47d5e','bug','lost-write','PATCH /bookings/{id}','The booking''s note was accepted but does not read back.','accepted','',1.79817550498545813564e+09,'{"id": "b47d5e", "check": "lost-write", "severity": "bug", "ground": "consistency", "source": "probe", "status": "new", "operation": "PATCH /bookings/{id}", "related_operations": ["GET /bookings/{id}"], "summary": "The booking''s note was accepted but does not read back.", "scenario": {"title": "PATCH on a booking reads back", "steps": [{"name": "room", "operation": "POST /rooms", "body": {"name": {"$": "unique(''amber??????'')"}, "rate": 80}, "media_type": "application/json", "effect": {"kind": "create"}, "creates": {"kind": "/rooms/{}", "location": "/rooms/{id}", "path": {"id": {"$": "room.body.id"}}, "keys": [{"$": "room.body.id"}], "undo": {"name": "undo", "operation": "DELETE /rooms/{id}", "path": {"id": {"$": "room.body.id"}}}}, "status": 201}, {"name": "booking", "operation": "POST /bookings", "body": {"guest": "Okafor", "nights": 16, "room_id": {"$": "room.body.id"}, "note": "Arrives late"}, "media_type": "application/json", "effect": {"kind": "create", "refers": {"body.room_id": "/rooms/{}"}}, "creates": {"kind": "/bookings/{}", "location": "/bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "keys": [{"$": "booking.body.id"}], "undo": {"name": "undo", "operation": "DELETE /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}}}, "status": 201}, {"name": "update", "operation": "PATCH /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "body": {"note": {"$": "unique(''Amber grove ??????'')"}}, "media_type": "application/json", "after": ["booking"], "status": 200}, {"name": "read", "operation": "GET /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "after": ["update", "booking"], "checks": [{"name": "lost-write", "expect": "same(read.body.note, update.request.body.note)", "summary": "The booking''s note was accepted but does not read back.", "ground": "consistency", "given": "update.ok and read.ok and read.body is not missing", "operation": "PATCH /bookings/{id}", "field": "note"}], "effect": {"kind": "read"}, "status": 200}]}, "subject": "note", "expected": "\"Amber grove xbbphe\"", "actual": "\"Arrives late\"", "reproduced": 2, "attempts": 2, "evidence": [{"step": "room", "user": "first", "method": "POST", "url": "http://127.0.0.1:35923/rooms", "status": 201, "request_headers": {"Content-Type": "application/json"}, "request_body": "{\"name\": \"amberfuzahe\", \"rate\": 80}", "response": "{\"view\": \"garden\", \"name\": \"amberfuzahe\", \"rate\": 80, \"id\": 23}"}, {"step": "booking", "user": "first", "method": "POST", "url": "http://127.0.0.1:35923/bookings", "status": 201, "request_headers": {"Content-Type": "application/json"}, "request_body": "{\"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 23, \"note\": \"Arrives late\"}", "response": "{\"id\": 24, \"note\": \"Arrives late\", \"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 23, \"status\": \"held\"}"}, {"step": "update", "user": "first", "method": "PATCH", "url": "http://127.0.0.1:35923/bookings/24", "status": 200, "request_headers": {"Content-Type": "application/json"}, "request_body": "{\"note\": \"Amber grove xbbphe\"}", "response": "{\"id\": 24, \"note\": \"Amber grove xbbphe\", \"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 23, \"status\": \"held\"}"}, {"step": "read", "user": "first", "method": "GET", "url": "http://127.0.0.1:35923/bookings/24", "status": 200, "response": "{\"id\": 24, \"note\": \"Arrives late\", \"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 23, \"status\": \"held\"}"}]}');
CREATE TABLE jobs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	project_id INTEGER NOT NULL,
	kind TEXT NOT NULL,
	arguments TEXT NOT NULL,
	lane TEXT NOT NULL,
	state TEXT NOT NULL,
	cancelling BOOLEAN NOT NULL,
	attempt INTEGER NOT NULL,
	worker TEXT NOT NULL,
	created DOUBLE NOT NULL,
	started DOUBLE,
	ended DOUBLE,
	phase TEXT NOT NULL,
	done INTEGER NOT NULL,
	total INTEGER NOT NULL,
	summary TEXT NOT NULL,
	log TEXT NOT NULL,
	recent TEXT NOT NULL,
	checkpoint TEXT NOT NULL,
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "jobs" VALUES(1,1,'propose','{"operations": ["PATCH /bookings/{id}"], "level": "all", "scenarios": [], "scripts": [], "comment": ""}','http://127.0.0.1:35923 0','done',0,1,'worker',1.79817548920302057264e+09,1.79817548991576647756e+09,1.79817550650426769259e+09,'cleaning up',263,1050,'13 new scenarios.','["Testing http://127.0.0.1:35923. Writes: own.", "Found: bug at PATCH /bookings/{id}. The booking''s note was accepted but does not read back.", "Coverage of the document: 11 of 11 operations, 7 of 11 parameters, 27 of 36 statuses.", "Reached 11 of 11 operations in 263 requests and 14.6 s. Created 54 resources, removed 54."]','[{"method": "GET", "url": "http://127.0.0.1:35923/bookings/53", "status": 200}, {"method": "PATCH", "url": "http://127.0.0.1:35923/bookings/53", "status": 400}, {"method": "GET", "url": "http://127.0.0.1:35923/bookings/53", "status": 200}, {"method": "DELETE", "url": "http://127.0.0.1:35923/bookings/53", "status": 204}, {"method": "POST", "url": "http://127.0.0.1:35923/bookings", "status": 201}, {"method": "DELETE", "url": "http://127.0.0.1:35923/bookings/54", "status": 204}, {"method": "POST", "url": "http://127.0.0.1:35923/bookings", "status": 201}, {"method": "DELETE", "url": "http://127.0.0.1:35923/bookings/55", "status": 204}, {"method": "DELETE", "url": "http://127.0.0.1:35923/rooms/5", "status": 204}, {"method": "DELETE", "url": "http://127.0.0.1:35923/bookings/4", "status": 204}, {"method": "DELETE", "url": "http://127.0.0.1:35923/rooms/3", "status": 204}, {"method": "DELETE", "url": "http://127.0.0.1:35923/rooms/2", "status": 204}]','{}');
INSERT INTO "jobs" VALUES(2,1,'script','{"operations": [], "level": "all", "scenarios": [], "scripts": [], "comment": ""}','project 1','done',0,1,'worker',1.79817551019669198989e+09,1.7981755109529869557e+09,1.79817551860967779161e+09,'writing scripts',2,2,'Wrote 2 scripts for 2 scenarios.','[]','[]','{}');
INSERT INTO "jobs" VALUES(3,1,'execute','{"operations": [], "level": "all", "scenarios": [], "scripts": [], "comment": ""}','http://127.0.0.1:35923 0','done',0,1,'worker',1.79817552075324797625e+09,1.79817552160995507235e+09,1.79817553152769637105e+09,'running scripts',2,2,'2 scripts: 1 passed, 1 xfailed.','[]','[{"method": "POST", "url": "http://127.0.0.1:35923/rooms", "status": 201}, {"method": "POST", "url": "http://127.0.0.1:35923/bookings", "status": 201}, {"method": "PATCH", "url": "http://127.0.0.1:35923/bookings/57", "status": 200}, {"method": "DELETE", "url": "http://127.0.0.1:35923/bookings/57", "status": 204}, {"method": "DELETE", "url": "http://127.0.0.1:35923/rooms/56", "status": 204}, {"method": "POST", "url": "http://127.0.0.1:35923/rooms", "status": 201}, {"method": "POST", "url": "http://127.0.0.1:35923/bookings", "status": 201}, {"method": "PATCH", "url": "http://127.0.0.1:35923/bookings/59", "status": 200}, {"method": "GET", "url": "http://127.0.0.1:35923/bookings/59", "status": 200}, {"method": "DELETE", "url": "http://127.0.0.1:35923/bookings/59", "status": 204}, {"method": "DELETE", "url": "http://127.0.0.1:35923/rooms/58", "status": 204}]','{"running": [], "last": 2, "outcomes": {"passed": 1, "xfailed": 1}}');
CREATE TABLE journal_lines (
	id INTEGER NOT NULL,
	job_id INTEGER NOT NULL,
	file TEXT NOT NULL,
	text TEXT NOT NULL,
	PRIMARY KEY (id),
	FOREIGN KEY(job_id) REFERENCES jobs (id) ON DELETE CASCADE
);
CREATE TABLE mentions (
	scenario_id INTEGER NOT NULL,
	operation_id INTEGER NOT NULL,
	position INTEGER NOT NULL,
	PRIMARY KEY (scenario_id, operation_id),
	FOREIGN KEY(operation_id) REFERENCES operations (id) ON DELETE CASCADE,
	FOREIGN KEY(scenario_id) REFERENCES scenarios (id) ON DELETE CASCADE
);
INSERT INTO "mentions" VALUES(1,2,0);
INSERT INTO "mentions" VALUES(1,7,1);
INSERT INTO "mentions" VALUES(1,9,2);
INSERT INTO "mentions" VALUES(5,2,0);
INSERT INTO "mentions" VALUES(5,7,1);
INSERT INTO "mentions" VALUES(5,9,2);
INSERT INTO "mentions" VALUES(5,8,3);
INSERT INTO "mentions" VALUES(13,2,0);
INSERT INTO "mentions" VALUES(13,7,1);
INSERT INTO "mentions" VALUES(13,10,2);
INSERT INTO "mentions" VALUES(13,8,3);
INSERT INTO "mentions" VALUES(13,9,4);
CREATE TABLE operations (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	project_id INTEGER NOT NULL,
	name TEXT NOT NULL,
	position INTEGER NOT NULL,
	section TEXT NOT NULL,
	summary TEXT NOT NULL,
	codes TEXT NOT NULL,
	removed BOOLEAN NOT NULL,
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE,
	UNIQUE (project_id, name)
);
INSERT INTO "operations" VALUES(1,1,'GET /rooms',0,'rooms','List rooms','["200", "400", "401"]',0);
INSERT INTO "operations" VALUES(2,1,'POST /rooms',1,'rooms','Add a room','["201", "400", "401"]',0);
INSERT INTO "operations" VALUES(3,1,'GET /rooms/{id}',2,'rooms','Read a room','["200", "401", "404"]',0);
INSERT INTO "operations" VALUES(4,1,'PUT /rooms/{id}',3,'rooms','Replace a room','["200", "400", "401", "404"]',0);
INSERT INTO "operations" VALUES(5,1,'DELETE /rooms/{id}',4,'rooms','Remove a room','["204", "401", "404"]',0);
INSERT INTO "operations" VALUES(6,1,'GET /bookings',5,'bookings','List my bookings','["200", "401"]',0);
INSERT INTO "operations" VALUES(7,1,'POST /bookings',6,'bookings','Book a room','["201", "400", "401", "404"]',0);
INSERT INTO "operations" VALUES(8,1,'GET /bookings/{id}',7,'bookings','Read a booking','["200", "401", "404"]',0);
INSERT INTO "operations" VALUES(9,1,'PATCH /bookings/{id}',8,'bookings','Change a booking','["200", "400", "401", "404"]',0);
INSERT INTO "operations" VALUES(10,1,'DELETE /bookings/{id}',9,'bookings','Remove a booking','["204", "401", "404"]',0);
INSERT INTO "operations" VALUES(11,1,'POST /bookings/{id}/confirm',10,'bookings','Confirm a booking','["200", "401", "404", "409"]',0);
INSERT INTO "operations" VALUES(12,1,'POST /bookings/{id}/cancel',11,'bookings','Cancel a booking','["200", "401", "404", "409"]',0);
CREATE TABLE projects (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	version INTEGER NOT NULL,
	name TEXT NOT NULL,
	url TEXT NOT NULL,
	writes TEXT NOT NULL,
	users TEXT NOT NULL,
	settings TEXT NOT NULL,
	rules TEXT NOT NULL,
	parallel_jobs INTEGER NOT NULL
);
INSERT INTO "projects" VALUES(1,1,'Guest house','http://127.0.0.1:35923','default','[{"name": "alice", "variable": "ALICE_TOKEN", "header": "Authorization", "scheme": "Bearer"}, {"name": "bob", "variable": "BOB_TOKEN", "header": "Authorization", "scheme": "Bearer"}]','','',1);
CREATE TABLE revisions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	project_id INTEGER NOT NULL,
	created DOUBLE NOT NULL,
	source TEXT NOT NULL,
	digest TEXT NOT NULL,
	files TEXT NOT NULL,
	changes TEXT NOT NULL,
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "revisions" VALUES(1,1,1.79817548759848976134e+09,'http://127.0.0.1:35923/openapi.yaml','15d8e9058db18dd27ca04a3a7a76b12d59e8410420b227d6205940ad9e76dc02','{"http://127.0.0.1:35923/openapi.yaml": {"openapi": "3.1.0", "info": {"title": "Guest house", "version": "1", "description": "Rooms are shared by all staff. A booking is private to whoever made it."}, "security": [{"token": []}], "paths": {"/rooms": {"get": {"summary": "List rooms", "parameters": [{"name": "max_rate", "in": "query", "description": "Inclusive.", "schema": {"type": "number", "minimum": 0}}, {"name": "view", "in": "query", "schema": {"$ref": "#/components/schemas/View"}}, {"name": "limit", "in": "query", "schema": {"type": "integer", "minimum": 1, "maximum": 100, "default": 20}}, {"name": "offset", "in": "query", "schema": {"type": "integer", "minimum": 0, "default": 0}}], "responses": {"200": {"description": "One page of rooms", "content": {"application/json": {"schema": {"type": "object", "required": ["items", "total"], "properties": {"items": {"type": "array", "items": {"$ref": "#/components/schemas/Room"}}, "total": {"type": "integer"}}}}}}, "400": {"description": "The request is invalid"}, "401": {"description": "The token is missing or wrong"}}}, "post": {"summary": "Add a room", "requestBody": {"required": true, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Room"}}}}, "responses": {"201": {"description": "The room", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Room"}}}}, "400": {"description": "The request is invalid"}, "401": {"description": "The token is missing or wrong"}}}}, "/rooms/{id}": {"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}], "get": {"summary": "Read a room", "responses": {"200": {"description": "The room", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Room"}}}}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}}}, "put": {"summary": "Replace a room", "requestBody": {"required": true, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Room"}}}}, "responses": {"200": {"description": "The room", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Room"}}}}, "400": {"description": "The request is invalid"}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}}}, "delete": {"summary": "Remove a room", "responses": {"204": {"description": "Removed"}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}}}}, "/bookings": {"get": {"summary": "List my bookings", "responses": {"200": {"description": "The bookings", "content": {"application/json": {"schema": {"type": "array", "items": {"$ref": "#/components/schemas/Booking"}}}}}, "401": {"description": "The token is missing or wrong"}}}, "post": {"summary": "Book a room", "requestBody": {"required": true, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Booking"}}}}, "responses": {"201": {"description": "The booking", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Booking"}}}}, "400": {"description": "The request is invalid"}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}}}}, "/bookings/{id}": {"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}], "get": {"summary": "Read a booking", "responses": {"200": {"description": "The booking", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Booking"}}}}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}}}, "patch": {"summary": "Change a booking", "requestBody": {"required": true, "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Stay"}}}}, "responses": {"200": {"description": "The booking", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Booking"}}}}, "400": {"description": "The request is invalid"}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}}}, "delete": {"summary": "Remove a booking", "responses": {"204": {"description": "Removed"}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}}}}, "/bookings/{id}/confirm": {"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}], "post": {"summary": "Confirm a booking", "description": "Only a held booking can be confirmed.", "responses": {"200": {"description": "The booking", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Booking"}}}}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}, "409": {"description": "Wrong state"}}}}, "/bookings/{id}/cancel": {"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "integer"}}], "post": {"summary": "Cancel a booking", "responses": {"200": {"description": "The booking", "content": {"application/json": {"schema": {"$ref": "#/components/schemas/Booking"}}}}, "401": {"description": "The token is missing or wrong"}, "404": {"description": "There is no such record"}, "409": {"description": "Wrong state"}}}}}, "components": {"securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}, "schemas": {"View": {"type": "string", "enum": ["garden", "sea", "street"]}, "Room": {"type": "object", "required": ["id", "name", "rate"], "properties": {"id": {"type": "integer", "readOnly": true}, "name": {"type": "string", "minLength": 1, "maxLength": 60}, "rate": {"type": "number", "minimum": 1, "maximum": 900, "examples": [80]}, "view": {"$ref": "#/components/schemas/View"}}}, "Stay": {"type": "object", "properties": {"guest": {"type": "string", "minLength": 1, "maxLength": 60, "examples": ["Okafor"]}, "nights": {"type": "integer", "minimum": 1, "maximum": 30}, "note": {"type": "string", "maxLength": 200, "examples": ["Arrives late"]}}}, "Booking": {"allOf": [{"$ref": "#/components/schemas/Stay"}, {"required": ["id", "room_id", "guest", "nights", "status"], "properties": {"id": {"type": "integer", "readOnly": true}, "room_id": {"type": "integer"}, "status": {"type": "string", "enum": ["held", "confirmed", "cancelled"], "readOnly": true}}}]}}}}}','[]');
CREATE TABLE scenarios (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	project_id INTEGER NOT NULL,
	version INTEGER NOT NULL,
	operation_id INTEGER,
	category TEXT NOT NULL,
	origin TEXT NOT NULL,
	state TEXT NOT NULL,
	edited BOOLEAN NOT NULL,
	stale BOOLEAN NOT NULL,
	finding TEXT NOT NULL,
	title TEXT NOT NULL,
	original_title TEXT NOT NULL,
	comment TEXT NOT NULL,
	text TEXT NOT NULL,
	original_text TEXT NOT NULL,
	recorded TEXT,
	FOREIGN KEY(operation_id) REFERENCES operations (id) ON DELETE CASCADE,
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE
);
INSERT INTO "scenarios" VALUES(1,1,2,9,'positive','built-in','accepted',0,0,'','PATCH /bookings/{id} succeeds','PATCH /bookings/{id} succeeds','','1. Add a room (POST /rooms) with a new name and rate 80. It answers 201.
2. Book a room (POST /bookings) with guest "Okafor", nights 17 and room_id from step 1. It answers 201.
3. Change a booking (PATCH /bookings/{id}) with guest "Okafor". It answers 200.','1. Add a room (POST /rooms) with a new name and rate 80. It answers 201.
2. Book a room (POST /bookings) with guest "Okafor", nights 17 and room_id from step 1. It answers 201.
3. Change a booking (PATCH /bookings/{id}) with guest "Okafor". It answers 200.','{"version": 1, "title": "PATCH /bookings/{id} succeeds", "steps": [{"name": "room", "operation": "POST /rooms", "body": {"name": {"$": "unique(''amber??????'')"}, "rate": 80}, "media_type": "application/json", "effect": {"kind": "create"}, "creates": {"kind": "/rooms/{}", "location": "/rooms/{id}", "path": {"id": {"$": "room.body.id"}}, "keys": [{"$": "room.body.id"}], "undo": {"name": "undo", "operation": "DELETE /rooms/{id}", "path": {"id": {"$": "room.body.id"}}}}, "status": 201}, {"name": "booking", "operation": "POST /bookings", "body": {"guest": "Okafor", "nights": 17, "room_id": {"$": "room.body.id"}}, "media_type": "application/json", "effect": {"kind": "create", "refers": {"body.room_id": "/rooms/{}"}}, "creates": {"kind": "/bookings/{}", "location": "/bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "keys": [{"$": "booking.body.id"}], "undo": {"name": "undo", "operation": "DELETE /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}}}, "status": 201}, {"name": "update", "operation": "PATCH /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "body": {"guest": "Okafor"}, "media_type": "application/json", "status": 200}]}');
INSERT INTO "scenarios" VALUES(5,1,2,9,'positive','built-in','accepted',0,0,'b47d5e','PATCH on a booking reads back','PATCH on a booking reads back','','1. Add a room (POST /rooms) with a new name and rate 80. It answers 201.
2. Book a room (POST /bookings) with guest "Okafor", nights 16, room_id from step 1 and note "Arrives late". It answers 201.
3. Change a booking (PATCH /bookings/{id}) with a new note. It answers 200.
4. Read a booking (GET /bookings/{id}). It answers 200. It fails if the booking''s note was accepted but does not read back.','1. Add a room (POST /rooms) with a new name and rate 80. It answers 201.
2. Book a room (POST /bookings) with guest "Okafor", nights 16, room_id from step 1 and note "Arrives late". It answers 201.
3. Change a booking (PATCH /bookings/{id}) with a new note. It answers 200.
4. Read a booking (GET /bookings/{id}). It answers 200. It fails if the booking''s note was accepted but does not read back.','{"version": 1, "title": "PATCH on a booking reads back", "steps": [{"name": "room", "operation": "POST /rooms", "body": {"name": {"$": "unique(''amber??????'')"}, "rate": 80}, "media_type": "application/json", "effect": {"kind": "create"}, "creates": {"kind": "/rooms/{}", "location": "/rooms/{id}", "path": {"id": {"$": "room.body.id"}}, "keys": [{"$": "room.body.id"}], "undo": {"name": "undo", "operation": "DELETE /rooms/{id}", "path": {"id": {"$": "room.body.id"}}}}, "status": 201}, {"name": "booking", "operation": "POST /bookings", "body": {"guest": "Okafor", "nights": 16, "room_id": {"$": "room.body.id"}, "note": "Arrives late"}, "media_type": "application/json", "effect": {"kind": "create", "refers": {"body.room_id": "/rooms/{}"}}, "creates": {"kind": "/bookings/{}", "location": "/bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "keys": [{"$": "booking.body.id"}], "undo": {"name": "undo", "operation": "DELETE /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}}}, "status": 201}, {"name": "update", "operation": "PATCH /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "body": {"note": {"$": "unique(''Amber grove ??????'')"}}, "media_type": "application/json", "after": ["booking"], "status": 200}, {"name": "read", "operation": "GET /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "after": ["update", "booking"], "checks": [{"name": "lost-write", "expect": "same(read.body.note, update.request.body.note)", "summary": "The booking''s note was accepted but does not read back.", "ground": "consistency", "given": "update.ok and read.ok and read.body is not missing", "operation": "PATCH /bookings/{id}", "field": "note"}], "effect": {"kind": "read"}, "status": 200}]}');
INSERT INTO "scenarios" VALUES(13,1,2,NULL,'misordered','built-in','rejected',0,0,'','PATCH does not bring back a deleted booking','PATCH does not bring back a deleted booking','','1. Add a room (POST /rooms) with a new name and rate 80. It answers 201.
2. Book a room (POST /bookings) with guest "Okafor", nights 20 and room_id from step 1. It answers 201.
3. Remove a booking (DELETE /bookings/{id}). It answers 204.
4. Read a booking (GET /bookings/{id}). It is refused with 404.
5. Change a booking (PATCH /bookings/{id}) with guest "Okafor". It is refused with 404.
6. Read a booking (GET /bookings/{id}). It is refused with 404.','1. Add a room (POST /rooms) with a new name and rate 80. It answers 201.
2. Book a room (POST /bookings) with guest "Okafor", nights 20 and room_id from step 1. It answers 201.
3. Remove a booking (DELETE /bookings/{id}). It answers 204.
4. Read a booking (GET /bookings/{id}). It is refused with 404.
5. Change a booking (PATCH /bookings/{id}) with guest "Okafor". It is refused with 404.
6. Read a booking (GET /bookings/{id}). It is refused with 404.','{"version": 1, "title": "PATCH does not bring back a deleted booking", "steps": [{"name": "room", "operation": "POST /rooms", "body": {"name": {"$": "unique(''amber??????'')"}, "rate": 80}, "media_type": "application/json", "effect": {"kind": "create"}, "creates": {"kind": "/rooms/{}", "location": "/rooms/{id}", "path": {"id": {"$": "room.body.id"}}, "keys": [{"$": "room.body.id"}], "undo": {"name": "undo", "operation": "DELETE /rooms/{id}", "path": {"id": {"$": "room.body.id"}}}}, "status": 201}, {"name": "booking", "operation": "POST /bookings", "body": {"guest": "Okafor", "nights": 20, "room_id": {"$": "room.body.id"}}, "media_type": "application/json", "effect": {"kind": "create", "refers": {"body.room_id": "/rooms/{}"}}, "creates": {"kind": "/bookings/{}", "location": "/bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "keys": [{"$": "booking.body.id"}], "undo": {"name": "undo", "operation": "DELETE /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}}}, "status": 201}, {"name": "delete", "operation": "DELETE /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "after": ["booking"], "status": 204}, {"name": "gone", "operation": "GET /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "after": ["delete", "booking"], "effect": {"kind": "read"}, "status": 404}, {"name": "update", "operation": "PATCH /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "body": {"guest": "Okafor"}, "media_type": "application/json", "after": ["booking", "gone"], "status": 404}, {"name": "after", "operation": "GET /bookings/{id}", "path": {"id": {"$": "booking.body.id"}}, "after": ["delete", "booking"], "checks": [{"name": "deleted-comes-back", "expect": "after.refused", "summary": "An update brought a deleted booking back.", "ground": "consistency", "given": "gone.refused and update.status != 201 and after.status < 500", "operation": "PATCH /bookings/{id}"}], "effect": {"kind": "read"}, "status": 404}]}');
CREATE TABLE scripts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
	project_id INTEGER NOT NULL,
	scenario_id INTEGER NOT NULL,
	version INTEGER NOT NULL,
	origin TEXT NOT NULL,
	state TEXT NOT NULL,
	stale BOOLEAN NOT NULL,
	distance INTEGER NOT NULL,
	outcome TEXT NOT NULL,
	syntax_ok BOOLEAN NOT NULL,
	types_ok BOOLEAN,
	operations_ok BOOLEAN,
	statuses_ok BOOLEAN,
	original_syntax_ok BOOLEAN NOT NULL,
	original_types_ok BOOLEAN,
	checks TEXT NOT NULL,
	code TEXT NOT NULL,
	original TEXT NOT NULL,
	output TEXT NOT NULL,
	traffic TEXT NOT NULL,
	FOREIGN KEY(project_id) REFERENCES projects (id) ON DELETE CASCADE,
	FOREIGN KEY(scenario_id) REFERENCES scenarios (id) ON DELETE CASCADE
);
INSERT INTO "scripts" VALUES(1,1,1,3,'built-in','accepted',0,16,'passed',1,1,1,1,1,1,'{"syntax": {"ok": true, "by": "code", "notes": ["It parses as Python."]}, "types": {"ok": true, "by": "code", "notes": ["Every value sent has its documented type."]}, "operations": {"ok": true, "by": "code", "notes": ["It calls all that the scenario names.", "Also: DELETE /bookings/{id}, DELETE /rooms/{id}."]}, "statuses": {"ok": true, "by": "code", "notes": ["Asserted: 200, 201.", "Received: 200, 201, 204."]}}','import pytest
from api_checks import unique


@pytest.fixture
def room(alice):
    room = alice.post(
        "/rooms", json={"name": unique("amber??????"), "rate": 80}, expect=201
    ).json()
    alice.afterwards.delete(f"/rooms/{room[''id'']}")
    return room


@pytest.fixture
def booking(alice, room):
    booking = alice.post(
        "/bookings",
        json={"guest": "Okafor", "nights": 17, "room_id": room["id"]},
        expect=201,
    ).json()
    alice.afterwards.delete(f"/bookings/{booking[''id'']}")
    return booking


def test_patch_booking_succeeds(alice, room, booking):
    response = alice.patch(f"/bookings/{booking[''id'']}", json={"guest": "Okafor"})
    assert response.status_code == 200
    # Reviewed.
','import pytest
from api_checks import unique


@pytest.fixture
def room(alice):
    room = alice.post(
        "/rooms", json={"name": unique("amber??????"), "rate": 80}, expect=201
    ).json()
    alice.afterwards.delete(f"/rooms/{room[''id'']}")
    return room


@pytest.fixture
def booking(alice, room):
    booking = alice.post(
        "/bookings",
        json={"guest": "Okafor", "nights": 17, "room_id": room["id"]},
        expect=201,
    ).json()
    alice.afterwards.delete(f"/bookings/{booking[''id'']}")
    return booking


def test_patch_booking_succeeds(alice, room, booking):
    response = alice.patch(f"/bookings/{booking[''id'']}", json={"guest": "Okafor"})
    assert response.status_code == 200
','','[{"operation": "POST /rooms", "method": "POST", "path": "/rooms", "status": 201, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Content-Type": "application/json", "Authorization": "[redacted]"}, "request": "{\"name\": \"amberywjmyo\", \"rate\": 80}", "response": "{\"view\": \"garden\", \"name\": \"amberywjmyo\", \"rate\": 80, \"id\": 56}", "mismatches": []}, {"operation": "POST /bookings", "method": "POST", "path": "/bookings", "status": 201, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Content-Type": "application/json", "Authorization": "[redacted]"}, "request": "{\"guest\": \"Okafor\", \"nights\": 17, \"room_id\": 56}", "response": "{\"id\": 57, \"note\": \"\", \"guest\": \"Okafor\", \"nights\": 17, \"room_id\": 56, \"status\": \"held\"}", "mismatches": []}, {"operation": "PATCH /bookings/{id}", "method": "PATCH", "path": "/bookings/57", "status": 200, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Content-Type": "application/json", "Authorization": "[redacted]"}, "request": "{\"guest\": \"Okafor\"}", "response": "{\"id\": 57, \"note\": \"\", \"guest\": \"Okafor\", \"nights\": 17, \"room_id\": 56, \"status\": \"held\"}", "mismatches": []}, {"operation": "DELETE /bookings/{id}", "method": "DELETE", "path": "/bookings/57", "status": 204, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Authorization": "[redacted]"}, "request": "", "response": "", "mismatches": []}, {"operation": "DELETE /rooms/{id}", "method": "DELETE", "path": "/rooms/56", "status": 204, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Authorization": "[redacted]"}, "request": "", "response": "", "mismatches": []}]');
INSERT INTO "scripts" VALUES(2,1,5,2,'built-in','accepted',0,0,'xfailed',1,1,1,1,1,1,'{"syntax": {"ok": true, "by": "code", "notes": ["It parses as Python."]}, "types": {"ok": true, "by": "code", "notes": ["Every value sent has its documented type."]}, "operations": {"ok": true, "by": "code", "notes": ["It calls all that the scenario names.", "Also: DELETE /bookings/{id}, DELETE /rooms/{id}."]}, "statuses": {"ok": true, "by": "code", "notes": ["Asserted: 200, 201.", "Received: 200, 201, 204."]}}','import pytest
from api_checks import same, unique


@pytest.fixture
def room(alice):
    room = alice.post(
        "/rooms", json={"name": unique("amber??????"), "rate": 80}, expect=201
    ).json()
    alice.afterwards.delete(f"/rooms/{room[''id'']}")
    return room


@pytest.fixture
def booking(alice, room):
    booking = alice.post(
        "/bookings",
        json={
            "guest": "Okafor",
            "nights": 16,
            "room_id": room["id"],
            "note": "Arrives late",
        },
        expect=201,
    ).json()
    alice.afterwards.delete(f"/bookings/{booking[''id'']}")
    return booking


@pytest.mark.xfail(
    strict=True,
    raises=AssertionError,
    reason="b47d5e: The booking''s note was accepted but does not read back.",
)
def test_patch_on_a_booking_reads_back(alice, room, booking):
    sent = {"note": unique("Amber grove ??????")}
    alice.patch(f"/bookings/{booking[''id'']}", json=sent, expect=200)

    read = alice.get(f"/bookings/{booking[''id'']}", expect=200).json()
    assert same(read["note"], sent["note"])
','import pytest
from api_checks import same, unique


@pytest.fixture
def room(alice):
    room = alice.post(
        "/rooms", json={"name": unique("amber??????"), "rate": 80}, expect=201
    ).json()
    alice.afterwards.delete(f"/rooms/{room[''id'']}")
    return room


@pytest.fixture
def booking(alice, room):
    booking = alice.post(
        "/bookings",
        json={
            "guest": "Okafor",
            "nights": 16,
            "room_id": room["id"],
            "note": "Arrives late",
        },
        expect=201,
    ).json()
    alice.afterwards.delete(f"/bookings/{booking[''id'']}")
    return booking


@pytest.mark.xfail(
    strict=True,
    raises=AssertionError,
    reason="b47d5e: The booking''s note was accepted but does not read back.",
)
def test_patch_on_a_booking_reads_back(alice, room, booking):
    sent = {"note": unique("Amber grove ??????")}
    alice.patch(f"/bookings/{booking[''id'']}", json=sent, expect=200)

    read = alice.get(f"/bookings/{booking[''id'']}", expect=200).json()
    assert same(read["note"], sent["note"])
','test_patch_on_a_booking_reads_back_2.py:40: in test_patch_on_a_booking_reads_back
    assert same(read["note"], sent["note"])
E   AssertionError: assert False
E    +  where False = same(''Arrives late'', ''Amber grove iuxcap'')','[{"operation": "POST /rooms", "method": "POST", "path": "/rooms", "status": 201, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Content-Type": "application/json", "Authorization": "[redacted]"}, "request": "{\"name\": \"amberhamjag\", \"rate\": 80}", "response": "{\"view\": \"garden\", \"name\": \"amberhamjag\", \"rate\": 80, \"id\": 58}", "mismatches": []}, {"operation": "POST /bookings", "method": "POST", "path": "/bookings", "status": 201, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Content-Type": "application/json", "Authorization": "[redacted]"}, "request": "{\"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 58, \"note\": \"Arrives late\"}", "response": "{\"id\": 59, \"note\": \"Arrives late\", \"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 58, \"status\": \"held\"}", "mismatches": []}, {"operation": "PATCH /bookings/{id}", "method": "PATCH", "path": "/bookings/59", "status": 200, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Content-Type": "application/json", "Authorization": "[redacted]"}, "request": "{\"note\": \"Amber grove iuxcap\"}", "response": "{\"id\": 59, \"note\": \"Amber grove iuxcap\", \"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 58, \"status\": \"held\"}", "mismatches": []}, {"operation": "GET /bookings/{id}", "method": "GET", "path": "/bookings/59", "status": 200, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Authorization": "[redacted]"}, "request": "", "response": "{\"id\": 59, \"note\": \"Arrives late\", \"guest\": \"Okafor\", \"nights\": 16, \"room_id\": 58, \"status\": \"held\"}", "mismatches": []}, {"operation": "DELETE /bookings/{id}", "method": "DELETE", "path": "/bookings/59", "status": 204, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Authorization": "[redacted]"}, "request": "", "response": "", "mismatches": []}, {"operation": "DELETE /rooms/{id}", "method": "DELETE", "path": "/rooms/58", "status": 204, "headers": {"User-Agent": "python-requests/2.34.2", "Accept": "*/*", "Authorization": "[redacted]"}, "request": "", "response": "", "mismatches": []}]');
CREATE TABLE workers (
	id TEXT NOT NULL,
	takes_jobs BOOLEAN NOT NULL,
	beat INTEGER NOT NULL,
	PRIMARY KEY (id)
);
CREATE INDEX ix_findings_project_id ON findings (project_id);
CREATE INDEX ix_jobs_project_id ON jobs (project_id);
CREATE INDEX ix_jobs_state ON jobs (state);
CREATE INDEX ix_operations_project_id ON operations (project_id);
CREATE INDEX ix_revisions_project_id ON revisions (project_id);
CREATE INDEX ix_journal_lines_job_id ON journal_lines (job_id);
CREATE INDEX ix_scenarios_operation_id ON scenarios (operation_id);
CREATE INDEX ix_scenarios_project_id ON scenarios (project_id);
CREATE INDEX ix_mentions_operation_id ON mentions (operation_id);
CREATE INDEX ix_mentions_scenario_id ON mentions (scenario_id);
CREATE INDEX ix_scripts_project_id ON scripts (project_id);
CREATE INDEX ix_scripts_scenario_id ON scripts (scenario_id);
CREATE INDEX ix_calls_script_id ON calls (script_id);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('projects',1);
INSERT INTO "sqlite_sequence" VALUES('revisions',1);
INSERT INTO "sqlite_sequence" VALUES('operations',12);
INSERT INTO "sqlite_sequence" VALUES('jobs',3);
INSERT INTO "sqlite_sequence" VALUES('findings',1);
INSERT INTO "sqlite_sequence" VALUES('scenarios',13);
INSERT INTO "sqlite_sequence" VALUES('scripts',2);
COMMIT;
