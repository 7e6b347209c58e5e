$schema: https://json-schema.org/draft/2020-12/schema
description: A study's config, after it is merged over configs/paper.yaml, which explains each key.
type: object
additionalProperties: false
required: [study, protocol, datasets, shares, methods, ablations, variants, seeds, device, window, training, per_method,
  tuning_rates, sweeps, evaluation, theory_seeds, plugins, predictions, reuse, stored, excerpts, sources]
properties:
  study: { $ref: "#/$defs/name" }
  protocol: { enum: [paper, benchmark, networks] }
  datasets: { $ref: "#/$defs/list", items: { $ref: "#/$defs/name" } }
  shares: { $ref: "#/$defs/list", items: { type: number, minimum: 0.001, maximum: 1 } }
  methods: { $ref: "#/$defs/list", items: { $ref: "#/$defs/name" } }
  ablations: { type: array, uniqueItems: true, items: { $ref: "#/$defs/name" } }
  variants:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name, base]
      properties:
        name: { $ref: "#/$defs/name" }
        base: { $ref: "#/$defs/name" }
        datasets: { $ref: "#/$defs/list", items: { $ref: "#/$defs/name" } }
        settings: { type: object }
        training: { $ref: "#/$defs/training" }
  seeds: { $ref: "#/$defs/list", items: { type: integer, minimum: 0, maximum: 4294967295 } }
  device: { enum: [auto, cpu, cuda] }
  window: { $ref: "#/$defs/count" }
  training: { $ref: "#/$defs/training" }
  per_method:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        settings: { type: object }
        training: { $ref: "#/$defs/training" }
        datasets:
          type: object
          additionalProperties:
            type: object
            additionalProperties: false
            properties:
              settings: { type: object }
              training: { $ref: "#/$defs/training" }
  tuning_rates: { $ref: "#/$defs/list", items: { type: number, exclusiveMinimum: 0 } }
  sweeps:
    type: array
    items:
      type: object
      additionalProperties: false
      required: [method]
      minProperties: 2
      properties:
        method: { $ref: "#/$defs/name" }
        settings: { type: object, additionalProperties: { $ref: "#/$defs/list" } }
        training:
          type: object
          additionalProperties: false
          patternProperties:
            "^(updates|batch_size|validations)$": { $ref: "#/$defs/list", items: { $ref: "#/$defs/count" } }
            "^(learning_rate|weight_decay)$": { $ref: "#/$defs/list", items: { type: number, minimum: 0 } }
  plugins:
    type: object
    propertyNames: { $ref: "#/$defs/name" }
    additionalProperties: { type: string, pattern: "^\\w+(\\.\\w+)*:\\w+$" }
  predictions:
    type: object
    propertyNames: { $ref: "#/$defs/name" }
    additionalProperties: { type: string }
  reuse: { anyOf: [{ type: "null" }, { $ref: "#/$defs/name" }] }
  stored: { type: boolean }
  evaluation:
    type: object
    additionalProperties: false
    properties:
      masks: { $ref: "#/$defs/count" }
      levels: { $ref: "#/$defs/list", items: { type: number, exclusiveMinimum: 0, exclusiveMaximum: 1 } }
      gaps: { $ref: "#/$defs/list", items: { $ref: "#/$defs/count" } }
  theory_seeds: { type: integer, minimum: 2 }
  excerpts: { type: [string, "null"] }
  sources:
    type: object
    additionalProperties: { $ref: "#/$defs/source" }

$defs:
  # Names become folders, targets and shell words.
  name: { type: string, pattern: "^[a-z0-9][a-z0-9_-]{0,63}$" }
  time: { type: string, pattern: "^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}(:[0-9]{2})?)?$" }
  column: { type: [string, integer] }
  conditions: { type: [string, array], items: { type: string } }
  count: { type: integer, minimum: 1 }
  list: { type: array, minItems: 1, uniqueItems: true }
  training:
    type: object
    additionalProperties: false
    properties:
      updates: { $ref: "#/$defs/count" }
      batch_size: { $ref: "#/$defs/count" }
      learning_rate: { type: number, exclusiveMinimum: 0 }
      weight_decay: { type: number, minimum: 0 }
      validations: { $ref: "#/$defs/count" }
  file:
    type: [string, object, "null"]
    additionalProperties: false
    required: [url, checksum]
    properties:
      url: { type: string, pattern: "^https?://" }
      checksum: { type: string, pattern: "^(md5:[0-9a-fA-F]{32}|sha256:[0-9a-fA-F]{64})$" }
  source:
    type: object
    additionalProperties: false
    required: [kind, unit]
    properties:
      like: { type: string }
      label: { type: string, minLength: 1, maxLength: 40 }
      kind: { enum: [full, excerpt, simulated] }
      paper_column: { enum: [pems-bay, metr-la, null] }
      unit: { type: string, minLength: 1, maxLength: 20 }
      readings:
        if: { type: array }
        then: { $ref: "#/$defs/list", items: { $ref: "#/$defs/file", type: [string, object] } }
        else: { $ref: "#/$defs/file" }
      locations: { $ref: "#/$defs/file" }
      distances: { $ref: "#/$defs/file" }
      missing: { type: [number, array, "null"], items: { type: [number, string] } }
      time: { type: [string, integer, array], items: { $ref: "#/$defs/column" } }
      id: { $ref: "#/$defs/column" }
      value: { $ref: "#/$defs/column" }
      sensor_id: { $ref: "#/$defs/column" }
      valid: { $ref: "#/$defs/conditions" }
      where: { $ref: "#/$defs/conditions" }
      duplicates: { enum: [first, last, mean] }
      timezone: { type: string }
      encoding: { type: string }
      sheet: { type: string }
      dayfirst: { type: boolean }
      decimal: { enum: [".", ","] }
      sensors: { $ref: "#/$defs/list", items: { type: [string, integer] } }
      period: { type: array, minItems: 2, maxItems: 2, items: { $ref: "#/$defs/time" } }
      step: { type: string, pattern: "^[1-9][0-9]{0,4}(s|min|h|D)$" }
      recipe: { enum: [aqi36, copenhagen_vehicles, melbourne_scats, trentino_highs] }
      pin:
        type: [object, "null"]
        additionalProperties: false
        required: [given, prepared]
        properties:
          given: { type: string, pattern: "^[0-9a-f]{16}$" }
          prepared: { type: string, pattern: "^sha256:[0-9a-f]{64}$" }
      ready_cut:
        type: object
        additionalProperties: false
        required: [readings, locations]
        properties:
          readings: { type: string }
          locations: { type: string }
          distances: { type: string }
      simulate:
        type: object
        additionalProperties: false
        required: [seed, days, freeways, stations]
        properties:
          seed: { type: integer, minimum: 0 }
          days: { type: integer, minimum: 3, maximum: 400 }
          freeways: { type: integer, minimum: 1, maximum: 10 }
          stations: { type: integer, minimum: 2, maximum: 100 }
    # A data set cannot pass for more than it is.
    dependentSchemas:
      simulate: { properties: { kind: { const: simulated } } }
      sensors: { properties: { kind: { enum: [excerpt, simulated] } } }
      period: { properties: { kind: { enum: [excerpt, simulated] } } }
      ready_cut: { properties: { kind: { const: excerpt } } }
      recipe: { required: [readings] }
    if: { not: { anyOf: [{ required: [simulate] }, { required: [recipe] }] } }
    then:
      required: [readings, locations, missing]
      properties:
        readings: { type: [string, object, array] }
        locations: { type: [string, object] }
