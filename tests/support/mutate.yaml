# The vocabulary of mutate.rs. Every CRD made from it is only ever dry-run unless it has no webhook.

crd:
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: widgets.example.com}
  spec:
    group: example.com
    names: {kind: Widget, plural: widgets}
    scope: Namespaced
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata: {type: object}
            spec: {type: object}
            status: {type: object, properties: {count: {type: integer}, phase: {type: string, enum: [Up]}}}

conversion:
  strategy: Webhook
  webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: none, name: none}}}

subresources:
- {}
- {status: {}}
- {scale: {specReplicasPath: .spec.a, statusReplicasPath: .status.count}}
- {status: {}, scale: {specReplicasPath: .spec.b.x, statusReplicasPath: .status.count, labelSelectorPath: .spec.c.name}}

values: [null, true, false, 0, 1, -1, 1.5, 3000000000, "", a, "1", [], [a], [1, 1], [null], {}, {x: 1}, {x: {z: null}}, [{x: 1}]]
string: ["", a, a, ab, abc, Up, héé, a-1, "5"]
integer: [0, 1, 1, 2, 3, 4, 6, 10, -1, 2147483648, 2.0000000001]
number: [0, 1, 2, 0.5, 0.3, 1.5, -0.7, 7.5, 1.0e+30, 1.0e+39]
boolean: [true, false]

slots: [/items, /additionalProperties, /properties/c, /properties/name, /properties/metadata, /properties/kind, /not, /allOf/0]

schemas:
- {type: string}
- {type: string, minLength: 1, maxLength: 3, pattern: '^[a-zé]+$'}
- {type: string, enum: [a, ab], default: a}
- {type: string, format: date-time, nullable: true}
- {type: string, format: k8s-short-name}
- {type: integer}
- {type: integer, format: int32, minimum: 1, maximum: 10, exclusiveMaximum: true}
- {type: integer, multipleOf: 2, default: 2, nullable: true}
- {type: number, multipleOf: 0.1}
- {type: number, minimum: 0.5, maximum: 7.5}
- {type: boolean}
- {x-kubernetes-int-or-string: true}
- {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}], pattern: '^\d+%$'}
- {x-kubernetes-int-or-string: true, allOf: [{anyOf: [{type: integer}, {type: string}]}, {maxLength: 1}]}
- {x-kubernetes-preserve-unknown-fields: true}
- {type: object}
- {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {name: {type: object}}}
- {type: object, additionalProperties: true}
- {type: object, additionalProperties: {type: string, default: a}, maxProperties: 1}
- {type: object, additionalProperties: {type: object, required: [name], properties: {name: {type: string}}}}
- {type: object, required: [name], properties: {name: {type: string, default: a}, x: {type: integer}}}
- {type: object, default: {}, properties: {name: {type: string, default: a}}, minProperties: 0}
- type: object
  properties: {name: {type: string}, x: {type: integer}}
  oneOf: [{required: [name]}, {required: [x], properties: {x: {minimum: 1}}}]
- {type: object, properties: {name: {type: string}}, not: {required: [name], properties: {name: {enum: [a]}}}}
- {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
- type: object
  x-kubernetes-embedded-resource: true
  properties:
    apiVersion: {type: string}
    kind: {type: string}
    metadata:
      type: object
      properties:
        name: {type: string}
        labels: {type: object, additionalProperties: {type: string}}
        finalizers: {type: array, items: {type: string}}
- {type: array, items: {type: string}, minItems: 1, maxItems: 2}
- {type: array, items: {type: integer, default: 1}, x-kubernetes-list-type: set}
- {type: array, items: {type: array, items: {type: object}}, x-kubernetes-preserve-unknown-fields: true}
- type: array
  x-kubernetes-list-type: set
  items: {type: object, x-kubernetes-map-type: atomic, properties: {name: {type: string}, x: {type: boolean}}}
- type: array
  x-kubernetes-list-type: map
  x-kubernetes-list-map-keys: [name, x]
  items: {type: object, required: [name], properties: {name: {type: string}, x: {type: integer, default: 1}}}
- type: array
  maxItems: 3
  x-kubernetes-list-type: map
  x-kubernetes-list-map-keys: [name]
  items:
    type: object
    required: [name]
    properties: {name: {type: string, maxLength: 2}, x: {type: integer, maximum: 3}, z: {type: array, items: {type: integer, minimum: 1}}}
- {type: integer, format: int32, minimum: 0, maximum: 4294967295}
- {type: number, format: float}
- {type: string, format: duration}
- {type: array, x-kubernetes-list-type: set, items: {type: string, format: duration}}
- {type: array, x-kubernetes-list-type: set, items: {type: number}}

# By the type of the schema that they go on. Some end in an error, and some fit only a few schemas of the type.
rules:
  any:
  - self == oldSelf
  - self == oldSelf
  - self != oldSelf
  - "false"
  - {rule: oldSelf.hasValue(), optionalOldSelf: true}
  - {rule: "!oldSelf.hasValue() || oldSelf.value() == self", optionalOldSelf: true}
  - {rule: self == oldSelf, optionalOldSelf: false}
  string: [size(self) == 1, size(self) >= size(oldSelf), int(self) > 0]
  integer: [self > 1, self >= oldSelf, 4 / self > 0, {rule: self > oldSelf.orValue(1), optionalOldSelf: true}]
  number: [self > 0.5, self >= oldSelf]
  boolean: [self, self || !oldSelf]
  array: [size(self) < 2, size(self) >= size(oldSelf), "self[0] == oldSelf[0]", size(self + oldSelf) < 4]
  object: [has(self.name), self.name != 'a', self.name == oldSelf.name, has(self.a) == has(oldSelf.a), size(self) < 2]

keywords:
  type: [string, integer, number, boolean, object, array, "null", "", String, [string, "null"]]
  description: [Text, ""]
  title: [Text, ""]
  format: [date, int32, int64, float, double, byte, uuid, colour, k8s-long-name, ""]
  minimum: [0, 1, 1.5, -0.5]
  maximum: [0, 2, 2.5, 1.0e+18, 1.0e+39, 9223372036854775807]
  exclusiveMinimum: [true, false, 1]
  exclusiveMaximum: [true, false]
  multipleOf: [2, 0.5, 1.5, 0, -1]
  minLength: [0, 2, -1]
  maxLength: [0, 2, 1.5]
  minItems: [0, 2]
  maxItems: [0, 2]
  minProperties: [0, 2]
  maxProperties: [0, 2]
  pattern: [^a, "(", "", '[\w-.]']
  enum: [[a], [1, 2], [A, 1.5], [null, a], [{}], [true]]
  required: [[name], [x], [spec], [status], [gone], [null]]
  nullable: [true, false]
  uniqueItems: [true, false]
  items: [{type: string}, {}, [{type: string}], [], true, {type: string, colour: red}]
  properties: [{name: {type: string}}, {name: null}, {name: 1}, {generateName: {type: string}, name: {type: string}}]
  additionalProperties: [true, false, {type: string}, {type: string, colour: red}, {}]
  allOf: [[{required: [name]}], [{type: string}], [null], [{anyOf: [{type: integer}, {type: string}]}], [{}, {anyOf: [{type: integer}, {type: string}]}]]
  anyOf: [[{type: integer}, {type: string}], [{type: integer, example: 1}, {type: string}], [{minLength: 2}, {format: date}], [{properties: {spec: {required: [a]}}}], [{format: int32}]]
  oneOf: [[{}, {}], [{properties: {gone: {}}}], [{properties: {metadata: {}}}], [{items: {minLength: 1}}], [{additionalProperties: false}]]
  not: [{required: [x]}, {nullable: true}, {enum: [a, 1]}, {anyOf: [{type: integer}, {type: string}]}]
  example: [a, {x: 1}]
  externalDocs: [{url: a}, {link: a}, a]
  x-kubernetes-preserve-unknown-fields: [true, true, false]
  x-kubernetes-embedded-resource: [true, false]
  x-kubernetes-int-or-string: [true, false]
  x-kubernetes-list-type: [atomic, set, map, bag, ""]
  x-kubernetes-list-map-keys: [[name], [x], [name, name], [gone]]
  x-kubernetes-map-type: [atomic, granular, ""]
  $ref: ["#/a", ""]
  $schema: [a, ""]
  id: [a, ""]
  definitions: [{a: {}}]
  dependencies: [{a: [b]}]
  additionalItems: [false]
  patternProperties: [{a: {}}]
  readOnly: [true]
  Type: [string]

metadata:
  name: [a.b, A, a/b, "..", "", a_b, 1]
  generateName: [a-, a, A-, a.-, a_-, "-", a%]
  labels: [{a: b}, {a/b: ""}, {a/b/c: d}, {a: -b}, {a: 1}, {a: null}, {A.b/c: d}, {}, []]
  annotations: [{a: "any text"}, {A.b/c: d}, {"a b": c}, {a: true}]
  finalizers: [[a/b], [a], ["a b"], [orphan, foregroundDeletion], [""]]
  ownerReferences:
  - [{apiVersion: v1, kind: Pod, name: a, uid: a}]
  - [{apiVersion: v1, kind: Event, name: a, uid: a}]
  - [{apiVersion: a/, kind: Pod, name: a, uid: a}]
  - [{apiVersion: v1, kind: Pod, name: a}]
  - [{apiVersion: v1, kind: Pod, name: a, uid: a, controller: true}, {apiVersion: v1, kind: Pod, name: b, uid: b, controller: true}]
  generation: [1, -1, a]
  creationTimestamp: [null, "2020-01-01T00:00:00Z", yesterday]
  colour: [red]

document:
  /colour: [red]
  /metadata/name: [widgets.example.com, widget.example.com, ""]
  /metadata/namespace: [default]
  /metadata/generateName: [widgets.example.com, a-]
  /metadata/labels: [{a: b}, {a/b/c: d}, {a: -b}, {a: 1}]
  /metadata/annotations: [{a: "any text"}, {A.b/c: d}, {"a b": c}]
  /metadata/finalizers: [[a/b], [a], ["a b"]]
  /metadata/creationTimestamp: [null, "2020-01-01T00:00:00Z", yesterday]
  /status: [{acceptedNames: {kind: "", plural: ""}, conditions: [], storedVersions: [v9]}, {phase: Up}, {conditions: null},
    {observedGeneration: 1}, {conditions: [{type: A, status: "True", observedGeneration: 1}]}]
  /spec/group: [example.com, example, Example.com]
  /spec/scope: [Cluster, cluster, null]
  /spec/preserveUnknownFields: [true, false]
  /spec/version: [v1]
  /spec/names/kind: [Gadget, a-B, a_b, "1A", ""]
  /spec/names/listKind: [Widgets, Widget, a_b, ""]
  /spec/names/singular: [widget, Widget, widgets, ""]
  /spec/names/shortNames: [[w], [w, w], [W], [""], [w-]]
  /spec/names/categories: [[all], [a.b]]
  /spec/versions: [[]]
  /spec/versions/0/name: [v2, v1.0, V1, "1", any-name]
  /spec/versions/0/served: [false, null]
  /spec/versions/0/storage: [false, "true"]
  /spec/versions/0/deprecated: [true, false]
  /spec/versions/0/deprecationWarning: [Old, ""]
  /spec/versions/0/schema: [null, {}, {openAPIV3Schema: {}}, {openAPIV3Schema: {x-kubernetes-int-or-string: true}}]
  /spec/versions/1/storage: [false]
  /spec/versions/1:
  - {name: v2, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, deprecated: true, deprecationWarning: "Très vieux", schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, deprecated: true, deprecationWarning: "Old\n", schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, deprecated: true, deprecationWarning: "a\u00a0b", schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, minProperties: 0}}}
  /spec/versions/0/subresources/status: [{}, {}, {}, {a: 1}, null]
  /spec/versions/0/subresources/scale:
  - {specReplicasPath: .spec.a, statusReplicasPath: .status.a}
  - {specReplicasPath: .spec, statusReplicasPath: .status.a}
  - {specReplicasPath: .spec.a}
  - {specReplicasPath: .spec.a, statusReplicasPath: .status.a, labelSelectorPath: ""}
  - {specReplicasPath: .spec.a, statusReplicasPath: .status.a, labelSelectorPath: status.a}
  /spec/versions/0/additionalPrinterColumns/0:
  - {name: A, type: date, jsonPath: ., priority: -1}
  - {name: A, type: string, format: byte, jsonPath: ".a["}
  - {name: A, type: object, jsonPath: .a}
  - {name: A, type: string, format: name, jsonPath: .a}
  - {type: string, jsonPath: .a}
  - {name: A, type: string, JSONPath: .a}
  - {name: A, type: string, jsonPath: .a, priority: 3000000000}
  /spec/versions/0/selectableFields/0/jsonPath:
    [.spec.a, .spec.a, .spec.a.x, .spec.b.name, .status.phase, .status.count, spec.a, .spec., ".spec['a']", .metadata.name, ""]
  /spec/conversion: [{strategy: None}, {}, {strategy: Webhook}, {strategy: None, webhook: {}}, {strategy: none}]
  /spec/conversion/webhook/conversionReviewVersions: [[v1beta1], [v2], [v2, v1], [v1, v1], [v1, V2], []]
  /spec/conversion/webhook/clientConfig/caBundle: [Cg==, "Cg=", "${CA}", ""]
  /spec/conversion/webhook/clientConfig/service/path: [/, //, /a/b/, /a//b, a, /A, /a_b, ""]
  /spec/conversion/webhook/clientConfig/service/port: [1, 0, 65536]
  /spec/conversion/webhook/clientConfig/service/name: ["", A_b]
  /spec/conversion/webhook/clientConfig:
  - {url: "https://127.0.0.1:1/a"}
  - {url: "HTTPS://[::1]:1/a?#"}
  - {url: "http://127.0.0.1:1"}
  - {url: "https://a@127.0.0.1:1"}
  - {url: "https://127.0.0.1:1?a"}
  - {url: "https://127.0.0.1:1#a"}
  - {url: "https://127.0.0.1:a"}
  - {url: "https://127.0.0.1:1/%z"}
  - {url: "https:///a"}
  - {url: "https://127.0.0.1:1", service: {namespace: none, name: none}}

pattern: [a, a, a, b, A, é, k, "1", "-", " ", ".", ^, $, "|", "*", +, "?", "*?", "{2}", "{0}", "{1,}", "{,2}", "{2,1}", "{01}",
  "{40}", "{1001}", "{", "}", (, ), (a), (a|b), "(a{30})", "(?:", (?i), (?s), (?m), (?U), (?-i), "(?i:a)", (?), (?-), (?P<n>a),
  (?<n>a), (?=a), "[", "]", "[^", "[a-c]", "[^a]", "[]a]", "[a-]", "[b-a]", '[\w-.]', '[a-\d]', "[a&&b]", "[a~~b]", "[+--]", "[[a]",
  "[[:alpha:]]", "[[:^digit:]]", "[[:colour:]]", "[:alpha:]", '[^\W]', '[\b]', '\', '\d', '\D', '\s', '\S', '\w', '\W', '\b', '\B',
  '\A', '\z', '\Z', '\pL', '\PL', '\p{Lu}', '\p{^Greek}', '\p{latin}', '\p{Letter}', '\p{Old_Italic}', '\p{Alphabetic}', '\p{Cs}',
  '\Qa.\E', '\Q', '\E', '\0', '\1', '\141', '\x61', '\x6', '\x{e9}', '\x{D800}', '\x{110000}', '\n', '\v', '\e', '\/', '\-', '\_',
  '\<', '\ ', '\é', '#']
text: [a, a, a, b, A, é, É, K, "1", ٣, "-", ., " ", "\n", "\v", "\u00a0", _, "{", "&", "]", "<", λ]

formats:
  date-time: ["2024-02-29T23:59:59Z", "2023-02-28t00:00:00.5+01:00"]
  date: ["2024-02-29", "1900-02-28"]
  duration: [1h30m, 1.5s, "3 days", "0", -2µs, 1.h]
  byte: [YQ==, YWI=, YWJj]
  uri: ["https://a:b@example.com:80/a%20b?c#d", /a/b, "mailto:a", "http://[::1]:80/", "a://b", "*"]
  email: [a.b@example.com, "A B <a@b>", '"a b"@c', "a@b (c)"]
  hostname: [a.example.com, a-b, localhost, é.bé]
  ipv4: [10.0.0.25, "::ffff:1.2.3.4"]
  ipv6: ["::1", "1:2:3:4:5:6:7:8", "fe80::1.2.3.4", "1:2:3:4:5:6:7::"]
  cidr: [10.0.0.0/32, "abcd::/12"]
  mac: ["00:1a:2b:3c:4d:5e", 00-1a-2b-3c-4d-5e-6f-70, 001a.2b3c.4d5e]
  uuid: [123e4567-e89b-12d3-a456-426614174000]
  uuid3: [123e4567-e89b-32d3-0456-426614174000]
  uuid4: [123e4567e89b42d3A456426614174000]
  uuid5: [123e4567-e89b-52d3-9456-426614174000]
  bsonobjectid: [507f1f77bcf86cd799439011]
  isbn: ["0321751043", 978-0321751041]
  isbn10: [080442957X]
  isbn13: [978-0321751041]
  creditcard: ["4111 1111 1111 1111", "378282246310005", "30569309025904"]
  ssn: [123-45-6789]
  hexcolor: ["#a1F", a1b2c3]
  rgbcolor: ["rgb(0, 25,255)"]
  password: [a]
  k8s-short-name: [a-1]
  k8s-long-name: [a-1.b]
