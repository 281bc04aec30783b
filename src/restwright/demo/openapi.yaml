openapi: 3.1.0
info:
  title: Guest house
  version: "1"
  description: Rooms are shared by all staff. A booking is private to whoever made it.
security: [{token: []}]
paths:
  /rooms:
    get:
      summary: List rooms
      parameters:
        - {name: max_rate, in: query, description: Inclusive., schema: {type: number, minimum: 0}}
        - {name: view, in: query, schema: {$ref: "#/components/schemas/View"}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 100, default: 20}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: One page of rooms
          content:
            application/json:
              schema:
                type: object
                required: [items, total]
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Room"}}
                  total: {type: integer}
        "400": &invalid {description: The request is invalid}
        "401": &unknown {description: The token is missing or wrong}
    post:
      summary: Add a room
      requestBody: &room_body
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Room"}}}
      responses:
        "201": &room
          description: The room
          content: {application/json: {schema: {$ref: "#/components/schemas/Room"}}}
        "400": *invalid
        "401": *unknown
  /rooms/{id}:
    parameters: &id [{name: id, in: path, required: true, schema: {type: integer}}]
    get:
      summary: Read a room
      responses: {"200": *room, "401": *unknown, "404": &absent {description: There is no such record}}
    put:
      summary: Replace a room
      requestBody: *room_body
      responses: {"200": *room, "400": *invalid, "401": *unknown, "404": *absent}
    delete:
      summary: Remove a room
      responses: {"204": &removed {description: Removed}, "401": *unknown, "404": *absent}
  /bookings:
    get:
      summary: List my bookings
      responses:
        "200":
          description: The bookings
          content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Booking"}}}}
        "401": *unknown
    post:
      summary: Book a room
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Booking"}}}
      responses:
        "201": &booking
          description: The booking
          content: {application/json: {schema: {$ref: "#/components/schemas/Booking"}}}
        "400": *invalid
        "401": *unknown
        "404": *absent
  /bookings/{id}:
    parameters: *id
    get:
      summary: Read a booking
      responses: {"200": *booking, "401": *unknown, "404": *absent}
    patch:
      summary: Change a booking
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Stay"}}}
      responses: {"200": *booking, "400": *invalid, "401": *unknown, "404": *absent}
    delete:
      summary: Remove a booking
      responses: {"204": *removed, "401": *unknown, "404": *absent}
  /bookings/{id}/confirm:
    parameters: *id
    post:
      summary: Confirm a booking
      description: Only a held booking can be confirmed.
      responses: {"200": *booking, "401": *unknown, "404": *absent, "409": &conflict {description: Wrong state}}
  /bookings/{id}/cancel:
    parameters: *id
    post:
      summary: Cancel a booking
      responses: {"200": *booking, "401": *unknown, "404": *absent, "409": *conflict}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  schemas:
    View: {type: string, enum: [garden, sea, street]}
    Room:
      type: object
      required: [id, name, rate]
      properties:
        id: {type: integer, readOnly: true}
        name: {type: string, minLength: 1, maxLength: 60}
        rate: {type: number, minimum: 1, maximum: 900, examples: [80]}
        view: {$ref: "#/components/schemas/View"}
    Stay:
      type: object
      properties:
        guest: {type: string, minLength: 1, maxLength: 60, examples: [Okafor]}
        nights: {type: integer, minimum: 1, maximum: 30}
        note: {type: string, maxLength: 200, examples: [Arrives late]}
    Booking:
      allOf:
        - $ref: "#/components/schemas/Stay"
        - required: [id, room_id, guest, nights, status]
          properties:
            id: {type: integer, readOnly: true}
            room_id: {type: integer}
            status: {type: string, enum: [held, confirmed, cancelled], readOnly: true}
