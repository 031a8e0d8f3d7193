# Written by `npm run pin`.

is: [object]
parts:
  extends: {is: ['"arithmetic"', '"arithmetic/accuracy"', '"arithmetic/full"', '"arithmetic/quick"', '"arithmetic/small"', '"dapo-math"', '"dapo-math/small"', '"gsm8k"', '"gsm8k/muon"', '"gsm8k/small"', '"gsm8k/sums"', '"negotiation"', '"negotiation/games"', '"negotiation/small"', '"quickstart"', '"stop-or-continue"', '"stop-or-continue/small"']}
  model:
    is: [object, string]
    limits:
      minLength: 1
    parts:
      name: {is: [string], limits: {minLength: 1}, required: true}
      revision: {is: ["null", string], limits: {minLength: 1}, default: null}
      context: {is: [integer, "null"], limits: {minimum: 1}, default: null}
      quantize: {is: ['"nf4"', "null"], default: null}
    required: true
  device: {is: ['"auto"', '"cpu"', '"gpu"'], default: auto}
  precision: {is: ['"bf16"', '"float32"'], default: bf16}
  engine:
    is: [object]
    parts:
      threads: {is: [integer], limits: {minimum: 1, maximum: 1024}}
      kernels: {is: ['"amx"', '"avx2"', '"avx512"', '"gpu"', '"none"']}
      microBatchTokens: {is: [integer], limits: {minimum: 1}}
      recompute: {is: [boolean]}
      cacheTokens: {is: [integer], limits: {minimum: 1}}
      memoryGigabytes: {is: [number], limits: {exclusiveMinimum: 0}}
    default: {}
  data:
    is: [object, string]
    limits:
      minLength: 1
    parts:
      train:
        is: [array, object, string]
        limits:
          minLength: 1
        parts: &a2
          "[]": {is: [string], limits: {minLength: 1}}
          (file):
            is: [object]
            parts:
              type: {is: ['"file"']}
              path: {is: [string], limits: {minLength: 1}, required: true}
              convert: {is: ['"dapo-math"', '"dapo-sft"', '"gsm8k"', '"gsm8k-sft"']}
              fields:
                is: [object]
                parts: &a1
                  prompt: {is: ["false", "null", string], limits: {minLength: 1}, default: null}
                  gold: {is: ["false", "null", string], limits: {minLength: 1}, default: null}
                  reply: {is: ["false", "null", string], limits: {minLength: 1}, default: null}
              decimalMark: {is: ['"comma"', '"point"']}
              limit: {is: [integer], limits: {minimum: 1}}
          (hub):
            is: [object]
            parts:
              type: {is: ['"hub"'], required: true}
              name: {is: [string], limits: {minLength: 1}, required: true}
              config: {is: [string], limits: {minLength: 1}}
              split: {is: [string], limits: {minLength: 1}}
              revision: {is: [string], limits: {minLength: 1}}
              fallback: {is: [string], limits: {minLength: 1}}
              convert: {is: ['"dapo-math"', '"dapo-sft"', '"gsm8k"', '"gsm8k-sft"']}
              fields:
                is: [object]
                parts: *a1
              decimalMark: {is: ['"comma"', '"point"']}
              limit: {is: [integer], limits: {minimum: 1}}
          (generator):
            is: [object]
            parts:
              type: {is: ['"generator"'], required: true}
              name: {is: ['"arithmetic"', '"dapo-warm-up"', '"gsm8k-warm-up"', '"negotiation"', '"negotiation-warm-up"', '"small-sums"', '"stop-or-continue-warm-up"', '"sums"'], required: true}
              options:
                is: [object]
                parts:
                  "*": {is: [any]}
              path: {is: [string], limits: {minLength: 1}}
              seed: {is: [integer], limits: {minimum: 0}}
              cache: {is: [boolean]}
              convert: {is: ['"dapo-math"', '"dapo-sft"', '"gsm8k"', '"gsm8k-sft"']}
              fields:
                is: [object]
                parts: *a1
              decimalMark: {is: ['"comma"', '"point"']}
              limit: {is: [integer], limits: {minimum: 1}}
          (mix):
            is: [object]
            parts:
              type: {is: ['"mix"']}
              sources:
                is: [array]
                limits:
                  minItems: 1
                  maxItems: 64
                parts:
                  "[]":
                    is: [object, string]
                    limits:
                      minLength: 1
                    parts:
                      (file):
                        is: [object]
                        parts:
                          type: {is: ['"file"']}
                          path: {is: [string], limits: {minLength: 1}, required: true}
                          convert: {is: ['"dapo-math"', '"dapo-sft"', '"gsm8k"', '"gsm8k-sft"']}
                          fields:
                            is: [object]
                            parts: *a1
                          decimalMark: {is: ['"comma"', '"point"']}
                          limit: {is: [integer], limits: {minimum: 1}}
                          weight: {is: [number], limits: {exclusiveMinimum: 0}}
                      (hub):
                        is: [object]
                        parts:
                          type: {is: ['"hub"'], required: true}
                          name: {is: [string], limits: {minLength: 1}, required: true}
                          config: {is: [string], limits: {minLength: 1}}
                          split: {is: [string], limits: {minLength: 1}}
                          revision: {is: [string], limits: {minLength: 1}}
                          fallback: {is: [string], limits: {minLength: 1}}
                          convert: {is: ['"dapo-math"', '"dapo-sft"', '"gsm8k"', '"gsm8k-sft"']}
                          fields:
                            is: [object]
                            parts: *a1
                          decimalMark: {is: ['"comma"', '"point"']}
                          limit: {is: [integer], limits: {minimum: 1}}
                          weight: {is: [number], limits: {exclusiveMinimum: 0}}
                      (generator):
                        is: [object]
                        parts:
                          type: {is: ['"generator"'], required: true}
                          name: {is: ['"arithmetic"', '"dapo-warm-up"', '"gsm8k-warm-up"', '"negotiation"', '"negotiation-warm-up"', '"small-sums"', '"stop-or-continue-warm-up"', '"sums"'], required: true}
                          options:
                            is: [object]
                            parts:
                              "*": {is: [any]}
                          path: {is: [string], limits: {minLength: 1}}
                          seed: {is: [integer], limits: {minimum: 0}}
                          cache: {is: [boolean]}
                          convert: {is: ['"dapo-math"', '"dapo-sft"', '"gsm8k"', '"gsm8k-sft"']}
                          fields:
                            is: [object]
                            parts: *a1
                          decimalMark: {is: ['"comma"', '"point"']}
                          limit: {is: [integer], limits: {minimum: 1}}
                          weight: {is: [number], limits: {exclusiveMinimum: 0}}
                required: true
              limit: {is: [integer], limits: {minimum: 1}}
        required: true
      eval:
        is: [array, "null", object, string]
        limits:
          minLength: 1
        parts: *a2
      heldOut:
        is: [number, object]
        parts:
          share: {is: [number], limits: {minimum: 0, exclusiveMaximum: 1}, default: 0}
          rows: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          seed: {is: [integer, "null"], limits: {minimum: 0}, default: null}
      system: {is: ["null", string], default: null}
      fields:
        is: [object]
        parts: *a1
        default: {}
      limit: {is: [integer, "null"], limits: {minimum: 1}, default: null}
      overlap: {is: ['"drop"', '"warn"'], default: warn}
      maxPromptTokens:
        is: [integer, "null", object]
        limits:
          minimum: 1
        parts:
          percentile: {is: [number], limits: {exclusiveMinimum: 0, maximum: 100}, required: true}
        default: null
      tooLong: {is: ['"refuse"', '"shorten-replies"', '"skip"'], default: refuse}
      shuffle: {is: [boolean], default: true}
      passes: {is: [integer, "null"], limits: {minimum: 1}, default: null}
    required: true
  rewards:
    is: ['"choice"', '"code"', '"exact"', '"format"', '"json"', '"length"', '"math"', '"number"', array, object, string]
    limits:
      minLength: 1
      pattern: "[./\\\\]"
      minItems: 1
      maxItems: 32
    parts:
      (number):
        is: [object]
        parts: &a4
          type: {is: ['"number"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: number}
          weight: {is: [number], default: 1}
      (math):
        is: [object]
        parts: &a5
          type: {is: ['"math"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: math}
          weight: {is: [number], default: 1}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 5}
      (exact):
        is: [object]
        parts: &a6
          type: {is: ['"exact"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: exact}
          weight: {is: [number], default: 1}
          ignoreCase: {is: [boolean], default: false}
          ignorePunctuation: {is: [boolean], default: false}
      (regex):
        is: [object]
        parts: &a7
          type: {is: ['"regex"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: regex}
          weight: {is: [number], default: 1}
          pattern: {is: [string], limits: {minLength: 1, maxLength: 10000}, required: true}
          flags: {is: [string], default: ""}
          matchGold: {is: [boolean], default: false}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 5}
      (choice):
        is: [object]
        parts: &a8
          type: {is: ['"choice"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: choice}
          weight: {is: [number], default: 1}
          choices: {is: [integer], limits: {minimum: 2, maximum: 26}}
      (json):
        is: [object]
        parts: &a9
          type: {is: ['"json"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: json}
          weight: {is: [number], default: 1}
          schema:
            is: [object]
            parts:
              "*": {is: [any]}
          schemaColumn: {is: [string], limits: {minLength: 1}}
          matchGold: {is: [boolean], default: false}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 5}
      (format):
        is: [object]
        parts: &a10
          type: {is: ['"format"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: format}
          weight: {is: [number], default: 1}
          tags:
            is: [array]
            limits:
              minItems: 1
              maxItems: 16
            parts:
              "[]": {is: [string], limits: {minLength: 1}}
            default: [think, answer]
          opened: {is: [boolean], default: false}
          outside: {is: [boolean], default: false}
          partial: {is: [boolean], default: false}
      (length):
        is: [object]
        parts: &a11
          type: {is: ['"length"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: length}
          weight: {is: [number], default: 1}
          unit: {is: ['"characters"', '"tokens"', '"words"'], default: tokens}
          min: {is: [integer], limits: {minimum: 0}, default: 0}
          max: {is: [integer], limits: {minimum: 0}, default: 64}
          fade: {is: [integer], limits: {minimum: 1}, default: 192}
      (code):
        is: [object]
        parts: &a12
          type: {is: ['"code"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: code}
          weight: {is: [number], default: 1}
          language: {is: ['"javascript"', '"python"'], default: python}
          testsColumn: {is: [string], limits: {minLength: 1}}
          partial: {is: [boolean], default: false}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 3600}, default: 10}
          memoryMegabytes: {is: [integer], limits: {minimum: 64, maximum: 16384}, default: 512}
          processes: {is: [integer], limits: {minimum: 1, maximum: 256}, default: 16}
          outputKilobytes: {is: [integer], limits: {minimum: 1, maximum: 16384}, default: 1024}
      (environment):
        is: [object]
        parts: &a13
          type: {is: ['"environment"'], required: true}
          name: {is: [string], limits: {minLength: 1}, required: true}
          weight: {is: [number], default: 1}
      (recipe):
        is: [object]
        parts: &a14
          type: {is: ['"recipe"']}
          function: {is: [string], limits: {minLength: 1}, required: true}
          options:
            is: [object]
            parts:
              "*": {is: [any]}
          name: {is: [string], limits: {minLength: 1}}
          weight: {is: [number], default: 1}
      (module):
        is: [object]
        parts: &a15
          type: {is: ['"module"']}
          path: {is: [string], limits: {minLength: 1}, required: true}
          function: {is: [string], limits: {minLength: 1}}
          options:
            is: [object]
            parts:
              "*": {is: [any]}
          name: {is: [string], limits: {minLength: 1}}
          weight: {is: [number], default: 1}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 10}
      (python):
        is: [object]
        parts: &a16
          type: {is: ['"python"']}
          path: {is: [string], limits: {minLength: 1}, required: true}
          function: {is: [string], limits: {minLength: 1}}
          conversational: {is: [boolean]}
          name: {is: [string], limits: {minLength: 1}}
          weight: {is: [number], default: 1}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 60}
      (http):
        is: [object]
        parts: &a17
          type: {is: ['"http"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: http}
          weight: {is: [number], default: 1}
          server:
            is: [object, string]
            limits:
              minLength: 1
            parts: &a3
              name: {is: [string], limits: {minLength: 1}}
              url: {is: [string], limits: {minLength: 1}}
              keyVariable: {is: [string], limits: {minLength: 1}}
            required: true
          options:
            is: [object]
            parts:
              "*": {is: [any]}
          concurrency: {is: [integer], limits: {minimum: 1, maximum: 256}, default: 16}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 60}
      (judge):
        is: [object]
        parts: &a18
          type: {is: ['"judge"'], required: true}
          name: {is: [string], limits: {minLength: 1}, default: judge}
          weight: {is: [number], default: 1}
          server:
            is: [object, string]
            limits:
              minLength: 1
            parts: *a3
            required: true
          model: {is: [string], limits: {minLength: 1}, required: true}
          rubric: {is: [string], limits: {minLength: 1}, default: "The reply is correct, complete and clear."}
          scale: {is: [integer], limits: {minimum: 1, maximum: 100}, default: 10}
          temperature: {is: ["null", number], limits: {minimum: 0}, default: 0}
          maxTokens: {is: [integer], limits: {minimum: 1}, default: 1024}
          concurrency: {is: [integer], limits: {minimum: 1, maximum: 256}, default: 16}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 60}
      "[]":
        is: ['"choice"', '"code"', '"exact"', '"format"', '"json"', '"length"', '"math"', '"number"', object, string]
        limits:
          minLength: 1
          pattern: "[./\\\\]"
        parts:
          (number):
            is: [object]
            parts: *a4
          (math):
            is: [object]
            parts: *a5
          (exact):
            is: [object]
            parts: *a6
          (regex):
            is: [object]
            parts: *a7
          (choice):
            is: [object]
            parts: *a8
          (json):
            is: [object]
            parts: *a9
          (format):
            is: [object]
            parts: *a10
          (length):
            is: [object]
            parts: *a11
          (code):
            is: [object]
            parts: *a12
          (environment):
            is: [object]
            parts: *a13
          (recipe):
            is: [object]
            parts: *a14
          (module):
            is: [object]
            parts: *a15
          (python):
            is: [object]
            parts: *a16
          (http):
            is: [object]
            parts: *a17
          (judge):
            is: [object]
            parts: *a18
  rewardChecks:
    is: [array]
    limits:
      maxItems: 64
    parts:
      "[]":
        is: [object]
        parts:
          name: {is: [string], limits: {minLength: 1, maxLength: 100}, required: true}
          reply: {is: [string], limits: {maxLength: 20000}, required: true}
          prompt: {is: [string], limits: {maxLength: 20000}, default: ""}
          gold: {is: ["null", number, string], default: null}
          row:
            is: [object]
            parts:
              "*": {is: [any]}
            default: {}
          equals: {is: [number, string], limits: {minLength: 1}}
          above: {is: [number, string], limits: {minLength: 1}}
          atLeast: {is: [number, string], limits: {minLength: 1}}
          below: {is: [number, string], limits: {minLength: 1}}
          atMost: {is: [number, string], limits: {minLength: 1}}
    default: []
  environment:
    is: ['"calculator"', '"python"', '"recipe"', "null", object, string]
    limits:
      minLength: 1
      pattern: "[./\\\\]"
    parts:
      (module):
        is: [object]
        parts:
          type: {is: ['"module"']}
          path: {is: [string], limits: {minLength: 1}, required: true}
          options:
            is: [object]
            parts:
              "*": {is: [any]}
            default: {}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 30}
          maxTurns: {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 8}
          maxTokens: {is: [integer], limits: {minimum: 1}, default: 2048}
          history: {is: [boolean], default: true}
          maxTries: {is: [integer], limits: {minimum: 1, maximum: 10}, default: 2}
          evalOnly: {is: [boolean], default: false}
      (calculator):
        is: [object]
        parts:
          type: {is: ['"calculator"'], required: true}
          maxTurns: {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 8}
          maxTokens: {is: [integer], limits: {minimum: 1}, default: 2048}
          history: {is: [boolean], default: true}
          maxTries: {is: [integer], limits: {minimum: 1, maximum: 10}, default: 2}
          evalOnly: {is: [boolean], default: false}
      (python):
        is: [object]
        parts:
          type: {is: ['"python"']}
          timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 60}, default: 5}
          maxTurns: {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 8}
          maxTokens: {is: [integer], limits: {minimum: 1}, default: 2048}
          history: {is: [boolean], default: true}
          maxTries: {is: [integer], limits: {minimum: 1, maximum: 10}, default: 2}
          evalOnly: {is: [boolean], default: false}
      (recipe):
        is: [object]
        parts:
          type: {is: ['"recipe"']}
          name: {is: ['"negotiation"', '"stop-or-continue"']}
          options:
            is: [object]
            parts:
              "*": {is: [any]}
            default: {}
          maxTurns: {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 8}
          maxTokens: {is: [integer], limits: {minimum: 1}, default: 2048}
          history: {is: [boolean], default: true}
          maxTries: {is: [integer], limits: {minimum: 1, maximum: 10}, default: 2}
          evalOnly: {is: [boolean], default: false}
  sampling:
    is: [object]
    parts:
      temperature: {is: [number], limits: {exclusiveMinimum: 0}, default: 1}
      topK: {is: [integer], limits: {minimum: 0}, default: 0}
      topP: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
      minP: {is: [number], limits: {minimum: 0, maximum: 1}, default: 0}
      repetitionPenalty: {is: [number], limits: {minimum: 0.01, maximum: 100}, default: 1}
      maxTokens: {is: [integer], limits: {minimum: 1}, default: 256}
      stop:
        is: [array, string]
        limits:
          minLength: 1
          maxItems: 64
        parts:
          "[]": {is: [string], limits: {minLength: 1, maxLength: 1000}}
      stopIds:
        is: [array]
        limits:
          maxItems: 64
        parts:
          "[]": {is: [integer], limits: {minimum: 0}}
        default: []
      stopAfterJson: {is: [boolean], default: false}
      ignoreStop: {is: [boolean], default: false}
    default: {}
  template:
    is: [object]
    parts:
      text: {is: ["null", string], limits: {minLength: 1, maxLength: 131072}, default: null}
      path: {is: ["null", string], limits: {minLength: 1}, default: null}
      arguments:
        is: [object]
        parts:
          "*": {is: [any]}
        default: {}
      raw: {is: [boolean], default: false}
    default: {}
  eval:
    is: [object]
    parts:
      limit: {is: [integer, "null"], limits: {minimum: 1}, default: null}
      every:
        is: ["null", number, object]
        parts: &a21
          steps: {is: [integer], limits: {minimum: 1}}
          updates: {is: [integer], limits: {minimum: 1}}
          prompts: {is: [integer], limits: {minimum: 1}}
          passes: {is: [number], limits: {exclusiveMinimum: 0}}
      replies: {is: [integer], limits: {minimum: 1, maximum: 1024}, default: 1}
      temperature: {is: ["null", number], limits: {minimum: 0}, default: null}
      passAt:
        is: [array, number]
        limits:
          maxItems: 64
        parts:
          "[]": {is: [integer], limits: {minimum: 1}}
      greedyRows: {is: [integer, "null"], limits: {minimum: 1}, default: null}
      metric: {is: [string], limits: {pattern: "^(accuracy|reward|majority|overHalf|allRight|greedy|pass@[1-9]\\d*)$"}, default: accuracy}
      earlyStop:
        is: ["null", object]
        parts:
          patience: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          minGain: {is: [number], limits: {minimum: 0}, default: 0}
          target: {is: ["null", number], default: null}
        default: null
      showcase:
        is: [object]
        parts:
          prompts:
            is: [array]
            limits:
              maxItems: 64
            parts:
              "[]": {is: [string], limits: {minLength: 1}}
            default: []
          maxTokens: {is: [integer, "null"], limits: {minimum: 1}, default: null}
        default: {}
    default: {}
  steps: {is: [integer, "null"], limits: {minimum: 0}, default: 20}
  maxUpdates: {is: [integer, "null"], limits: {minimum: 1}, default: null}
  batch:
    is: [object]
    parts:
      prompts: {is: [integer], limits: {minimum: 1, maximum: 65536}, default: 8}
      replies: {is: [integer], limits: {minimum: 2, maximum: 4096}, default: 8}
      passes: {is: [integer], limits: {minimum: 1, maximum: 64}, default: 1}
      minibatchReplies: {is: [integer, "null"], limits: {minimum: 1}, default: null}
      refills: {is: [integer], limits: {minimum: 0, maximum: 100}, default: 0}
    default: {}
  advantages:
    is: ['"gdpo"', '"grpo"', '"rloo"', object]
    parts:
      (grpo):
        is: [object]
        parts:
          type: {is: ['"grpo"']}
          scale: {is: ['"batch"', '"group"', '"none"'], default: group}
          deviation: {is: ['"population"', '"sample"'], default: sample}
          epsilon: {is: [number], limits: {minimum: 0}, default: 0.0001}
          minDeviation: {is: [number], limits: {minimum: 0}, default: 0}
          clamp: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
      (rloo):
        is: [object]
        parts:
          type: {is: ['"rloo"'], required: true}
          scale: {is: ['"batch"', '"group"', '"none"'], default: none}
          deviation: {is: ['"population"', '"sample"'], default: sample}
          epsilon: {is: [number], limits: {minimum: 0}, default: 0.0001}
          minDeviation: {is: [number], limits: {minimum: 0}, default: 0}
          clamp: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
      (gdpo):
        is: [object]
        parts:
          type: {is: ['"gdpo"'], required: true}
          batchStage: {is: [boolean], default: true}
          deviation: {is: ['"population"', '"sample"'], default: sample}
          epsilon: {is: [number], limits: {minimum: 0}, default: 0.0001}
          minDeviation: {is: [number], limits: {minimum: 0}, default: 0}
          clamp: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
  lengthPenalty:
    is: ["null", object]
    parts:
      tokens: {is: [integer], limits: {minimum: 1}, required: true}
      weight: {is: [number], limits: {exclusiveMinimum: 0}, default: 1}
    default: null
  loss:
    is: ['"action_mean"', '"bnpo"', '"cispo"', '"dapo"', '"dr_grpo"', '"grpo"', '"gspo"', '"luspo"', '"sapo"', '"vespo"', object]
    parts:
      (dapo):
        is: [object]
        parts:
          type: {is: ['"dapo"']}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: token}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (grpo):
        is: [object]
        parts:
          type: {is: ['"grpo"']}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: token}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (bnpo):
        is: [object]
        parts:
          type: {is: ['"bnpo"'], required: true}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: token}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (dr_grpo):
        is: [object]
        parts:
          type: {is: ['"dr_grpo"'], required: true}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: token}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (gspo):
        is: [object]
        parts:
          type: {is: ['"gspo"'], required: true}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: sequence}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.0003}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (luspo):
        is: [object]
        parts:
          type: {is: ['"luspo"'], required: true}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: sequence}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (action_mean):
        is: [object]
        parts:
          type: {is: ['"action_mean"'], required: true}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: action}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (cispo):
        is: [object]
        parts:
          type: {is: ['"cispo"'], required: true}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: token}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: [number], limits: {exclusiveMinimum: 0}, default: 5}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
      (sapo):
        is: [object]
        parts:
          type: {is: ['"sapo"'], required: true}
          ratio: {is: ['"action"', '"sequence"', '"token"'], default: token}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
          temperaturePos: {is: [number], limits: {exclusiveMinimum: 0}, default: 1}
          temperatureNeg: {is: [number], limits: {exclusiveMinimum: 0}, default: 1.05}
      (vespo):
        is: [object]
        parts:
          type: {is: ['"vespo"'], required: true}
          ratio: {is: ['"token"'], default: token}
          epsilon: {is: [number], limits: {exclusiveMinimum: 0}, default: 0.2}
          epsilonHigh: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          delta: {is: ["null", number], limits: {exclusiveMinimum: 1}, default: null}
          oldLogprobs: {is: ['"learner"', '"sampler"'], default: learner}
          beta: {is: [number], limits: {minimum: 0}, default: 0}
          weightedKl: {is: [boolean], default: true}
          maxKl: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: null}
          refreshEvery: {is: [integer, "null"], limits: {minimum: 1}, default: null}
          refreshMix: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 0.6}
          entropyBonus: {is: [number], default: 0}
          topEntropyShare: {is: [number], limits: {exclusiveMinimum: 0, maximum: 1}, default: 1}
          offPolicyThreshold: {is: ["null", number], limits: {minimum: 0}, default: null}
          maskCutOff: {is: [boolean], default: false}
          kPos: {is: [number], limits: {exclusiveMinimum: 0}, default: 2}
          lambdaPos: {is: [number], limits: {exclusiveMinimum: 0}, default: 3}
          kNeg: {is: [number], limits: {exclusiveMinimum: 0}, default: 3}
          lambdaNeg: {is: [number], limits: {exclusiveMinimum: 0}, default: 2}
  correction:
    is: [object]
    parts:
      when: {is: ['"always"', '"never"', '"stale"'], default: stale}
      level: {is: ['"sequence"', '"token"'], default: token}
      mode: {is: ['"mask"', '"truncate"'], default: truncate}
      min: {is: [number], limits: {minimum: 0, maximum: 1}, default: 0}
      max: {is: ["null", number], limits: {minimum: 1}, default: 2}
    default: {}
  sft:
    is: ["null", object]
    parts:
      data:
        is: [array, object, string]
        limits:
          minLength: 1
        parts: *a2
        required: true
      passes: {is: [number], limits: {exclusiveMinimum: 0}, default: 1}
      steps: {is: [integer, "null"], limits: {minimum: 1}, default: null}
      batch: {is: [integer], limits: {minimum: 1, maximum: 65536}, default: 8}
      loss: {is: ['"replies"', '"text"'], default: replies}
      maxTokens: {is: [integer, "null"], limits: {minimum: 1}, default: null}
      optimizer:
        is: ['"adamw"', '"adamw8bit"', '"muon"', object]
        parts: &a20
          (adamw):
            is: [object]
            parts:
              type: {is: ['"adamw"']}
              learningRate: {is: [number], limits: {minimum: 0}, default: 0.0001}
              schedule: {is: ['"constant"', '"cosine"', '"linear"'], default: constant}
              warmupUpdates: {is: [integer], limits: {minimum: 0}, default: 0}
              warmupShare: {is: [number], limits: {minimum: 0, maximum: 1}, default: 0}
              weightDecay: {is: [number], limits: {minimum: 0}, default: 0}
              maxGradNorm: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: 1}
              maxNonFinite: {is: [integer], limits: {minimum: 1}, default: 5}
              betas:
                is: [array]
                limits:
                  minItems: 2
                  maxItems: 2
                parts: &a19
                  "0": {is: [number], limits: {minimum: 0, exclusiveMaximum: 1}}
                  "1": {is: [number], limits: {minimum: 0, exclusiveMaximum: 1}}
                default: [0.9, 0.999]
              epsilon: {is: [number], limits: {minimum: 1e-30}, default: 1e-8}
          (adamw8bit):
            is: [object]
            parts:
              type: {is: ['"adamw8bit"'], required: true}
              learningRate: {is: [number], limits: {minimum: 0}, default: 0.0001}
              schedule: {is: ['"constant"', '"cosine"', '"linear"'], default: constant}
              warmupUpdates: {is: [integer], limits: {minimum: 0}, default: 0}
              warmupShare: {is: [number], limits: {minimum: 0, maximum: 1}, default: 0}
              weightDecay: {is: [number], limits: {minimum: 0}, default: 0}
              maxGradNorm: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: 1}
              maxNonFinite: {is: [integer], limits: {minimum: 1}, default: 5}
              betas:
                is: [array]
                limits:
                  minItems: 2
                  maxItems: 2
                parts: *a19
                default: [0.9, 0.999]
              epsilon: {is: [number], limits: {minimum: 1e-30}, default: 1e-8}
          (muon):
            is: [object]
            parts:
              type: {is: ['"muon"'], required: true}
              learningRate: {is: [number], limits: {minimum: 0}, default: 0.0001}
              schedule: {is: ['"constant"', '"cosine"', '"linear"'], default: constant}
              warmupUpdates: {is: [integer], limits: {minimum: 0}, default: 0}
              warmupShare: {is: [number], limits: {minimum: 0, maximum: 1}, default: 0}
              weightDecay: {is: [number], limits: {minimum: 0}, default: 0}
              maxGradNorm: {is: ["null", number], limits: {exclusiveMinimum: 0}, default: 1}
              maxNonFinite: {is: [integer], limits: {minimum: 1}, default: 5}
              momentum: {is: [number], limits: {minimum: 0, exclusiveMaximum: 1}, default: 0.95}
              nesterov: {is: [boolean], default: true}
              scale: {is: ['"adamw"', '"original"'], default: adamw}
              adamw:
                is: [object]
                parts:
                  learningRate: {is: ["null", number], limits: {minimum: 0}, default: null}
                  betas:
                    is: [array]
                    limits:
                      minItems: 2
                      maxItems: 2
                    parts: *a19
                    default: [0.9, 0.999]
                  epsilon: {is: [number], limits: {minimum: 1e-30}, default: 1e-8}
                default: {}
  lora:
    is: ["null", object]
    parts:
      rank: {is: [integer], limits: {minimum: 1, maximum: 1024}, default: 16}
      alpha: {is: [number], limits: {exclusiveMinimum: 0}, default: 32}
      targets:
        is: ['"all-linear"', array]
        limits:
          minItems: 1
        parts:
          "[]": {is: ['"down_proj"', '"gate_proj"', '"k_proj"', '"o_proj"', '"q_proj"', '"up_proj"', '"v_proj"']}
        default: all-linear
      dropout: {is: [number], limits: {minimum: 0, exclusiveMaximum: 1}, default: 0}
      rslora: {is: [boolean], default: false}
      from: {is: ["null", string], limits: {minLength: 1}, default: null}
    default: {}
  optimizer:
    is: ['"adamw"', '"adamw8bit"', '"muon"', object]
    parts: *a20
  checkpoint:
    is: [object]
    parts:
      everySeconds: {is: [number], limits: {exclusiveMinimum: 0}, default: 60}
      every:
        is: ["null", object]
        parts: *a21
      keep: {is: [integer], limits: {minimum: 1}, default: 2}
      best: {is: [boolean], default: false}
    default: {}
  seed: {is: [integer], limits: {minimum: 0}, default: 0}
  rollouts:
    is: [object]
    parts:
      pool: {is: ["null", string], limits: {minLength: 1, maxLength: 64}, default: null}
      maxStaleness: {is: [integer], limits: {minimum: 0, maximum: 64}, default: 0}
      maxTries: {is: [integer], limits: {minimum: 2, maximum: 100}, default: 4}
      timeoutSeconds: {is: [number], limits: {exclusiveMinimum: 0, maximum: 86400}, default: 1800}
    default: {}
  name: {is: ["null", string], limits: {minLength: 1, maxLength: 200}, default: null}
  priority: {is: [integer], limits: {minimum: -100, maximum: 100}, default: 0}
  loggers:
    is: [object]
    parts:
      tensorboard:
        is: ["null", object]
        parts:
          groups: {is: [boolean], default: false}
          replies: {is: [boolean], default: false}
      wandb:
        is: ["null", object]
        parts:
          project: {is: [string], limits: {minLength: 1, maxLength: 128}, default: cohort}
          entity: {is: ["null", string], limits: {minLength: 1, maxLength: 128}, default: null}
          name: {is: ["null", string], limits: {minLength: 1, maxLength: 200}, default: null}
          group: {is: ["null", string], limits: {minLength: 1, maxLength: 128}, default: null}
          tags:
            is: [array]
            limits:
              maxItems: 64
            parts:
              "[]": {is: [string], limits: {minLength: 1, maxLength: 64}}
            default: []
          server:
            is: ["null", object, string]
            limits:
              minLength: 1
            parts: *a3
    default: {}
  (a least job):
    is: [job]
    default:
      model:
        name: a/b
        revision: null
        context: null
        quantize: null
      device: auto
      precision: bf16
      engine: {}
      data:
        train:
          type: file
          path: /rows.jsonl
        eval: null
        heldOut:
          share: 0
          rows: null
          seed: null
        system: null
        fields:
          prompt: null
          gold: null
          reply: null
        limit: null
        overlap: warn
        maxPromptTokens: null
        tooLong: refuse
        shuffle: true
        passes: null
      rewards:
        - type: number
          name: number
          weight: 1
      rewardChecks: []
      environment: null
      sampling:
        temperature: 1
        topK: 0
        topP: 1
        minP: 0
        repetitionPenalty: 1
        maxTokens: 256
        stop: []
        stopIds: []
        stopAfterJson: false
        ignoreStop: false
      template:
        text: null
        path: null
        arguments: {}
        raw: false
      eval:
        limit: null
        every: null
        replies: 1
        temperature: null
        passAt: []
        greedyRows: null
        metric: accuracy
        earlyStop: null
        showcase:
          prompts: []
          maxTokens: null
      steps: 20
      maxUpdates: null
      batch:
        prompts: 8
        replies: 8
        passes: 1
        minibatchReplies: null
        refills: 0
      advantages:
        type: grpo
        scale: group
        deviation: sample
        epsilon: 0.0001
        minDeviation: 0
        clamp: null
      lengthPenalty: null
      loss:
        type: dapo
        ratio: token
        epsilon: 0.2
        epsilonHigh: null
        delta: null
        oldLogprobs: learner
        beta: 0
        weightedKl: true
        maxKl: null
        refreshEvery: null
        refreshMix: 0.6
        entropyBonus: 0
        topEntropyShare: 1
        offPolicyThreshold: null
        maskCutOff: false
      correction:
        when: stale
        level: token
        mode: truncate
        min: 0
        max: 2
      sft: null
      lora:
        rank: 16
        alpha: 32
        targets: all-linear
        dropout: 0
        rslora: false
        from: null
      optimizer:
        type: adamw
        learningRate: 0.0001
        schedule: constant
        warmupUpdates: 0
        warmupShare: 0
        weightDecay: 0
        maxGradNorm: 1
        maxNonFinite: 5
        betas: [0.9, 0.999]
        epsilon: 1e-8
      checkpoint:
        everySeconds: 60
        every: null
        keep: 2
        best: false
      seed: 0
      rollouts:
        pool: null
        maxStaleness: 0
        maxTries: 4
        timeoutSeconds: 1800
      name: null
      priority: 0
      loggers:
        tensorboard: null
        wandb: null
  (with SFT):
    is: [job]
    default:
      model:
        name: a/b
        revision: null
        context: null
        quantize: null
      device: auto
      precision: bf16
      engine: {}
      data:
        train:
          type: file
          path: /rows.jsonl
        eval: null
        heldOut:
          share: 0
          rows: null
          seed: null
        system: null
        fields:
          prompt: null
          gold: null
          reply: null
        limit: null
        overlap: warn
        maxPromptTokens: null
        tooLong: refuse
        shuffle: true
        passes: null
      rewards:
        - type: number
          name: number
          weight: 1
      rewardChecks: []
      environment: null
      sampling:
        temperature: 1
        topK: 0
        topP: 1
        minP: 0
        repetitionPenalty: 1
        maxTokens: 256
        stop: []
        stopIds: []
        stopAfterJson: false
        ignoreStop: false
      template:
        text: null
        path: null
        arguments: {}
        raw: false
      eval:
        limit: null
        every: null
        replies: 1
        temperature: null
        passAt: []
        greedyRows: null
        metric: accuracy
        earlyStop: null
        showcase:
          prompts: []
          maxTokens: null
      steps: 20
      maxUpdates: null
      batch:
        prompts: 8
        replies: 8
        passes: 1
        minibatchReplies: null
        refills: 0
      advantages:
        type: grpo
        scale: group
        deviation: sample
        epsilon: 0.0001
        minDeviation: 0
        clamp: null
      lengthPenalty: null
      loss:
        type: dapo
        ratio: token
        epsilon: 0.2
        epsilonHigh: null
        delta: null
        oldLogprobs: learner
        beta: 0
        weightedKl: true
        maxKl: null
        refreshEvery: null
        refreshMix: 0.6
        entropyBonus: 0
        topEntropyShare: 1
        offPolicyThreshold: null
        maskCutOff: false
      correction:
        when: stale
        level: token
        mode: truncate
        min: 0
        max: 2
      sft:
        data:
          type: file
          path: /rows.jsonl
        passes: 1
        steps: null
        batch: 8
        loss: replies
        maxTokens: null
        optimizer:
          type: adamw
          learningRate: 0.0001
          schedule: constant
          warmupUpdates: 0
          warmupShare: 0
          weightDecay: 0
          maxGradNorm: 1
          maxNonFinite: 5
          betas: [0.9, 0.999]
          epsilon: 1e-8
      lora:
        rank: 16
        alpha: 32
        targets: all-linear
        dropout: 0
        rslora: false
        from: null
      optimizer:
        type: adamw
        learningRate: 0.0001
        schedule: constant
        warmupUpdates: 0
        warmupShare: 0
        weightDecay: 0
        maxGradNorm: 1
        maxNonFinite: 5
        betas: [0.9, 0.999]
        epsilon: 1e-8
      checkpoint:
        everySeconds: 60
        every: null
        keep: 2
        best: false
      seed: 0
      rollouts:
        pool: null
        maxStaleness: 0
        maxTries: 4
        timeoutSeconds: 1800
      name: null
      priority: 0
      loggers:
        tensorboard: null
        wandb: null
  (with all weights):
    is: [job]
    default:
      model:
        name: a/b
        revision: null
        context: null
        quantize: null
      device: auto
      precision: bf16
      engine: {}
      data:
        train:
          type: file
          path: /rows.jsonl
        eval: null
        heldOut:
          share: 0
          rows: null
          seed: null
        system: null
        fields:
          prompt: null
          gold: null
          reply: null
        limit: null
        overlap: warn
        maxPromptTokens: null
        tooLong: refuse
        shuffle: true
        passes: null
      rewards:
        - type: number
          name: number
          weight: 1
      rewardChecks: []
      environment: null
      sampling:
        temperature: 1
        topK: 0
        topP: 1
        minP: 0
        repetitionPenalty: 1
        maxTokens: 256
        stop: []
        stopIds: []
        stopAfterJson: false
        ignoreStop: false
      template:
        text: null
        path: null
        arguments: {}
        raw: false
      eval:
        limit: null
        every: null
        replies: 1
        temperature: null
        passAt: []
        greedyRows: null
        metric: accuracy
        earlyStop: null
        showcase:
          prompts: []
          maxTokens: null
      steps: 20
      maxUpdates: null
      batch:
        prompts: 8
        replies: 8
        passes: 1
        minibatchReplies: null
        refills: 0
      advantages:
        type: grpo
        scale: group
        deviation: sample
        epsilon: 0.0001
        minDeviation: 0
        clamp: null
      lengthPenalty: null
      loss:
        type: dapo
        ratio: token
        epsilon: 0.2
        epsilonHigh: null
        delta: null
        oldLogprobs: learner
        beta: 0
        weightedKl: true
        maxKl: null
        refreshEvery: null
        refreshMix: 0.6
        entropyBonus: 0
        topEntropyShare: 1
        offPolicyThreshold: null
        maskCutOff: false
      correction:
        when: stale
        level: token
        mode: truncate
        min: 0
        max: 2
      sft:
        data:
          type: file
          path: /rows.jsonl
        passes: 1
        steps: null
        batch: 8
        loss: replies
        maxTokens: null
        optimizer:
          type: adamw
          learningRate: 0.00002
          schedule: constant
          warmupUpdates: 0
          warmupShare: 0
          weightDecay: 0
          maxGradNorm: 1
          maxNonFinite: 5
          betas: [0.9, 0.999]
          epsilon: 1e-8
      lora: null
      optimizer:
        type: adamw
        learningRate: 0.000001
        schedule: constant
        warmupUpdates: 0
        warmupShare: 0
        weightDecay: 0
        maxGradNorm: 1
        maxNonFinite: 5
        betas: [0.9, 0.999]
        epsilon: 1e-8
      checkpoint:
        everySeconds: 900
        every: null
        keep: 2
        best: false
      seed: 0
      rollouts:
        pool: null
        maxStaleness: 0
        maxTries: 4
        timeoutSeconds: 1800
      name: null
      priority: 0
      loggers:
        tensorboard: null
        wandb: null
