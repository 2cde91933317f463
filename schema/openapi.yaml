openapi: 3.1.0
info:
  title: gpuinv-collector
  version: "1.0"
  description: |
    The inventories of a fleet, and their history. Within /api/v1, routes and fields are only added.

    Reading and writing are each open until the collector is given a way to authenticate them.
    An unknown or repeated query parameter is refused with 400, and an empty one counts as not given.
    A filter takes a list: a,b is either, and !a or NAME!=a is all but that. A backslash makes a comma or ! plain.
    A time is one such as 2026-01-31T12:00:00Z, an age such as 24h, or a date, which is included whole.
    Times are UTC, by the collector's clock; only collected_at is the node's own.
servers:
  - url: http://127.0.0.1:8790
security: [{readToken: []}, {}]

paths:
  /api/v1/inventories:
    post:
      operationId: postInventory
      summary: Report a node's inventory
      description: Answers 200 only once a whole report is on the disk. Sending it again is safe.
      security: [{writeToken: []}, {clientCertificate: []}, {}]
      parameters:
        - {name: Content-Encoding, in: header, schema: {enum: [gzip, identity]}}
        - name: Gpuinv-Waited-Ms
          in: header
          description: How long ago the scan was. Without it, the report is taken at its collected_at.
          schema: {type: integer, minimum: 0}
        - name: Gpuinv-Base
          in: header
          description: As the answer to an earlier report gave it. The body is then a Repeat of that report.
          schema: {type: string}
      requestBody:
        required: true
        content:
          application/json:
            schema: {anyOf: [{$ref: inventory-1.schema.json}, {$ref: "#/components/schemas/Repeat"}]}
      responses:
        "200":
          description: The report is taken.
          headers:
            Gpuinv-Accepts: {description: What a sender may use., schema: {type: string}, example: "gzip, repeats"}
            Gpuinv-Base: {description: What later reports may call this one., schema: {type: string}}
          content:
            application/json: {schema: {$ref: "#/components/schemas/Receipt"}}
        "400": {$ref: "#/components/responses/Error", description: "Not JSON, not gzip, or nested deeper than 64 levels."}
        "401": {$ref: "#/components/responses/Error", description: No valid credentials.}
        "403": {$ref: "#/components/responses/Error", description: "The credentials are bound to another host name, or a web page sent it."}
        "408": {$ref: "#/components/responses/Error", description: The request took too long to arrive.}
        "409": {$ref: "#/components/responses/Error", description: A repeat will not do. Send the whole report.}
        "413": {$ref: "#/components/responses/Error", description: "More than 16 MiB, also once inflated, or past another limit."}
        "415": {$ref: "#/components/responses/Error", description: An encoding other than gzip.}
        "422": {$ref: "#/components/responses/Error", description: Not a valid inventory of major version 1.}
        "503": {$ref: "#/components/responses/Error", description: "Nothing was stored, as on a full disk. Try again."}

  /api/v1/nodes:
    get:
      operationId: listNodes
      summary: Nodes, by host name, in which numbers count by their value
      description: A node matches filters about devices if one of its GPUs matches them all.
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/state"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/vendor"}
        - {$ref: "#/components/parameters/model"}
        - {$ref: "#/components/parameters/driver"}
        - {$ref: "#/components/parameters/min_memory"}
        - {$ref: "#/components/parameters/max_memory"}
        - {$ref: "#/components/parameters/capability"}
        - {$ref: "#/components/parameters/min_capability"}
        - {$ref: "#/components/parameters/extension"}
        - {$ref: "#/components/parameters/finding"}
        - {$ref: "#/components/parameters/label"}
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/driver_version"}
        - {$ref: "#/components/parameters/stale"}
        - {$ref: "#/components/parameters/attention"}
        - {$ref: "#/components/parameters/acknowledged"}
        - {$ref: "#/components/parameters/usable"}
        - {$ref: "#/components/parameters/at"}
        - {name: sort, in: query, description: "severity puts first what needs attention most.", schema: {enum: [name, severity]}, example: severity}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {items: {items: {$ref: "#/components/schemas/Node"}}}
        "400": &badParameter {$ref: "#/components/responses/Error", description: A parameter is unknown or makes no sense.}
        "401": &noToken {$ref: "#/components/responses/Error", description: No valid read token.}

  /api/v1/nodes/{hostname}:
    parameters: [{$ref: "#/components/parameters/hostname"}]
    get:
      operationId: getInventory
      summary: The node's latest inventory, as it was posted
      responses: &inventory
        "200":
          description: The inventory.
          content:
            application/json: {schema: {$ref: inventory-1.schema.json}}
        "503": &noDatabase {$ref: "#/components/responses/Error", description: The database cannot be read.}
        "404": &missing {$ref: "#/components/responses/Error", description: There is none.}
        "400": *badParameter
        "401": *noToken
    delete:
      operationId: removeNode
      summary: Retire a node
      description: Its past stays. It comes back with a report that is made afterwards.
      security: &retirers [{adminToken: []}, {writeToken: []}, {clientCertificate: []}, {}]
      parameters:
        - {name: purge, in: query, description: "Erase all that is stored of it, also if it is retired.", schema: {enum: ["true", "false"]}}
      responses: &changed
        "400": *badParameter
        "200":
          description: It is done.
          content:
            application/json:
              schema: {type: object, required: [node], properties: {node: {type: string}}}
        "401": {$ref: "#/components/responses/Error", description: No valid credentials.}
        "403": {$ref: "#/components/responses/Error", description: "The credentials are bound to another host name, or another site's page sent it."}
        "404": *missing
        "503": {$ref: "#/components/responses/Error", description: Nothing was changed. Try again.}

  /api/v1/nodes/{hostname}/devices/{device}:
    parameters:
      - {$ref: "#/components/parameters/hostname"}
      - {name: device, in: path, required: true, description: A device's id or serial., schema: {type: string}}
    delete:
      operationId: dismissDevice
      summary: A card that the collector misses in this node is meant to be gone
      description: Its incidents end as removed. Where the node itself misses it, use `gpuinv clear` there.
      security: *retirers
      responses: *changed

  /api/v1/nodes/{hostname}/summary:
    parameters: [{$ref: "#/components/parameters/hostname"}]
    get:
      operationId: getNode
      summary: The node's summary, with its devices as last known
      parameters:
        - {$ref: "#/components/parameters/at"}
        - {name: inventory, in: query, description: As it was in the state of this id., schema: {type: integer}}
      responses:
        "200":
          description: The node.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Node"}]
                required: [devices, inventory]
                properties:
                  devices: {type: array, items: {$ref: "#/components/schemas/Device"}}
                  inventory: {type: [integer, "null"], description: "That state's id, while its inventory is kept."}
        "404": *missing
        "400": *badParameter
        "401": *noToken
        "503": *noDatabase

  /api/v1/nodes/{hostname}/inventories:
    parameters: [{$ref: "#/components/parameters/hostname"}]
    get:
      operationId: listInventories
      summary: The states that the node has been in, the last to arrive first
      parameters:
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {items: {items: {$ref: "#/components/schemas/StoredInventory"}}}
        "404": *missing
        "400": *badParameter
        "401": *noToken
        "503": *noDatabase

  /api/v1/nodes/{hostname}/inventories/{id}:
    parameters:
      - {$ref: "#/components/parameters/hostname"}
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      operationId: getEarlierInventory
      summary: The last report of one of those states
      responses: *inventory

  /api/v1/nodes/{hostname}/inventories/{id}/changes:
    parameters:
      - {$ref: "#/components/parameters/hostname"}
      - {name: id, in: path, required: true, schema: {type: integer}}
    get:
      operationId: getChanges
      summary: What tells one of those states from the one before
      responses:
        "200":
          description: The changes.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Changes"}}
        "404": *missing
        "400": *badParameter
        "401": *noToken

  /api/v1/devices:
    get:
      operationId: listDevices
      summary: Devices, by host name and then by PCI address
      parameters:
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/state"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/vendor"}
        - {$ref: "#/components/parameters/model"}
        - {$ref: "#/components/parameters/driver"}
        - {$ref: "#/components/parameters/min_memory"}
        - {$ref: "#/components/parameters/max_memory"}
        - {$ref: "#/components/parameters/capability"}
        - {$ref: "#/components/parameters/min_capability"}
        - {$ref: "#/components/parameters/extension"}
        - {$ref: "#/components/parameters/finding"}
        - {$ref: "#/components/parameters/label"}
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/driver_version"}
        - {$ref: "#/components/parameters/stale"}
        - {$ref: "#/components/parameters/attention"}
        - {$ref: "#/components/parameters/acknowledged"}
        - {$ref: "#/components/parameters/usable"}
        - {$ref: "#/components/parameters/at"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {items: {items: {$ref: "#/components/schemas/Device"}}}
        "400": *badParameter
        "401": *noToken

  /api/v1/devices.csv:
    get:
      operationId: exportDevices
      summary: All devices that match, as RFC 4180 CSV
      description: &csvText Text that a spreadsheet would run as a formula, or round, has an apostrophe in front.
      parameters: &csvFilters
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/state"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/vendor"}
        - {$ref: "#/components/parameters/model"}
        - {$ref: "#/components/parameters/driver"}
        - {$ref: "#/components/parameters/min_memory"}
        - {$ref: "#/components/parameters/max_memory"}
        - {$ref: "#/components/parameters/capability"}
        - {$ref: "#/components/parameters/min_capability"}
        - {$ref: "#/components/parameters/extension"}
        - {$ref: "#/components/parameters/finding"}
        - {$ref: "#/components/parameters/label"}
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/driver_version"}
        - {$ref: "#/components/parameters/stale"}
        - {$ref: "#/components/parameters/attention"}
        - {$ref: "#/components/parameters/acknowledged"}
        - {$ref: "#/components/parameters/usable"}
        - {$ref: "#/components/parameters/at"}
        - {$ref: "#/components/parameters/spreadsheet"}
      responses: &csv
        "200":
          description: A header, then a row for each. Columns are only added at the end.
          content: {text/csv: {schema: {type: string}}}
        "400": *badParameter
        "401": *noToken

  /api/v1/nodes.csv:
    get:
      operationId: exportNodes
      summary: All nodes that match, as CSV
      description: *csvText
      parameters: *csvFilters
      responses: *csv

  /api/v1/devices/{device}:
    parameters: &oneDevice
      - {name: device, in: path, required: true, description: A device's id or serial., schema: {type: string}}
    get:
      operationId: getDeviceHistory
      summary: Where a device has been, and what happened to it
      parameters: &itsNode
        - {$ref: "#/components/parameters/node", description: "Only on this node, for an id that is no UUID."}
      responses:
        "200":
          description: The lists have the newest first, and end after about 1,000 entries.
          content:
            application/json:
              schema:
                type: object
                required: [placements, events, incidents]
                properties:
                  placements: {type: array, items: {$ref: "#/components/schemas/Placement"}}
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  incidents: {type: array, items: {$ref: "#/components/schemas/Incident"}}
        "404": *missing
        "400": *badParameter
        "401": *noToken
        "503": *noDatabase

  /api/v1/devices/{device}/rma:
    parameters: *oneDevice
    get:
      operationId: getReturnReport
      summary: What a maker asks for when a card is sent back, also after it has left
      parameters: *itsNode
      responses:
        "200":
          description: The report.
          content:
            application/json: {schema: {$ref: "#/components/schemas/ReturnReport"}}
        "404": *missing
        "400": *badParameter
        "401": *noToken

  /api/v1/devices/{device}/rma.txt:
    parameters: *oneDevice
    get:
      operationId: getReturnText
      summary: The same, as text
      parameters: *itsNode
      responses:
        "200":
          description: The report.
          content: {text/plain: {schema: {type: string}}}
        "404": *missing
        "400": *badParameter
        "401": *noToken

  /api/v1/events:
    get:
      operationId: listEvents
      summary: What changed, the last to arrive first
      parameters:
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/device"}
        - {$ref: "#/components/parameters/kind"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/eventsSince"}
        - {$ref: "#/components/parameters/eventsUntil"}
        - {$ref: "#/components/parameters/by"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {items: {items: {$ref: "#/components/schemas/Event"}}}
        "400": *badParameter
        "401": *noToken
        "503": *noDatabase

  /api/v1/incidents:
    get:
      operationId: listIncidents
      summary: Findings from their start to their end, the last to become known first
      parameters:
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/device"}
        - {$ref: "#/components/parameters/code"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/outcome"}
        - {$ref: "#/components/parameters/open"}
        - {$ref: "#/components/parameters/incidentAcknowledged"}
        - {$ref: "#/components/parameters/incidentsSince"}
        - {$ref: "#/components/parameters/incidentsUntil"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {items: {items: {$ref: "#/components/schemas/Incident"}}}
        "400": *badParameter
        "401": *noToken
        "503": *noDatabase

  /api/v1/events.csv:
    get:
      operationId: exportEvents
      summary: All events that match, as CSV
      description: *csvText
      parameters:
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/device"}
        - {$ref: "#/components/parameters/kind"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/eventsSince"}
        - {$ref: "#/components/parameters/eventsUntil"}
        - {$ref: "#/components/parameters/by"}
        - {$ref: "#/components/parameters/spreadsheet"}
      responses: *csv

  /api/v1/incidents.csv:
    get:
      operationId: exportIncidents
      summary: All incidents that match, as CSV
      description: *csvText
      parameters:
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/device"}
        - {$ref: "#/components/parameters/code"}
        - {$ref: "#/components/parameters/severity"}
        - {$ref: "#/components/parameters/outcome"}
        - {$ref: "#/components/parameters/open"}
        - {$ref: "#/components/parameters/incidentAcknowledged"}
        - {$ref: "#/components/parameters/incidentsSince"}
        - {$ref: "#/components/parameters/incidentsUntil"}
        - {$ref: "#/components/parameters/spreadsheet"}
      responses: *csv

  /api/v1/acknowledgements:
    get:
      operationId: listAcknowledgements
      summary: What admins have marked as known, the newest first
      parameters:
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/open"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {items: {items: {$ref: "#/components/schemas/Acknowledgement"}}}
        "400": *badParameter
        "401": *noToken
    post:
      operationId: acknowledge
      summary: Mark the open incidents of a node, a card or one finding as known
      description: A new incident is not covered, nor one that becomes more severe.
      security: &admins [{adminToken: []}, {}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [node, note]
              additionalProperties: false
              properties:
                node: {type: string}
                device: {type: [string, "null"], description: "Its id, serial, PCI address or slot."}
                code: {type: [string, "null"], description: "A finding's, or node_silent."}
                until: {type: [string, "null"], description: "A time, a date, or a span such as 7d. It ends earlier once all that it covers is over."}
                note: {type: string, minLength: 1, maxLength: 1000}
      responses: &acknowledgement
        "200":
          description: It is done.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Acknowledgement"}}
        "400": {$ref: "#/components/responses/Error", description: The request makes no sense.}
        "401": {$ref: "#/components/responses/Error", description: No admin token.}
        "403": {$ref: "#/components/responses/Error", description: "Tokens are in use and there are no admins, or another site's page sent it."}
        "404": *missing
        "409": {$ref: "#/components/responses/Error", description: No open incident has that device and code.}
        "413": {$ref: "#/components/responses/Error", description: More than 64 KiB.}
        "503": {$ref: "#/components/responses/Error", description: Nothing was changed. Try again.}

  /api/v1/acknowledgements/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer}}]
    delete:
      operationId: withdrawAcknowledgement
      summary: End an acknowledgement now
      security: *admins
      responses: *acknowledgement

  /api/v1/report:
    get:
      operationId: getReport
      summary: What came, left and failed in a period, and the GPU-days that were lost
      parameters:
        - {name: from, in: query, description: "A time. Without it, the period has 30 days.", schema: {type: string}, example: "2026-01-01"}
        - {name: to, in: query, description: "A time. Without it, now.", schema: {type: string}, example: "2026-03-31"}
        - {$ref: "#/components/parameters/limit", description: The most items of each list.}
      responses:
        "200":
          description: The report.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Report"}}
        "400": *badParameter
        "401": *noToken

  /api/v1/search:
    get:
      operationId: search
      summary: Nodes and cards by a part of their name, serial or UUID, also those that have left
      parameters: [{name: q, in: query, description: In any case., schema: {type: string}, example: gpu0}]
      responses:
        "200":
          description: About 50 of each at most.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Found"}}
        "400": *badParameter
        "401": *noToken

  /api/v1/access:
    get:
      operationId: getAccess
      summary: Which credentials this collector asks for, and whose the request's are
      responses:
        "200":
          description: The answer.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Access"}}
        "400": *badParameter
        "401": *noToken

  /api/v1/outliers:
    get:
      operationId: listOutliers
      summary: How nodes differ from more than half of the nodes of their make and product
      parameters:
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/at"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/cursor"}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                allOf: [{$ref: "#/components/schemas/Page"}]
                properties: {items: {items: {$ref: "#/components/schemas/Outlier"}}}
        "400": *badParameter
        "401": *noToken

  /api/v1/summary:
    get:
      operationId: getSummary
      summary: The fleet's totals, by state, model and driver
      parameters: &onlyAt [{$ref: "#/components/parameters/at"}]
      responses:
        "200":
          description: The totals.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Summary"}}
        "400": *badParameter
        "401": *noToken

  /api/v1/map:
    get:
      operationId: getMap
      summary: Every node's state, in one answer
      parameters: *onlyAt
      responses:
        "200":
          description: Two lists of one length, by host name.
          content:
            application/json:
              schema:
                type: object
                required: [hostnames, states]
                properties:
                  hostnames: {type: array, items: {type: string}}
                  states: {type: array, items: {$ref: "#/components/schemas/NodeState"}}
                  acknowledged: {type: array, items: {type: integer}, description: Positions in those lists.}
        "400": *badParameter
        "401": *noToken

  /api/v1/slurm/nodes.conf:
    get:
      operationId: getSlurmNodes
      summary: The fleet's NodeName lines, for slurm.conf
      description: &slurm A sick or stale node stays in, by its last inventory that could be described.
      parameters: &filters
        - {$ref: "#/components/parameters/q"}
        - {$ref: "#/components/parameters/node"}
        - {$ref: "#/components/parameters/state"}
        - {$ref: "#/components/parameters/type"}
        - {$ref: "#/components/parameters/vendor"}
        - {$ref: "#/components/parameters/model"}
        - {$ref: "#/components/parameters/driver"}
        - {$ref: "#/components/parameters/min_memory"}
        - {$ref: "#/components/parameters/max_memory"}
        - {$ref: "#/components/parameters/capability"}
        - {$ref: "#/components/parameters/min_capability"}
        - {$ref: "#/components/parameters/extension"}
        - {$ref: "#/components/parameters/finding"}
        - {$ref: "#/components/parameters/label"}
        - {$ref: "#/components/parameters/name"}
        - {$ref: "#/components/parameters/driver_version"}
        - {$ref: "#/components/parameters/stale"}
        - {$ref: "#/components/parameters/attention"}
        - {$ref: "#/components/parameters/acknowledged"}
        - {$ref: "#/components/parameters/usable"}
      responses: &slurmFile
        "200":
          description: The file.
          content: {text/plain: {schema: {type: string}}}
        "400": *badParameter
        "401": *noToken

  /api/v1/slurm/gres.conf:
    get:
      operationId: getSlurmGres
      summary: The fleet's gres.conf
      description: *slurm
      parameters: *filters
      responses: *slurmFile

  /api/v1/openapi.yaml:
    get:
      operationId: getDescription
      summary: This description
      security: []
      responses:
        "200":
          description: The file.
          content: {application/yaml: {schema: {type: string}}}

  /api/v1/inventory-1.schema.json:
    get:
      operationId: getInventorySchema
      summary: The inventory's schema, to which this description refers
      security: []
      responses:
        "200":
          description: The file.
          content: {application/json: {schema: {type: object}}}

  /metrics:
    get:
      operationId: getMetrics
      summary: The fleet's totals and the collector's counters, for Prometheus
      responses:
        "200":
          description: Text format 0.0.4.
          content: {text/plain: {schema: {type: string}}}
        "401": *noToken

  /healthz:
    get:
      operationId: getHealth
      summary: Whether the collector can store reports
      security: []
      responses:
        "200":
          description: It can.
          content: {text/plain: {schema: {const: "ok\n"}}}
        "503":
          description: Why it cannot.
          content: {text/plain: {schema: {type: string}}}

components:
  securitySchemes:
    readToken: {type: http, scheme: bearer, description: A line of --read-token-file.}
    writeToken: {type: http, scheme: bearer, description: A line of --write-token-file.}
    adminToken: {type: http, scheme: bearer, description: "A line of --admin-token-file. It may read too. Once there is one, only admins retire."}
    clientCertificate: {type: mutualTLS, description: "From --client-ca-file, and bound to the names in it."}

  responses:
    Error:
      description: The request was refused.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string, description: The cause.}}}

  parameters:
    hostname: {name: hostname, in: path, required: true, description: "In any case, and also a former one.", schema: {type: string}}
    q: {name: q, in: query, description: "A part of a host name, serial or UUID, in any case. Nodes match by their cards only from 5 characters on, or 6 after GPU-.", schema: {type: string}, example: gpu0}
    node: {name: node, in: query, description: "A whole host name, in any case.", schema: {type: string}, example: h1}
    state:
      name: state
      in: query
      description: States of nodes or of devices, with commas between. ok and unknown are about what is listed.
      schema: {type: string}
      example: critical,stale
    type: {name: type, in: query, description: "gpu, accelerator or cpu, with commas between.", schema: {type: string}, example: gpu}
    vendor: {name: vendor, in: query, schema: {type: string}, example: nvidia}
    model: {name: model, in: query, description: "A part of the device's name, in any case.", schema: {type: string}, example: h100}
    driver: {name: driver, in: query, description: "A version, or its beginning up to a dot.", schema: {type: string}, example: "580"}
    min_memory: {name: min_memory, in: query, description: "A size, or bytes. A number below 4096 is GiB.", schema: {type: string}, example: 40GiB}
    max_memory: {name: max_memory, in: query, description: The same., schema: {type: string}, example: 80GiB}
    capability: {name: capability, in: query, description: "A CUDA compute capability, or its major part.", schema: {type: string}, example: "9.0"}
    min_capability: {name: min_capability, in: query, schema: {type: string}, example: "8.0"}
    extension: {name: extension, in: query, description: An OpenCL extension's whole name., schema: {type: string}, example: cl_khr_fp64}
    finding: {name: finding, in: query, description: The code of a warning or critical finding of the node., schema: {type: string}, example: device_lost}
    label: {name: label, in: query, description: KEY=VALUE., schema: {type: string}, example: rack=b12}
    name: {name: name, in: query, description: "The device's whole name, or unknown.", schema: {type: string}, example: unknown}
    driver_version: {name: driver_version, in: query, description: "A whole version, or unknown.", schema: {type: string}, example: 550.54.15}
    stale: {name: stale, in: query, description: Whether the node has gone silent., schema: &truth {enum: ["true", "false"]}, example: "false"}
    attention: {name: attention, in: query, description: Whether the node needs attention., schema: *truth, example: "true"}
    acknowledged: {name: acknowledged, in: query, description: Whether all that is wrong with the node is acknowledged., schema: *truth, example: "true"}
    usable: {name: usable, in: query, description: Whether jobs can get the GPU and its node reports., schema: *truth, example: "true"}
    at: {name: at, in: query, description: "The fleet as it was at this time, or at the end of this date.", schema: {type: string}, example: "2100-01-31"}
    spreadsheet: {name: spreadsheet, in: query, description: 'Adds a byte order mark, and writes text that looks like a number as ="1650000000001".', schema: *truth, example: "true"}
    device: {name: device, in: query, description: A device's id., schema: {type: string}, example: "pci-0000:18:00.0"}
    kind: {name: kind, in: query, description: An EventKind., schema: {type: string}, example: device_removed}
    severity: {name: severity, in: query, description: "info, warning or critical.", schema: {type: string}, example: critical}
    code: {name: code, in: query, description: A finding's., schema: {type: string}, example: device_lost}
    outcome: {name: outcome, in: query, description: "recovered, replaced, removed or retired.", schema: {type: string}, example: replaced}
    open: {name: open, in: query, description: Whether it has yet to end., schema: *truth, example: "true"}
    incidentAcknowledged: {name: acknowledged, in: query, schema: *truth, example: "false"}
    incidentsSince: {name: since, in: query, description: "Open at this time, or later.", schema: {type: string}, example: 30d}
    incidentsUntil: {name: until, in: query, description: Begun by this time., schema: {type: string}, example: "2026-01-31"}
    eventsSince: {name: since, in: query, description: From this time., schema: {type: string}, example: 24h}
    eventsUntil: {name: until, in: query, description: Up to this time., schema: {type: string}, example: "2026-01-31"}
    by:
      name: by
      in: query
      description: The field that since and until go by. It is time for since alone with a time or an age, and else occurred_at.
      schema: {enum: [time, occurred_at]}
      example: occurred_at
    limit: {name: limit, in: query, description: "More than 1,000 counts as 1,000.", schema: {type: integer, minimum: 1, default: 100}, example: 10}
    cursor: {name: cursor, in: query, description: The next of the page before., schema: {type: string}}

  schemas:
    Time: {type: string, format: date-time, pattern: "^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\dZ$"}
    NodeState:
      description: By the worst finding. unknown is a blind scan or a device that could not be asked; stale, no report for --stale-after.
      enum: [ok, unknown, warning, critical, stale]
    DeviceState: {enum: [ok, degraded, unavailable, unknown]}
    EventKind:
      description: Later releases may add kinds.
      enum: [node_first_seen, node_removed, device_added, device_removed, device_replaced, device_moved,
             driver_changed, vbios_changed, partitions_changed, ecc_changed, memory_changed, state_changed,
             links_changed, memory_repaired, adapter_added, adapter_removed, adapter_replaced, adapter_moved,
             firmware_changed,
             finding_raised, finding_cleared, finding_closed, node_renamed, node_silent, node_returned,
             kernel_changed, bios_changed, cpu_changed, host_memory_changed, fault_logged, acknowledged,
             acknowledgement_ended]

    Page:
      type: object
      required: [items, total, next]
      properties:
        items: {type: array}
        total: {type: integer, description: Over all pages.}
        next: {type: [string, "null"], description: The cursor of the next page.}

    Receipt:
      type: object
      required: [report_id, node, outcome]
      properties:
        report_id: {type: string}
        node: {type: string}
        outcome:
          description: |
            stored: the node's new state. unchanged: the same state, seen again.
            late: older than the node's latest, and put into its past. duplicate: it was here before.
            name_clash: another machine has this name, and nothing was kept.
          enum: [stored, unchanged, late, duplicate, name_clash]
        warning: {type: string, description: For the sender's log.}

    Repeat:
      description: The times and readings that differ from the base's, by JSON pointer. At most 64 KiB.
      type: object
      required: [/report_id]

    Node:
      type: object
      required: [hostname, state, reported_state, stale, blind, problem, findings, first_seen, last_seen,
                 collected_at, make, product, labels, gpus, models, drivers, attention, acknowledged, new_problem,
                 chassis_serial, gpus_by_model]
      properties:
        hostname: {type: string}
        state: {$ref: "#/components/schemas/NodeState"}
        reported_state: {$ref: "#/components/schemas/NodeState", description: "By its latest report, however old."}
        stale: {type: boolean}
        blind: {type: boolean, description: Its latest scan could not see its GPUs.}
        problem: {type: [string, "null"], description: Why reported_state is not ok.}
        attention: {type: boolean, description: "It is not ok, and not all of that is acknowledged."}
        acknowledged: {type: boolean, description: "It has an acknowledgement, and nothing that is not covered."}
        new_problem: {type: [string, "null"], description: "Where it has an acknowledgement, the worst that is not covered."}
        chassis_serial: {type: [string, "null"]}
        gpus_by_model:
          type: array
          items: {type: object, required: [name, gpus], properties: {name: {type: [string, "null"]}, gpus: {type: integer}}}
        findings: {type: array, items: {type: string}, description: The codes of its warning and critical findings.}
        first_seen: {$ref: "#/components/schemas/Time"}
        last_seen: {$ref: "#/components/schemas/Time"}
        collected_at: {type: string, description: By the node's clock.}
        make: {type: [string, "null"]}
        product: {type: [string, "null"]}
        labels: {type: object, additionalProperties: {type: string}}
        gpus: {type: integer, description: Its devices that are not processors.}
        models: {type: array, items: {type: string}}
        drivers: {type: array, items: {type: string}}

    Device:
      type: object
      required: [node, id, reported_id, type, vendor, name, uuid, serial, address, state, stale, last_known,
                 memory_bytes, memory_shared_with_host, compute_capability, driver, vbios, partitions, last_seen,
                 usable, part_number, slot, chassis_serial, first_seen]
      properties:
        node: {type: string}
        id: {type: string, description: The last known one.}
        reported_id: {type: string, description: Its id in the latest inventory.}
        type: {enum: [gpu, accelerator, cpu]}
        vendor: {type: [string, "null"]}
        name: {type: [string, "null"]}
        uuid: {type: [string, "null"]}
        serial: {type: [string, "null"]}
        address: {type: [string, "null"], description: On the PCI bus.}
        state: {$ref: "#/components/schemas/DeviceState"}
        stale: {type: boolean, description: Its node has gone quiet.}
        last_known: {type: boolean, description: "It does not answer, and earlier reports say what it is."}
        memory_bytes: {type: [integer, "null"]}
        memory_shared_with_host: {type: boolean}
        compute_capability: {type: [string, "null"]}
        driver: {type: [string, "null"], description: The driver's version.}
        vbios: {type: [string, "null"]}
        partitions: {type: integer}
        usable: {type: boolean, description: "Jobs can get it, and its node reports."}
        part_number: {type: [string, "null"]}
        slot: {type: [string, "null"], description: As the firmware names it.}
        chassis_serial: {type: [string, "null"]}
        first_seen: {$ref: "#/components/schemas/Time", description: "In any node; without a UUID, in this slot."}
        last_seen: {$ref: "#/components/schemas/Time"}

    Event:
      type: object
      required: [id, time, occurred_at, kind, node, device, before, after, severity, from_node, message]
      properties:
        id: {type: integer, description: Rises with time.}
        time: {$ref: "#/components/schemas/Time", description: When it became known.}
        occurred_at: {$ref: "#/components/schemas/Time", description: When it happened.}
        kind: {$ref: "#/components/schemas/EventKind"}
        node: {type: string, description: By the name that it has now.}
        device: {type: [string, "null"]}
        before: {type: [string, "null"], description: "The old value, or the code of a cleared, closed or acknowledged finding."}
        after: {type: [string, "null"], description: "The new value, the code of a raised finding, the outcome of a closed one, or who acknowledged it."}
        severity: {enum: [info, warning, critical, null], description: A finding's.}
        from_node: {type: [string, "null"], description: The node that a device moved from.}
        message: {type: string}

    Incident:
      description: One finding on one card or node.
      type: object
      required: [id, node, device, code, severity, message, advice, started_at, ended_at, outcome, model, serial,
                 slot, address, acknowledgement]
      properties:
        id: {type: integer}
        node: {type: string}
        device: {type: [string, "null"]}
        code: {type: string}
        severity: {enum: [info, warning, critical], description: The worst that it has had.}
        message: {type: string}
        advice: {type: [string, "null"]}
        started_at: {$ref: "#/components/schemas/Time"}
        ended_at: {type: [string, "null"], format: date-time}
        outcome: &outcome {enum: [recovered, replaced, removed, retired, null]}
        model: &text {type: [string, "null"]}
        serial: *text
        slot: *text
        address: *text
        acknowledgement: {oneOf: [{$ref: "#/components/schemas/Acknowledgement"}, {type: "null"}]}

    Acknowledgement:
      type: object
      required: [id, node, device, code, note, by, made_at, until, ended_at, covers_silence]
      properties:
        id: {type: integer}
        node: {type: string}
        device: *text
        code: *text
        note: {type: string}
        by: {type: string, description: "The name beside the admin's token, or anonymous."}
        made_at: {$ref: "#/components/schemas/Time"}
        until: &timeOrNull {type: [string, "null"], format: date-time}
        ended_at: *timeOrNull
        covers_silence: {type: boolean, description: "Also that the node is stale or unknown, until it is back from that."}

    Changes:
      type: object
      required: [occurred_at, previous, changes]
      properties:
        occurred_at: {$ref: "#/components/schemas/Time"}
        previous: {type: [integer, "null"], description: "The id of the state before, while its inventory is kept."}
        changes:
          description: With the members of an Event of these names.
          type: array
          items: {type: object, required: [kind, device, before, after, severity, message]}

    Loss:
      type: object
      required: [failures, gpu_days_lost]
      additionalProperties: true
      properties:
        failures: {type: integer, description: Begun in the period. Critical incidents of one card or node that overlap are one.}
        gpu_days_lost: {type: number}

    Offenders:
      description: The most failures first.
      type: array
      items:
        allOf: [{$ref: "#/components/schemas/Loss"}]
        required: [node, device, model, serial, slot, address, codes, last_failed_at, outcome]
        properties:
          node: {type: string}
          device: *text
          model: *text
          serial: *text
          slot: *text
          address: *text
          codes: {type: array, items: {type: string}}
          last_failed_at: {$ref: "#/components/schemas/Time"}
          outcome: *outcome

    Turnover:
      type: object
      required: [nodes, devices, events]
      properties:
        nodes: {type: integer}
        devices: {type: integer, description: Without those that came or left with their node. A replacement is both.}
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}

    Report:
      type: object
      required: [from, to, came, left, failures, gpu_days_lost, by_model, by_card, by_node, failed_cards,
                 failed_nodes, step_seconds, over_time]
      properties:
        from: {$ref: "#/components/schemas/Time"}
        to: {$ref: "#/components/schemas/Time"}
        came: {$ref: "#/components/schemas/Turnover"}
        left: {$ref: "#/components/schemas/Turnover"}
        failures: {type: integer}
        gpu_days_lost: {type: number}
        by_model: {type: array, items: {allOf: [{$ref: "#/components/schemas/Loss"}], required: [model]}}
        by_card: {$ref: "#/components/schemas/Offenders"}
        by_node: {$ref: "#/components/schemas/Offenders", description: "Incidents of a node itself, such as its driver's."}
        failed_cards: {type: integer, description: Also those beyond the limit.}
        failed_nodes: {type: integer}
        step_seconds: {type: integer, description: "An hour, a day, or some weeks."}
        over_time: {type: array, items: {allOf: [{$ref: "#/components/schemas/Loss"}], required: [from]}}

    ReturnReport:
      type: object
      required: [made_at, device, vendor, model, serial, part_number, vbios, driver, node, slot, address, make,
                 product, chassis_serial, error_counts, faults, tests, incidents, placements]
      properties:
        made_at: {$ref: "#/components/schemas/Time"}
        device: {type: string}
        vendor: *text
        model: *text
        serial: *text
        part_number: *text
        vbios: *text
        driver: *text
        node: {type: string, description: The last that it was in. The next five are of that.}
        slot: *text
        address: *text
        make: *text
        product: *text
        chassis_serial: *text
        error_counts:
          description: By their names in the inventory. Each is the highest that was read, since a reboot resets some.
          type: object
          additionalProperties: {type: object, required: [value, read_at], properties: {value: {type: integer}, read_at: {type: string}}}
        faults: &faults
          type: array
          items: {type: object, required: [time, last_time, count, severity, message]}
        tests: *faults
        incidents: {type: array, items: {$ref: "#/components/schemas/Incident"}}
        placements: {type: array, items: {$ref: "#/components/schemas/Placement"}}

    Found:
      type: object
      required: [nodes, devices, has_more]
      properties:
        nodes:
          type: array
          items: {type: object, required: [hostname, retired], properties: {hostname: {type: string}, retired: {type: boolean}}}
        devices: {type: array, items: {$ref: "#/components/schemas/Placement"}, description: The last stay of each.}
        has_more: {type: boolean}

    Access:
      type: object
      required: [reporting, managing, admin]
      properties:
        reporting: {enum: [open, token, certificate]}
        managing: {enum: [open, token, nobody], description: Who may acknowledge.}
        admin: {type: [string, "null"], description: The name beside the request's token.}

    Placement:
      description: The time that a device spent in one slot of one node.
      type: object
      required: [device, node, name, serial, address, slot, since, until]
      properties:
        device: {type: string}
        node: {type: string}
        name: {type: [string, "null"]}
        serial: {type: [string, "null"]}
        address: {type: [string, "null"]}
        slot: *text
        since: {$ref: "#/components/schemas/Time"}
        until: {type: [string, "null"], format: date-time, description: Null while it is there.}

    StoredInventory:
      type: object
      required: [id, since, until, occurred_at, state, problem]
      properties:
        state: {$ref: "#/components/schemas/NodeState"}
        problem: *text
        id: {type: integer}
        since: {$ref: "#/components/schemas/Time", description: When it arrived.}
        occurred_at: {$ref: "#/components/schemas/Time", description: When the state began.}
        until: {type: [string, "null"], format: date-time, description: Null for the latest.}

    Outlier:
      type: object
      required: [node, make, product, property, subject, value, usual, agreeing, peers]
      properties:
        node: {type: string}
        make: {type: [string, "null"]}
        product: {type: string}
        property: {enum: [gpu_count, gpu_model, driver, vbios]}
        subject: {type: [string, "null"], description: "The driver's vendor, or the model that has the VBIOS."}
        value: {type: string}
        usual: {type: string}
        agreeing: {type: integer, description: The nodes that have the usual value.}
        peers: {type: integer, description: The nodes that have any.}

    GpuTally:
      description: The GPUs of a stale node count as unknown.
      type: object
      required: [total, ok, degraded, unavailable, unknown]
      additionalProperties: {type: integer}

    Summary:
      type: object
      required: [nodes, gpus, memory_bytes, models, drivers, findings, attention, acknowledged, usable_gpus, stale_gpus]
      properties:
        nodes:
          type: object
          required: [total, ok, unknown, warning, critical, stale]
          additionalProperties: {type: integer}
        gpus: {$ref: "#/components/schemas/GpuTally", description: All devices but processors.}
        attention: {type: integer, description: The nodes that need it.}
        acknowledged: {type: integer}
        usable_gpus: {type: integer}
        stale_gpus: {type: integer}
        memory_bytes: {type: integer, description: Without what is shared with hosts.}
        models:
          description: The most common first.
          type: array
          items:
            type: object
            required: [vendor, name, gpus]
            properties:
              vendor: {type: [string, "null"]}
              name: {type: [string, "null"]}
              gpus: {$ref: "#/components/schemas/GpuTally"}
        drivers:
          type: array
          items:
            type: object
            required: [vendor, version, gpus]
            properties:
              vendor: {type: [string, "null"]}
              version: {type: [string, "null"]}
              gpus: {$ref: "#/components/schemas/GpuTally"}
        findings:
          description: How many nodes have each warning or critical finding.
          type: object
          additionalProperties: {type: integer}
