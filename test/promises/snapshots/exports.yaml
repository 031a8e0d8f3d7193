# Written by `npm run pin`.

is: [module]
parts:
  type TrainOptions:
    is: [object]
    parts: &a34
      out: {is: [string]}
      resume: {is: [boolean]}
      signal: {is: [AbortSignal]}
      onEvent:
        is: [function]
        parts:
          (call 1):
            is: [signature]
            parts:
              argument 1:
                is: [object]
                parts: &a86
                  (notice):
                    is: [object]
                    parts:
                      type: {is: ['"notice"'], required: true}
                      message: {is: [string], required: true}
                      groups:
                        is: [Array]
                        parts:
                          <1>: {is: [string]}
                  (start):
                    is: [object]
                    parts:
                      type: {is: ['"start"'], required: true}
                      folder: {is: [string], required: true}
                      step: {is: [number], required: true}
                      steps: {is: [number], required: true}
                  (sft):
                    is: [object]
                    parts:
                      type: {is: ['"sft"'], required: true}
                      metrics:
                        is: [object]
                        parts:
                          step: {is: [number], required: true}
                          steps: {is: [number], required: true}
                          epoch: {is: [number], required: true}
                          loss: {is: [number], required: true}
                          entropy: {is: [number], required: true}
                          tokens: {is: [number], required: true}
                          seconds: {is: [number], required: true}
                          gradNorm: {is: [number], required: true}
                          applied: {is: [boolean], required: true}
                          learningRate: {is: [number], required: true}
                        required: true
                  (step):
                    is: [object]
                    parts:
                      type: {is: ['"step"'], required: true}
                      metrics:
                        is: [object]
                        parts:
                          step: {is: [number], required: true}
                          epoch: {is: [number], required: true}
                          updates: {is: [number], required: true}
                          passes: {is: [number], required: true}
                          recentReward: {is: ["null", number], required: true}
                          rewardEma: {is: ["null", number], required: true}
                          secondsEma: {is: [number], required: true}
                          stepsLeft: {is: [number], required: true}
                          secondsLeft: {is: [number], required: true}
                          tokensPerSecond: {is: [number], required: true}
                          repliesPerSecond: {is: [number], required: true}
                          replies: {is: [number], required: true}
                          reward: {is: ["null", number], required: true}
                          rewardParts:
                            is: [object]
                            parts:
                              "*": {is: ["null", number]}
                            required: true
                          rewardReasons:
                            is: [object]
                            parts:
                              "*":
                                is: [object]
                                parts:
                                  "*": {is: [number]}
                            required: true
                          accuracy: {is: [number], required: true}
                          cutOffShare: {is: [number], required: true}
                          replyTokens: {is: [number], required: true}
                          turns: {is: [number]}
                          unscored: {is: [number], required: true}
                          rewardErrors: {is: [number], required: true}
                          groups: {is: [number], required: true}
                          filtered: {is: [number], required: true}
                          setAside: {is: [number], required: true}
                          flatShare: {is: [number], required: true}
                          tooEasyShare: {is: [number], required: true}
                          tooHardShare: {is: [number], required: true}
                          identicalShare: {is: [number], required: true}
                          variedShares:
                            is: [object]
                            parts:
                              "*": {is: [number]}
                            required: true
                          samplerEntropy: {is: ["null", number], required: true}
                          advantages:
                            is: [object]
                            parts:
                              deviation: {is: [number], required: true}
                              max: {is: [number], required: true}
                              mean: {is: [number], required: true}
                              min: {is: [number], required: true}
                              size: {is: [number], required: true}
                            required: true
                          stalenessMean: {is: [number], required: true}
                          stalenessMax: {is: [number], required: true}
                          reissued: {is: [number], required: true}
                          lossTerms:
                            is: [object]
                            parts:
                              policy: {is: [number], required: true}
                              kl: {is: [number], required: true}
                              entropy: {is: [number], required: true}
                            required: true
                          entropy: {is: ["null", number], required: true}
                          logprobGapMean: {is: ["null", number], required: true}
                          logprobGapMax: {is: ["null", number], required: true}
                          cappedShare: {is: ["null", number], required: true}
                          offPolicyShare: {is: ["null", number], required: true}
                          perUpdate:
                            is: [Array]
                            parts:
                              <1>:
                                is: [object]
                                parts:
                                  loss: {is: [number], required: true}
                                  kl: {is: ["null", number], required: true}
                                  ratioMean: {is: ["null", number], required: true}
                                  clippedShare: {is: ["null", number], required: true}
                                  microBatches: {is: [number], required: true}
                                  gradNorm: {is: [number], required: true}
                                  applied: {is: [boolean], required: true}
                                  learningRate: {is: [number], required: true}
                          loss: {is: [number], required: true}
                          kl: {is: ["null", number], required: true}
                          ratioMean: {is: ["null", number], required: true}
                          clippedShare: {is: ["null", number], required: true}
                          microBatches: {is: [number], required: true}
                          gradNorm: {is: [number], required: true}
                          applied: {is: [boolean], required: true}
                          learningRate: {is: [number], required: true}
                          seconds: {is: [number], required: true}
                          sampleSeconds: {is: [number], required: true}
                          updateSeconds: {is: [number], required: true}
                          waitSeconds: {is: ["null", number], required: true}
                          compileSeconds: {is: [number], required: true}
                          usefulFlops: {is: [number], required: true}
                          peakMemoryBytes: {is: [number], required: true}
                          memoryShare: {is: [number], required: true}
                        required: true
                  (evaluation):
                    is: [object]
                    parts:
                      type: {is: ['"evaluation"'], required: true}
                      metrics:
                        is: [object]
                        parts:
                          step: {is: [number], required: true}
                          sftSteps: {is: [number]}
                          prompts: {is: [number], required: true}
                          setAside: {is: [number], required: true}
                          seconds: {is: [number], required: true}
                          replies: {is: [number], required: true}
                          reward: {is: ["null", number], required: true}
                          rewardParts:
                            is: [object]
                            parts:
                              "*": {is: ["null", number]}
                            required: true
                          rewardReasons:
                            is: [object]
                            parts:
                              "*":
                                is: [object]
                                parts:
                                  "*": {is: [number]}
                            required: true
                          accuracy: {is: [number], required: true}
                          cutOffShare: {is: [number], required: true}
                          replyTokens: {is: [number], required: true}
                          turns: {is: [number]}
                          unscored: {is: [number], required: true}
                          rewardErrors: {is: [number], required: true}
                          repliesPerPrompt: {is: [number]}
                          temperature: {is: [number]}
                          scores:
                            is: [object]
                            parts: &a57
                              "*":
                                is: [object]
                                parts:
                                  value: {is: [number], required: true}
                                  low: {is: [number], required: true}
                                  high: {is: [number], required: true}
                        required: true
                  (finding):
                    is: [object]
                    parts:
                      type: {is: ['"finding"'], required: true}
                      finding:
                        is: [object]
                        parts: &a35
                          code: {is: ['"entropy-collapse"', '"gradient-blow-up"', '"held-out-falling"', '"kl-blow-up"', '"learner-waiting"', '"length-growing"', '"prompts-too-easy"', '"prompts-too-hard"', '"refills-exhausted"', '"replies-cut-off"', '"replies-identical"', '"reward-constant"', '"reward-failing"', '"reward-falling"', '"reward-stalled"', '"sampler-mismatch"', '"workers-waiting"'], required: true}
                          severity: {is: ['"critical"', '"note"', '"warning"'], required: true}
                          problem: {is: [string], required: true}
                          evidence: {is: [string], required: true}
                          changes:
                            is: [Array]
                            parts:
                              <1>:
                                is: [object]
                                parts:
                                  setting: {is: ["null", string], required: true}
                                  advice: {is: [string], required: true}
                            required: true
                          metrics:
                            is: [Array]
                            parts:
                              <1>: {is: [string]}
                            required: true
                          since: {is: [number], required: true}
                          until: {is: ["null", number], required: true}
                        required: true
                  (checkpoint):
                    is: [object]
                    parts:
                      type: {is: ['"checkpoint"'], required: true}
                      step: {is: [number], required: true}
                  (progress):
                    is: [object]
                    parts:
                      type: {is: ['"progress"'], required: true}
                      task: {is: [string], required: true}
                      done: {is: [number]}
                      total: {is: [number]}
                      unit: {is: ['"bytes"', '"prompts"']}
                required: true
                way: reversed
              result: {is: [void]}
    way: neither
  train:
    is: [function]
    parts:
      (call 1):
        is: [signature]
        parts:
          argument 1:
            is: [object, string]
            parts: &a51
              (with extends):
                is: [object]
                parts:
                  environment:
                    is: ["null", object, string]
                    parts: &a18
                      (module):
                        is: [object]
                        parts:
                          maxTurns: {is: [number]}
                          maxTokens: {is: [number]}
                          history: {is: [boolean]}
                          maxTries: {is: [number]}
                          evalOnly: {is: [boolean]}
                          type: {is: ['"module"'], required: true}
                          path: {is: [string], required: true}
                          options:
                            is: [object]
                            parts:
                              "*": {is: [any]}
                          timeoutSeconds: {is: [number]}
                      (calculator):
                        is: [object]
                        parts:
                          maxTurns: {is: [number]}
                          maxTokens: {is: [number]}
                          history: {is: [boolean]}
                          maxTries: {is: [number]}
                          evalOnly: {is: [boolean]}
                          type: {is: ['"calculator"'], required: true}
                      (python):
                        is: [object]
                        parts:
                          maxTurns: {is: [number]}
                          maxTokens: {is: [number]}
                          history: {is: [boolean]}
                          maxTries: {is: [number]}
                          evalOnly: {is: [boolean]}
                          type: {is: ['"python"'], required: true}
                          timeoutSeconds: {is: [number]}
                      (recipe):
                        is: [object]
                        parts:
                          maxTurns: {is: [number]}
                          maxTokens: {is: [number]}
                          history: {is: [boolean]}
                          maxTries: {is: [number]}
                          evalOnly: {is: [boolean]}
                          type: {is: ['"recipe"'], required: true}
                          name: {is: [string], required: true}
                          options:
                            is: [object]
                            parts:
                              "*": {is: [any]}
                  loggers:
                    is: [object]
                    parts: &a19
                      tensorboard:
                        is: [boolean, "null", object]
                        parts:
                          groups: {is: [boolean]}
                          replies: {is: [boolean]}
                      wandb:
                        is: [boolean, "null", object, string]
                        parts:
                          project: {is: [string]}
                          entity: {is: ["null", string]}
                          name: {is: ["null", string]}
                          group: {is: ["null", string]}
                          tags:
                            is: [Array]
                            parts:
                              <1>: {is: [string]}
                          server:
                            is: ["null", object, string]
                            parts:
                              name: {is: [string]}
                              url: {is: [string]}
                              keyVariable: {is: [string]}
                  device: {is: ['"auto"', '"cpu"', '"gpu"']}
                  precision: {is: ['"bf16"', '"float32"']}
                  engine:
                    is: [object]
                    parts: &a20
                      threads: {is: [number]}
                      kernels: {is: ['"amx"', '"avx2"', '"avx512"', '"gpu"', '"none"']}
                      microBatchTokens: {is: [number]}
                      recompute: {is: [boolean]}
                      cacheTokens: {is: [number]}
                      memoryGigabytes: {is: [number]}
                  rewards:
                    is: [Array, object, string]
                    parts: &a21
                      <1>:
                        is: [object, string]
                        parts:
                          (number):
                            is: [object]
                            parts:
                              (number):
                                is: [object]
                                parts:
                                  type: {is: ['"number"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                          (math):
                            is: [object]
                            parts:
                              (math):
                                is: [object]
                                parts: &a1
                                  type: {is: ['"math"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  timeoutSeconds: {is: [number]}
                          (exact):
                            is: [object]
                            parts:
                              (exact):
                                is: [object]
                                parts: &a2
                                  type: {is: ['"exact"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  ignoreCase: {is: [boolean]}
                                  ignorePunctuation: {is: [boolean]}
                          (regex):
                            is: [object]
                            parts:
                              (regex):
                                is: [object]
                                parts: &a3
                                  type: {is: ['"regex"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  pattern: {is: [string], required: true}
                                  flags: {is: [string]}
                                  matchGold: {is: [boolean]}
                                  timeoutSeconds: {is: [number]}
                          (choice):
                            is: [object]
                            parts:
                              (choice):
                                is: [object]
                                parts: &a4
                                  type: {is: ['"choice"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  choices: {is: [number]}
                          (json):
                            is: [object]
                            parts:
                              (json):
                                is: [object]
                                parts: &a5
                                  type: {is: ['"json"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  schema:
                                    is: [object]
                                    parts:
                                      "*": {is: [any]}
                                  schemaColumn: {is: [string]}
                                  matchGold: {is: [boolean]}
                                  timeoutSeconds: {is: [number]}
                          (format):
                            is: [object]
                            parts:
                              (format):
                                is: [object]
                                parts: &a6
                                  type: {is: ['"format"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  tags:
                                    is: [Array]
                                    parts:
                                      <1>: {is: [string]}
                                  opened: {is: [boolean]}
                                  outside: {is: [boolean]}
                                  partial: {is: [boolean]}
                          (length):
                            is: [object]
                            parts:
                              (length):
                                is: [object]
                                parts: &a7
                                  type: {is: ['"length"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  unit: {is: ['"characters"', '"tokens"', '"words"']}
                                  min: {is: [number]}
                                  max: {is: [number]}
                                  fade: {is: [number]}
                          (code):
                            is: [object]
                            parts:
                              (code):
                                is: [object]
                                parts: &a8
                                  timeoutSeconds: {is: [number]}
                                  memoryMegabytes: {is: [number]}
                                  processes: {is: [number]}
                                  outputKilobytes: {is: [number]}
                                  type: {is: ['"code"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  language: {is: ['"javascript"', '"python"']}
                                  testsColumn: {is: [string]}
                                  partial: {is: [boolean]}
                          (environment):
                            is: [object]
                            parts:
                              (environment):
                                is: [object]
                                parts: &a9
                                  type: {is: ['"environment"'], required: true}
                                  name: {is: [string], required: true}
                                  weight: {is: [number]}
                          (recipe):
                            is: [object]
                            parts:
                              (recipe):
                                is: [object]
                                parts:
                                  type: {is: ['"recipe"'], required: true}
                                  function: {is: [string], required: true}
                                  options:
                                    is: [object]
                                    parts:
                                      "*": {is: [any]}
                                  name: {is: [string], required: true}
                                  weight: {is: [number]}
                          (module):
                            is: [object]
                            parts:
                              (module):
                                is: [object]
                                parts: &a10
                                  type: {is: ['"module"'], required: true}
                                  path: {is: [string], required: true}
                                  function: {is: [string]}
                                  options:
                                    is: [object]
                                    parts:
                                      "*": {is: [any]}
                                  name: {is: [string], required: true}
                                  weight: {is: [number]}
                                  timeoutSeconds: {is: [number]}
                          (python):
                            is: [object]
                            parts:
                              (python):
                                is: [object]
                                parts: &a11
                                  type: {is: ['"python"'], required: true}
                                  path: {is: [string], required: true}
                                  function: {is: [string]}
                                  conversational: {is: [boolean]}
                                  name: {is: [string], required: true}
                                  weight: {is: [number]}
                                  timeoutSeconds: {is: [number]}
                          (http):
                            is: [object]
                            parts:
                              (http):
                                is: [object]
                                parts: &a12
                                  type: {is: ['"http"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  server:
                                    is: [object, string]
                                    parts:
                                      name: {is: [string]}
                                      url: {is: [string]}
                                      keyVariable: {is: [string]}
                                    required: true
                                  options:
                                    is: [object]
                                    parts:
                                      "*": {is: [any]}
                                  concurrency: {is: [number]}
                                  timeoutSeconds: {is: [number]}
                          (judge):
                            is: [object]
                            parts:
                              (judge):
                                is: [object]
                                parts: &a13
                                  type: {is: ['"judge"'], required: true}
                                  name: {is: [string]}
                                  weight: {is: [number]}
                                  server:
                                    is: [object, string]
                                    parts:
                                      name: {is: [string]}
                                      url: {is: [string]}
                                      keyVariable: {is: [string]}
                                    required: true
                                  model: {is: [string], required: true}
                                  rubric: {is: [string]}
                                  scale: {is: [number]}
                                  temperature: {is: ["null", number]}
                                  maxTokens: {is: [number]}
                                  concurrency: {is: [number]}
                                  timeoutSeconds: {is: [number]}
                          path: {is: [string], required: true}
                          function: {is: [string]}
                          options:
                            is: [object]
                            parts:
                              "*": {is: [any]}
                          name: {is: [string]}
                          weight: {is: [number]}
                          timeoutSeconds: {is: [number]}
                      (number):
                        is: [object]
                        parts:
                          type: {is: ['"number"'], required: true}
                          name: {is: [string]}
                          weight: {is: [number]}
                      (math):
                        is: [object]
                        parts: *a1
                      (exact):
                        is: [object]
                        parts: *a2
                      (regex):
                        is: [object]
                        parts: *a3
                      (choice):
                        is: [object]
                        parts: *a4
                      (json):
                        is: [object]
                        parts: *a5
                      (format):
                        is: [object]
                        parts: *a6
                      (length):
                        is: [object]
                        parts: *a7
                      (code):
                        is: [object]
                        parts: *a8
                      (environment):
                        is: [object]
                        parts: *a9
                      (recipe):
                        is: [object]
                        parts:
                          type: {is: ['"recipe"'], required: true}
                          function: {is: [string], required: true}
                          weight: {is: [number]}
                      (module):
                        is: [object]
                        parts: *a10
                      (python):
                        is: [object]
                        parts: *a11
                      (http):
                        is: [object]
                        parts: *a12
                      (judge):
                        is: [object]
                        parts: *a13
                      path: {is: [string], required: true}
                      function: {is: [string]}
                      options:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                      name: {is: [string]}
                      weight: {is: [number]}
                      timeoutSeconds: {is: [number]}
                  lora:
                    is: ["null", object]
                    parts: &a22
                      rank: {is: [number]}
                      alpha: {is: [number]}
                      targets:
                        is: ['"all-linear"', Array]
                        parts: &a44
                          <1>: {is: ['"down_proj"', '"gate_proj"', '"k_proj"', '"o_proj"', '"q_proj"', '"up_proj"', '"v_proj"']}
                      dropout: {is: [number]}
                      rslora: {is: [boolean]}
                      from: {is: ["null", string]}
                  optimizer:
                    is: ['"adamw"', '"adamw8bit"', '"muon"', object]
                    parts: &a16
                      (adamw):
                        is: [object]
                        parts:
                          betas:
                            is: [tuple]
                            parts:
                              <1>: {is: [number]}
                              <2>: {is: [number]}
                          epsilon: {is: [number]}
                          learningRate: {is: [number]}
                          schedule: {is: ['"constant"', '"cosine"', '"linear"']}
                          warmupUpdates: {is: [number]}
                          warmupShare: {is: [number]}
                          weightDecay: {is: [number]}
                          maxGradNorm: {is: ["null", number]}
                          maxNonFinite: {is: [number]}
                          type: {is: ['"adamw"'], required: true}
                      (adamw8bit):
                        is: [object]
                        parts:
                          betas:
                            is: [tuple]
                            parts:
                              <1>: {is: [number]}
                              <2>: {is: [number]}
                          epsilon: {is: [number]}
                          learningRate: {is: [number]}
                          schedule: {is: ['"constant"', '"cosine"', '"linear"']}
                          warmupUpdates: {is: [number]}
                          warmupShare: {is: [number]}
                          weightDecay: {is: [number]}
                          maxGradNorm: {is: ["null", number]}
                          maxNonFinite: {is: [number]}
                          type: {is: ['"adamw8bit"'], required: true}
                      (muon):
                        is: [object]
                        parts:
                          learningRate: {is: [number]}
                          schedule: {is: ['"constant"', '"cosine"', '"linear"']}
                          warmupUpdates: {is: [number]}
                          warmupShare: {is: [number]}
                          weightDecay: {is: [number]}
                          maxGradNorm: {is: ["null", number]}
                          maxNonFinite: {is: [number]}
                          type: {is: ['"muon"'], required: true}
                          momentum: {is: [number]}
                          nesterov: {is: [boolean]}
                          scale: {is: ['"adamw"', '"original"']}
                          adamw:
                            is: [object]
                            parts:
                              betas:
                                is: [tuple]
                                parts:
                                  <1>: {is: [number]}
                                  <2>: {is: [number]}
                              epsilon: {is: [number]}
                              learningRate: {is: ["null", number]}
                  checkpoint:
                    is: [object]
                    parts: &a23
                      everySeconds: {is: [number]}
                      every:
                        is: ["null", number, object]
                        parts: &a14
                          steps: {is: [number]}
                          updates: {is: [number]}
                          prompts: {is: [number]}
                          passes: {is: [number]}
                      keep: {is: [number]}
                      best: {is: [boolean]}
                  rewardChecks:
                    is: [Array]
                    parts: &a24
                      <1>:
                        is: [object]
                        parts:
                          name: {is: [string], required: true}
                          reply: {is: [string], required: true}
                          prompt: {is: [string]}
                          gold: {is: ["null", number, string]}
                          row:
                            is: [object]
                            parts:
                              "*": {is: [any]}
                          equals: {is: [number, string]}
                          above: {is: [number, string]}
                          atLeast: {is: [number, string]}
                          below: {is: [number, string]}
                          atMost: {is: [number, string]}
                  seed: {is: [number]}
                  rollouts:
                    is: [object]
                    parts: &a25
                      pool: {is: ["null", string]}
                      maxStaleness: {is: [number]}
                      maxTries: {is: [number]}
                      timeoutSeconds: {is: [number]}
                  name: {is: ["null", string]}
                  priority: {is: [number]}
                  sampling:
                    is: [object]
                    parts: &a26
                      temperature: {is: [number]}
                      topK: {is: [number]}
                      topP: {is: [number]}
                      minP: {is: [number]}
                      repetitionPenalty: {is: [number]}
                      maxTokens: {is: [number]}
                      stop:
                        is: [Array, string]
                        parts:
                          <1>: {is: [string]}
                      stopIds:
                        is: [Array]
                        parts:
                          <1>: {is: [number]}
                      stopAfterJson: {is: [boolean]}
                      ignoreStop: {is: [boolean]}
                  template:
                    is: [object]
                    parts: &a27
                      text: {is: ["null", string]}
                      path: {is: ["null", string]}
                      arguments:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                      raw: {is: [boolean]}
                  eval:
                    is: [object]
                    parts: &a28
                      limit: {is: ["null", number]}
                      every:
                        is: ["null", number, object]
                        parts: *a14
                      replies: {is: [number]}
                      temperature: {is: ["null", number]}
                      passAt:
                        is: [Array, number]
                        parts:
                          <1>: {is: [number]}
                      greedyRows: {is: ["null", number]}
                      metric: {is: [string]}
                      earlyStop:
                        is: ["null", object]
                        parts:
                          patience: {is: ["null", number]}
                          minGain: {is: [number]}
                          target: {is: ["null", number]}
                      showcase:
                        is: [object]
                        parts:
                          prompts:
                            is: [Array]
                            parts:
                              <1>: {is: [string]}
                          maxTokens: {is: ["null", number]}
                  loss:
                    is: ['"action_mean"', '"bnpo"', '"cispo"', '"dapo"', '"dr_grpo"', '"grpo"', '"gspo"', '"luspo"', '"sapo"', '"vespo"', object]
                    parts: &a29
                      (bnpo):
                        is: [object]
                        parts:
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"bnpo"'], required: true}
                      (dapo):
                        is: [object]
                        parts:
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"dapo"'], required: true}
                      (dr_grpo):
                        is: [object]
                        parts:
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"dr_grpo"'], required: true}
                      (grpo):
                        is: [object]
                        parts:
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"grpo"'], required: true}
                      (action_mean):
                        is: [object]
                        parts:
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"action_mean"'], required: true}
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                      (cispo):
                        is: [object]
                        parts:
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                          epsilon: {is: [number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"cispo"'], required: true}
                          epsilonHigh: {is: [number]}
                      (gspo):
                        is: [object]
                        parts:
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"gspo"'], required: true}
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                          epsilon: {is: [number]}
                      (luspo):
                        is: [object]
                        parts:
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"luspo"'], required: true}
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                      (sapo):
                        is: [object]
                        parts:
                          ratio: {is: ['"action"', '"sequence"', '"token"']}
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"sapo"'], required: true}
                          temperaturePos: {is: [number]}
                          temperatureNeg: {is: [number]}
                      (vespo):
                        is: [object]
                        parts:
                          epsilon: {is: [number]}
                          epsilonHigh: {is: ["null", number]}
                          delta: {is: ["null", number]}
                          oldLogprobs: {is: ['"learner"', '"sampler"']}
                          beta: {is: [number]}
                          weightedKl: {is: [boolean]}
                          maxKl: {is: ["null", number]}
                          refreshEvery: {is: ["null", number]}
                          refreshMix: {is: [number]}
                          entropyBonus: {is: [number]}
                          topEntropyShare: {is: [number]}
                          offPolicyThreshold: {is: ["null", number]}
                          maskCutOff: {is: [boolean]}
                          type: {is: ['"vespo"'], required: true}
                          ratio: {is: ['"token"']}
                          kPos: {is: [number]}
                          lambdaPos: {is: [number]}
                          kNeg: {is: [number]}
                          lambdaNeg: {is: [number]}
                  correction:
                    is: [object]
                    parts: &a30
                      when: {is: ['"always"', '"never"', '"stale"']}
                      level: {is: ['"sequence"', '"token"']}
                      mode: {is: ['"mask"', '"truncate"']}
                      min: {is: [number]}
                      max: {is: ["null", number]}
                  sft:
                    is: ["null", object]
                    parts: &a31
                      data:
                        is: [Array, object, string]
                        parts: &a17
                          <1>: {is: [string]}
                          (file):
                            is: [object]
                            parts:
                              convert: {is: [string]}
                              fields:
                                is: [object]
                                parts: &a15
                                  prompt: {is: ["false", "null", string]}
                                  gold: {is: ["false", "null", string]}
                                  reply: {is: ["false", "null", string]}
                              decimalMark: {is: ['"comma"', '"point"']}
                              limit: {is: [number]}
                              type: {is: ['"file"'], required: true}
                              path: {is: [string], required: true}
                          (hub):
                            is: [object]
                            parts:
                              convert: {is: [string]}
                              fields:
                                is: [object]
                                parts: *a15
                              decimalMark: {is: ['"comma"', '"point"']}
                              limit: {is: [number]}
                              type: {is: ['"hub"'], required: true}
                              name: {is: [string], required: true}
                              config: {is: [string]}
                              split: {is: [string]}
                              revision: {is: [string]}
                              fallback: {is: [string]}
                          (generator):
                            is: [object]
                            parts:
                              convert: {is: [string]}
                              fields:
                                is: [object]
                                parts: *a15
                              decimalMark: {is: ['"comma"', '"point"']}
                              limit: {is: [number]}
                              type: {is: ['"generator"'], required: true}
                              name: {is: [string], required: true}
                              options:
                                is: [object]
                                parts:
                                  "*": {is: [any]}
                              path: {is: [string]}
                              seed: {is: [number]}
                              cache: {is: [boolean]}
                          (mix):
                            is: [object]
                            parts:
                              type: {is: ['"mix"'], required: true}
                              sources:
                                is: [Array]
                                parts:
                                  <1>:
                                    is: [object, string]
                                    parts:
                                      (file):
                                        is: [object]
                                        parts:
                                          convert: {is: [string]}
                                          fields:
                                            is: [object]
                                            parts: *a15
                                          decimalMark: {is: ['"comma"', '"point"']}
                                          limit: {is: [number]}
                                          type: {is: ['"file"'], required: true}
                                          path: {is: [string], required: true}
                                          weight: {is: [number]}
                                      (hub):
                                        is: [object]
                                        parts:
                                          convert: {is: [string]}
                                          fields:
                                            is: [object]
                                            parts: *a15
                                          decimalMark: {is: ['"comma"', '"point"']}
                                          limit: {is: [number]}
                                          type: {is: ['"hub"'], required: true}
                                          name: {is: [string], required: true}
                                          config: {is: [string]}
                                          split: {is: [string]}
                                          revision: {is: [string]}
                                          fallback: {is: [string]}
                                          weight: {is: [number]}
                                      (generator):
                                        is: [object]
                                        parts:
                                          convert: {is: [string]}
                                          fields:
                                            is: [object]
                                            parts: *a15
                                          decimalMark: {is: ['"comma"', '"point"']}
                                          limit: {is: [number]}
                                          type: {is: ['"generator"'], required: true}
                                          name: {is: [string], required: true}
                                          options:
                                            is: [object]
                                            parts:
                                              "*": {is: [any]}
                                          path: {is: [string]}
                                          seed: {is: [number]}
                                          cache: {is: [boolean]}
                                          weight: {is: [number]}
                                required: true
                              limit: {is: [number]}
                        required: true
                      passes: {is: [number]}
                      steps: {is: ["null", number]}
                      batch: {is: [number]}
                      loss: {is: ['"replies"', '"text"']}
                      maxTokens: {is: ["null", number]}
                      optimizer:
                        is: ['"adamw"', '"adamw8bit"', '"muon"', object]
                        parts: *a16
                  steps: {is: ["null", number]}
                  maxUpdates: {is: ["null", number]}
                  batch:
                    is: [object]
                    parts: &a32
                      prompts: {is: [number]}
                      replies: {is: [number]}
                      passes: {is: [number]}
                      minibatchReplies: {is: ["null", number]}
                      refills: {is: [number]}
                  advantages:
                    is: ['"gdpo"', '"grpo"', '"rloo"', object]
                    parts: &a33
                      (grpo):
                        is: [object]
                        parts:
                          deviation: {is: ['"population"', '"sample"']}
                          epsilon: {is: [number]}
                          minDeviation: {is: [number]}
                          clamp: {is: ["null", number]}
                          type: {is: ['"grpo"'], required: true}
                          scale: {is: ['"batch"', '"group"', '"none"']}
                      (rloo):
                        is: [object]
                        parts:
                          deviation: {is: ['"population"', '"sample"']}
                          epsilon: {is: [number]}
                          minDeviation: {is: [number]}
                          clamp: {is: ["null", number]}
                          type: {is: ['"rloo"'], required: true}
                          scale: {is: ['"batch"', '"group"', '"none"']}
                      (gdpo):
                        is: [object]
                        parts:
                          deviation: {is: ['"population"', '"sample"']}
                          epsilon: {is: [number]}
                          minDeviation: {is: [number]}
                          clamp: {is: ["null", number]}
                          type: {is: ['"gdpo"'], required: true}
                          batchStage: {is: [boolean]}
                  lengthPenalty:
                    is: ["null", object]
                    parts:
                      tokens: {is: [number], required: true}
                      weight: {is: [number]}
                  extends: {is: [string], required: true}
                  model:
                    is: [object, string]
                    parts:
                      name: {is: [string]}
                      revision: {is: ["null", string]}
                      context: {is: ["null", number]}
                      quantize: {is: ['"nf4"', "null"]}
                  data:
                    is: [object, string]
                    parts:
                      train:
                        is: [Array, object, string]
                        parts: *a17
                      eval:
                        is: [Array, "null", object, string]
                        parts: *a17
                      heldOut:
                        is: [object]
                        parts:
                          share: {is: [number]}
                          rows: {is: ["null", number]}
                          seed: {is: ["null", number]}
                      system: {is: ["null", string]}
                      fields:
                        is: [object]
                        parts: *a15
                      limit: {is: ["null", number]}
                      overlap: {is: ['"drop"', '"warn"']}
                      maxPromptTokens:
                        is: ["null", number, object]
                        parts:
                          percentile: {is: [number], required: true}
                      tooLong: {is: ['"refuse"', '"shorten-replies"', '"skip"']}
                      shuffle: {is: [boolean]}
                      passes: {is: ["null", number]}
              (with data):
                is: [object]
                parts:
                  data:
                    is: [object, string]
                    parts:
                      train:
                        is: [Array, object, string]
                        parts: *a17
                        required: true
                      eval:
                        is: [Array, "null", object, string]
                        parts: *a17
                      heldOut:
                        is: [object]
                        parts:
                          share: {is: [number]}
                          rows: {is: ["null", number]}
                          seed: {is: ["null", number]}
                      system: {is: ["null", string]}
                      fields:
                        is: [object]
                        parts: *a15
                      limit: {is: ["null", number]}
                      overlap: {is: ['"drop"', '"warn"']}
                      maxPromptTokens:
                        is: ["null", number, object]
                        parts:
                          percentile: {is: [number], required: true}
                      tooLong: {is: ['"refuse"', '"shorten-replies"', '"skip"']}
                      shuffle: {is: [boolean]}
                      passes: {is: ["null", number]}
                    required: true
                  environment:
                    is: ["null", object, string]
                    parts: *a18
                  loggers:
                    is: [object]
                    parts: *a19
                  model:
                    is: [object, string]
                    parts:
                      name: {is: [string], required: true}
                      revision: {is: ["null", string]}
                      context: {is: ["null", number]}
                      quantize: {is: ['"nf4"', "null"]}
                    required: true
                  device: {is: ['"auto"', '"cpu"', '"gpu"']}
                  precision: {is: ['"bf16"', '"float32"']}
                  engine:
                    is: [object]
                    parts: *a20
                  rewards:
                    is: [Array, object, string]
                    parts: *a21
                  lora:
                    is: ["null", object]
                    parts: *a22
                  optimizer:
                    is: ['"adamw"', '"adamw8bit"', '"muon"', object]
                    parts: *a16
                  checkpoint:
                    is: [object]
                    parts: *a23
                  rewardChecks:
                    is: [Array]
                    parts: *a24
                  seed: {is: [number]}
                  rollouts:
                    is: [object]
                    parts: *a25
                  name: {is: ["null", string]}
                  priority: {is: [number]}
                  sampling:
                    is: [object]
                    parts: *a26
                  template:
                    is: [object]
                    parts: *a27
                  eval:
                    is: [object]
                    parts: *a28
                  loss:
                    is: ['"action_mean"', '"bnpo"', '"cispo"', '"dapo"', '"dr_grpo"', '"grpo"', '"gspo"', '"luspo"', '"sapo"', '"vespo"', object]
                    parts: *a29
                  correction:
                    is: [object]
                    parts: *a30
                  sft:
                    is: ["null", object]
                    parts: *a31
                  steps: {is: ["null", number]}
                  maxUpdates: {is: ["null", number]}
                  batch:
                    is: [object]
                    parts: *a32
                  advantages:
                    is: ['"gdpo"', '"grpo"', '"rloo"', object]
                    parts: *a33
                  lengthPenalty:
                    is: ["null", object]
                    parts:
                      tokens: {is: [number], required: true}
                      weight: {is: [number]}
                  extends: {is: []}
            required: true
            way: reversed
          argument 2:
            is: [object]
            parts: *a34
            way: reversed
          result:
            is: [Promise]
            parts:
              <1>:
                is: [object]
                parts: &a87
                  format: {is: [number], required: true}
                  steps: {is: [number], required: true}
                  accuracyBefore: {is: ["null", number], required: true}
                  accuracyAfterSft: {is: ["null", number], required: true}
                  accuracyAfter: {is: ["null", number], required: true}
                  accuracyBest: {is: ["null", number], required: true}
                  cutOffShareBefore: {is: ["null", number], required: true}
                  cutOffShareAfterSft: {is: ["null", number], required: true}
                  cutOffShareAfter: {is: ["null", number], required: true}
                  rewardBefore: {is: ["null", number], required: true}
                  rewardAfterSft: {is: ["null", number], required: true}
                  rewardAfter: {is: ["null", number], required: true}
                  rewardPartsBefore:
                    is: ["null", object]
                    parts:
                      "*": {is: ["null", number]}
                    required: true
                  rewardPartsAfterSft:
                    is: ["null", object]
                    parts:
                      "*": {is: ["null", number]}
                    required: true
                  rewardPartsAfter:
                    is: ["null", object]
                    parts:
                      "*": {is: ["null", number]}
                    required: true
                  evalPrompts: {is: [number], required: true}
                  evalTemperature: {is: ["null", number], required: true}
                  bestEvaluation:
                    is: ["null", object]
                    parts: &a38
                      metric: {is: [string], required: true}
                      value: {is: ["null", number], required: true}
                      step: {is: [number], required: true}
                    required: true
                  stoppedEarly: {is: ["null", string], required: true}
                  training:
                    is: ["null", object]
                    parts:
                      updates: {is: [number], required: true}
                      medianSeconds: {is: [number], required: true}
                      tokensPerSecond: {is: [number], required: true}
                      firstLoss: {is: ["null", number], required: true}
                      lastLoss: {is: ["null", number], required: true}
                      firstReward: {is: ["null", number], required: true}
                      lastReward: {is: ["null", number], required: true}
                      rewardEma: {is: ["null", number], required: true}
                      filteredPrompts: {is: [number], required: true}
                    required: true
                  sft:
                    is: ["null", object]
                    parts: &a39
                      steps: {is: [number], required: true}
                      seconds: {is: [number], required: true}
                      firstLoss: {is: ["null", number], required: true}
                      lastLoss: {is: ["null", number], required: true}
                      skippedRows: {is: [number], required: true}
                    required: true
                  seconds: {is: [number], required: true}
                  secondsPerStep: {is: [number], required: true}
                  peakMemoryBytes: {is: [number], required: true}
                  sampling:
                    is: [object]
                    parts: &a45
                      temperature: {is: [number], required: true}
                      topK: {is: [number], required: true}
                      topP: {is: [number], required: true}
                      minP: {is: [number], required: true}
                      repetitionPenalty: {is: [number], required: true}
                      maxTokens: {is: [number], required: true}
                      stop:
                        is: [Array]
                        parts:
                          <1>: {is: [string]}
                        required: true
                      stopIds:
                        is: [Array]
                        parts:
                          <1>: {is: [number]}
                        required: true
                      stopAfterJson: {is: [boolean], required: true}
                      ignoreStop: {is: [boolean], required: true}
                    required: true
                  skippedPrompts: {is: [number], required: true}
                  setAsidePrompts: {is: [number], required: true}
                  nonFiniteUpdates: {is: [number], required: true}
                  rewardErrors: {is: [number], required: true}
                  diagnosis:
                    is: [object]
                    parts: &a40
                      step: {is: [number], required: true}
                      findings:
                        is: [Array]
                        parts:
                          <1>:
                            is: [object]
                            parts: *a35
                        required: true
                    required: true
                  examples:
                    is: [Array]
                    parts:
                      <1>:
                        is: [object]
                        parts:
                          before:
                            is: ["null", object]
                            parts: &a36
                              step: {is: [number], required: true}
                              sftSteps: {is: [number]}
                              split: {is: ['"eval"', '"train"'], required: true}
                              group: {is: [string], required: true}
                              place: {is: [string], required: true}
                              prompt: {is: [string], required: true}
                              gold: {is: ["null", string], required: true}
                              reply: {is: [string], required: true}
                              turns: {is: [number]}
                              transcript:
                                is: [Array]
                                parts: &a65
                                  <1>:
                                    is: [object]
                                    parts: &a67
                                      role: {is: [string], required: true}
                                      content: {is: [string], required: true}
                                      tool_calls:
                                        is: [Array]
                                        parts:
                                          <1>: {is: [any]}
                                      tool_call_id: {is: [string]}
                                      name: {is: [string]}
                                      reasoning_content: {is: [string]}
                              finished: {is: [boolean], required: true}
                              advantage: {is: ["null", number], required: true}
                              reward: {is: ["null", number], required: true}
                              parts:
                                is: [object]
                                parts:
                                  "*": {is: ["null", number]}
                                required: true
                              correct: {is: [boolean], required: true}
                              reasons:
                                is: [object]
                                parts:
                                  "*": {is: [string]}
                              answer: {is: [string]}
                              error: {is: [string]}
                            required: true
                          after:
                            is: [object]
                            parts: *a36
                            required: true
                    required: true
                  showcase:
                    is: [Array]
                    parts: &a41
                      <1>:
                        is: [object]
                        parts:
                          prompt: {is: [string], required: true}
                          reply: {is: ["null", string], required: true}
                  folder: {is: [string], required: true}
                  weights: {is: [string], required: true}
                  best:
                    is: [object]
                    parts:
                      step: {is: [number], required: true}
                      folder: {is: [string], required: true}
  type JobDetail:
    is: [object]
    parts: &a53
      state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
      error: {is: ["null", string], required: true}
      learner: {is: ["null", string], required: true}
      epoch: {is: [number], required: true}
      id: {is: [string], required: true}
      name: {is: ["null", string], required: true}
      model: {is: [string], required: true}
      priority: {is: [number], required: true}
      step: {is: [number], required: true}
      steps: {is: [number], required: true}
      createdAt: {is: [string], required: true}
      startedAt: {is: ["null", string], required: true}
      updatedAt: {is: [string], required: true}
      finishedAt: {is: ["null", string], required: true}
      summary:
        is: ["null", object]
        parts: &a47
          steps: {is: [number], required: true}
          accuracyBefore: {is: ["null", number], required: true}
          accuracyAfter: {is: ["null", number], required: true}
          cutOffShareBefore: {is: ["null", number], required: true}
          cutOffShareAfter: {is: ["null", number], required: true}
          rewardBefore: {is: ["null", number], required: true}
          rewardAfter: {is: ["null", number], required: true}
          evalPrompts: {is: [number], required: true}
          secondsPerStep: {is: [number], required: true}
          peakMemoryBytes: {is: [number], required: true}
          skippedPrompts: {is: [number], required: true}
          setAsidePrompts: {is: [number], required: true}
          nonFiniteUpdates: {is: [number], required: true}
          rewardErrors: {is: [number], required: true}
          examples:
            is: [Array]
            parts:
              <1>:
                is: [object]
                parts:
                  before:
                    is: ["null", object]
                    parts: &a37
                      step: {is: [number], required: true}
                      sftSteps: {is: [number]}
                      split: {is: ['"eval"', '"train"'], required: true}
                      group: {is: [string], required: true}
                      place: {is: [string], required: true}
                      prompt: {is: [string], required: true}
                      gold: {is: ["null", string], required: true}
                      reply: {is: [string], required: true}
                      turns: {is: [number]}
                      transcript:
                        is: [Array]
                        parts:
                          <1>:
                            is: [object]
                            parts:
                              role: {is: [string], required: true}
                              "*": {is: [any]}
                      finished: {is: [boolean], required: true}
                      reward: {is: ["null", number], required: true}
                      parts:
                        is: [object]
                        parts:
                          "*": {is: ["null", number]}
                        required: true
                      reasons:
                        is: [object]
                        parts:
                          "*": {is: [string]}
                      answer: {is: [string]}
                      correct: {is: [boolean], required: true}
                      error: {is: [string]}
                      advantage: {is: ["null", number], required: true}
                    required: true
                  after:
                    is: [object]
                    parts: *a37
                    required: true
            required: true
          accuracyAfterSft: {is: ["null", number], required: true}
          accuracyBest: {is: ["null", number], required: true}
          cutOffShareAfterSft: {is: ["null", number], required: true}
          rewardAfterSft: {is: ["null", number], required: true}
          rewardPartsBefore:
            is: ["null", object]
            parts:
              "*": {is: ["null", number]}
            required: true
          rewardPartsAfterSft:
            is: ["null", object]
            parts:
              "*": {is: ["null", number]}
            required: true
          rewardPartsAfter:
            is: ["null", object]
            parts:
              "*": {is: ["null", number]}
            required: true
          evalTemperature: {is: ["null", number], required: true}
          bestEvaluation:
            is: ["null", object]
            parts: *a38
            required: true
          stoppedEarly: {is: ["null", string], required: true}
          training:
            is: ["null", object]
            parts:
              updates: {is: [number], required: true}
              medianSeconds: {is: [number], required: true}
              tokensPerSecond: {is: ["null", number], required: true}
              firstLoss: {is: ["null", number], required: true}
              lastLoss: {is: ["null", number], required: true}
              firstReward: {is: ["null", number], required: true}
              lastReward: {is: ["null", number], required: true}
              rewardEma: {is: ["null", number], required: true}
              filteredPrompts: {is: [number], required: true}
            required: true
          sft:
            is: ["null", object]
            parts: *a39
            required: true
          seconds: {is: [number], required: true}
          sampling:
            is: [object]
            parts:
              "*": {is: [any]}
            required: true
          diagnosis:
            is: [object]
            parts: *a40
            required: true
          showcase:
            is: [Array]
            parts: *a41
        required: true
      job:
        is: [object]
        parts: &a63
          data:
            is: [object]
            parts:
              train:
                is: [object]
                parts: &a43
                  (file):
                    is: [object]
                    parts:
                      convert: {is: [string]}
                      fields:
                        is: [object]
                        parts: &a42
                          prompt: {is: ["false", "null", string], required: true}
                          gold: {is: ["false", "null", string], required: true}
                          reply: {is: ["false", "null", string], required: true}
                      decimalMark: {is: ['"comma"', '"point"']}
                      limit: {is: [number]}
                      type: {is: ['"file"'], required: true}
                      path: {is: [string], required: true}
                  (hub):
                    is: [object]
                    parts:
                      convert: {is: [string]}
                      fields:
                        is: [object]
                        parts: *a42
                      decimalMark: {is: ['"comma"', '"point"']}
                      limit: {is: [number]}
                      type: {is: ['"hub"'], required: true}
                      name: {is: [string], required: true}
                      config: {is: [string]}
                      split: {is: [string]}
                      revision: {is: [string]}
                      fallback: {is: [string]}
                  (generator):
                    is: [object]
                    parts:
                      convert: {is: [string]}
                      fields:
                        is: [object]
                        parts: *a42
                      decimalMark: {is: ['"comma"', '"point"']}
                      limit: {is: [number]}
                      type: {is: ['"generator"'], required: true}
                      name: {is: [string], required: true}
                      options:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                      path: {is: [string]}
                      seed: {is: [number]}
                      cache: {is: [boolean]}
                  (mix):
                    is: [object]
                    parts:
                      type: {is: ['"mix"'], required: true}
                      sources:
                        is: [Array]
                        parts:
                          <1>:
                            is: [object]
                            parts:
                              (file):
                                is: [object]
                                parts:
                                  convert: {is: [string]}
                                  fields:
                                    is: [object]
                                    parts: *a42
                                  decimalMark: {is: ['"comma"', '"point"']}
                                  limit: {is: [number]}
                                  type: {is: ['"file"'], required: true}
                                  path: {is: [string], required: true}
                                  weight: {is: [number]}
                              (hub):
                                is: [object]
                                parts:
                                  convert: {is: [string]}
                                  fields:
                                    is: [object]
                                    parts: *a42
                                  decimalMark: {is: ['"comma"', '"point"']}
                                  limit: {is: [number]}
                                  type: {is: ['"hub"'], required: true}
                                  name: {is: [string], required: true}
                                  config: {is: [string]}
                                  split: {is: [string]}
                                  revision: {is: [string]}
                                  fallback: {is: [string]}
                                  weight: {is: [number]}
                              (generator):
                                is: [object]
                                parts:
                                  convert: {is: [string]}
                                  fields:
                                    is: [object]
                                    parts: *a42
                                  decimalMark: {is: ['"comma"', '"point"']}
                                  limit: {is: [number]}
                                  type: {is: ['"generator"'], required: true}
                                  name: {is: [string], required: true}
                                  options:
                                    is: [object]
                                    parts:
                                      "*": {is: [any]}
                                  path: {is: [string]}
                                  seed: {is: [number]}
                                  cache: {is: [boolean]}
                                  weight: {is: [number]}
                        required: true
                      limit: {is: [number]}
                required: true
              eval:
                is: ["null", object]
                parts: *a43
                required: true
              heldOut:
                is: [object]
                parts:
                  share: {is: [number], required: true}
                  rows: {is: ["null", number], required: true}
                  seed: {is: ["null", number], required: true}
                required: true
              system: {is: ["null", string], required: true}
              fields:
                is: [object]
                parts: *a42
                required: true
              limit: {is: ["null", number], required: true}
              overlap: {is: ['"drop"', '"warn"'], required: true}
              maxPromptTokens:
                is: ["null", number, object]
                parts:
                  percentile: {is: [number], required: true}
                required: true
              tooLong: {is: ['"refuse"', '"shorten-replies"', '"skip"'], required: true}
              shuffle: {is: [boolean], required: true}
              passes: {is: ["null", number], required: true}
            required: true
          environment:
            is: ["null", object]
            parts:
              (module):
                is: [object]
                parts:
                  maxTurns: {is: [number], required: true}
                  maxTokens: {is: [number], required: true}
                  history: {is: [boolean], required: true}
                  maxTries: {is: [number], required: true}
                  evalOnly: {is: [boolean], required: true}
                  type: {is: ['"module"'], required: true}
                  path: {is: [string], required: true}
                  options:
                    is: [object]
                    parts:
                      "*": {is: [any]}
                    required: true
                  timeoutSeconds: {is: [number], required: true}
              (calculator):
                is: [object]
                parts:
                  maxTurns: {is: [number], required: true}
                  maxTokens: {is: [number], required: true}
                  history: {is: [boolean], required: true}
                  maxTries: {is: [number], required: true}
                  evalOnly: {is: [boolean], required: true}
                  type: {is: ['"calculator"'], required: true}
              (python):
                is: [object]
                parts:
                  maxTurns: {is: [number], required: true}
                  maxTokens: {is: [number], required: true}
                  history: {is: [boolean], required: true}
                  maxTries: {is: [number], required: true}
                  evalOnly: {is: [boolean], required: true}
                  type: {is: ['"python"'], required: true}
                  timeoutSeconds: {is: [number], required: true}
              (recipe):
                is: [object]
                parts:
                  maxTurns: {is: [number], required: true}
                  maxTokens: {is: [number], required: true}
                  history: {is: [boolean], required: true}
                  maxTries: {is: [number], required: true}
                  evalOnly: {is: [boolean], required: true}
                  type: {is: ['"recipe"'], required: true}
                  name: {is: [string], required: true}
                  options:
                    is: [object]
                    parts:
                      "*": {is: [any]}
                    required: true
            required: true
          loggers:
            is: [object]
            parts:
              tensorboard:
                is: ["null", object]
                parts:
                  groups: {is: [boolean], required: true}
                  replies: {is: [boolean], required: true}
                required: true
              wandb:
                is: ["null", object]
                parts:
                  project: {is: [string], required: true}
                  entity: {is: ["null", string], required: true}
                  name: {is: ["null", string], required: true}
                  group: {is: ["null", string], required: true}
                  tags:
                    is: [Array]
                    parts:
                      <1>: {is: [string]}
                    required: true
                  server:
                    is: ["null", object]
                    parts:
                      name: {is: [string]}
                      url: {is: [string]}
                      keyVariable: {is: [string]}
                    required: true
                required: true
            required: true
          model:
            is: [object]
            parts:
              name: {is: [string], required: true}
              revision: {is: ["null", string], required: true}
              context: {is: ["null", number], required: true}
              quantize: {is: ['"nf4"', "null"], required: true}
            required: true
          device: {is: ['"auto"', '"cpu"', '"gpu"'], required: true}
          precision: {is: ['"bf16"', '"float32"'], required: true}
          engine:
            is: [object]
            parts: *a20
            required: true
          rewards:
            is: [Array]
            parts:
              <1>:
                is: [object]
                parts:
                  (number):
                    is: [object]
                    parts:
                      type: {is: ['"number"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                  (math):
                    is: [object]
                    parts:
                      type: {is: ['"math"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      timeoutSeconds: {is: [number], required: true}
                  (exact):
                    is: [object]
                    parts:
                      type: {is: ['"exact"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      ignoreCase: {is: [boolean], required: true}
                      ignorePunctuation: {is: [boolean], required: true}
                  (regex):
                    is: [object]
                    parts:
                      type: {is: ['"regex"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      pattern: {is: [string], required: true}
                      flags: {is: [string], required: true}
                      matchGold: {is: [boolean], required: true}
                      timeoutSeconds: {is: [number], required: true}
                  (choice):
                    is: [object]
                    parts:
                      type: {is: ['"choice"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      choices: {is: [number]}
                  (json):
                    is: [object]
                    parts:
                      type: {is: ['"json"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      schema:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                      schemaColumn: {is: [string]}
                      matchGold: {is: [boolean], required: true}
                      timeoutSeconds: {is: [number], required: true}
                  (format):
                    is: [object]
                    parts:
                      type: {is: ['"format"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      tags:
                        is: [Array]
                        parts:
                          <1>: {is: [string]}
                        required: true
                      opened: {is: [boolean], required: true}
                      outside: {is: [boolean], required: true}
                      partial: {is: [boolean], required: true}
                  (length):
                    is: [object]
                    parts:
                      type: {is: ['"length"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      unit: {is: ['"characters"', '"tokens"', '"words"'], required: true}
                      min: {is: [number], required: true}
                      max: {is: [number], required: true}
                      fade: {is: [number], required: true}
                  (code):
                    is: [object]
                    parts:
                      timeoutSeconds: {is: [number], required: true}
                      memoryMegabytes: {is: [number], required: true}
                      processes: {is: [number], required: true}
                      outputKilobytes: {is: [number], required: true}
                      type: {is: ['"code"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      language: {is: ['"javascript"', '"python"'], required: true}
                      testsColumn: {is: [string]}
                      partial: {is: [boolean], required: true}
                  (environment):
                    is: [object]
                    parts:
                      type: {is: ['"environment"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                  (recipe):
                    is: [object]
                    parts:
                      type: {is: ['"recipe"'], required: true}
                      function: {is: [string], required: true}
                      options:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                  (module):
                    is: [object]
                    parts:
                      type: {is: ['"module"'], required: true}
                      path: {is: [string], required: true}
                      function: {is: [string]}
                      options:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      timeoutSeconds: {is: [number], required: true}
                  (python):
                    is: [object]
                    parts:
                      type: {is: ['"python"'], required: true}
                      path: {is: [string], required: true}
                      function: {is: [string]}
                      conversational: {is: [boolean]}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      timeoutSeconds: {is: [number], required: true}
                  (http):
                    is: [object]
                    parts:
                      type: {is: ['"http"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      server:
                        is: [object]
                        parts:
                          name: {is: [string]}
                          url: {is: [string]}
                          keyVariable: {is: [string]}
                        required: true
                      options:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                      concurrency: {is: [number], required: true}
                      timeoutSeconds: {is: [number], required: true}
                  (judge):
                    is: [object]
                    parts:
                      type: {is: ['"judge"'], required: true}
                      name: {is: [string], required: true}
                      weight: {is: [number], required: true}
                      server:
                        is: [object]
                        parts:
                          name: {is: [string]}
                          url: {is: [string]}
                          keyVariable: {is: [string]}
                        required: true
                      model: {is: [string], required: true}
                      rubric: {is: [string], required: true}
                      scale: {is: [number], required: true}
                      temperature: {is: ["null", number], required: true}
                      maxTokens: {is: [number], required: true}
                      concurrency: {is: [number], required: true}
                      timeoutSeconds: {is: [number], required: true}
            required: true
          lora:
            is: ["null", object]
            parts:
              rank: {is: [number], required: true}
              alpha: {is: [number], required: true}
              targets:
                is: ['"all-linear"', Array]
                parts: *a44
                required: true
              dropout: {is: [number], required: true}
              rslora: {is: [boolean], required: true}
              from: {is: ["null", string], required: true}
            required: true
          optimizer:
            is: [object]
            parts: &a46
              (adamw):
                is: [object]
                parts:
                  betas:
                    is: [tuple]
                    parts:
                      <1>: {is: [number]}
                      <2>: {is: [number]}
                    required: true
                  epsilon: {is: [number], required: true}
                  learningRate: {is: [number], required: true}
                  schedule: {is: ['"constant"', '"cosine"', '"linear"'], required: true}
                  warmupUpdates: {is: [number], required: true}
                  warmupShare: {is: [number], required: true}
                  weightDecay: {is: [number], required: true}
                  maxGradNorm: {is: ["null", number], required: true}
                  maxNonFinite: {is: [number], required: true}
                  type: {is: ['"adamw"'], required: true}
              (adamw8bit):
                is: [object]
                parts:
                  betas:
                    is: [tuple]
                    parts:
                      <1>: {is: [number]}
                      <2>: {is: [number]}
                    required: true
                  epsilon: {is: [number], required: true}
                  learningRate: {is: [number], required: true}
                  schedule: {is: ['"constant"', '"cosine"', '"linear"'], required: true}
                  warmupUpdates: {is: [number], required: true}
                  warmupShare: {is: [number], required: true}
                  weightDecay: {is: [number], required: true}
                  maxGradNorm: {is: ["null", number], required: true}
                  maxNonFinite: {is: [number], required: true}
                  type: {is: ['"adamw8bit"'], required: true}
              (muon):
                is: [object]
                parts:
                  learningRate: {is: [number], required: true}
                  schedule: {is: ['"constant"', '"cosine"', '"linear"'], required: true}
                  warmupUpdates: {is: [number], required: true}
                  warmupShare: {is: [number], required: true}
                  weightDecay: {is: [number], required: true}
                  maxGradNorm: {is: ["null", number], required: true}
                  maxNonFinite: {is: [number], required: true}
                  type: {is: ['"muon"'], required: true}
                  momentum: {is: [number], required: true}
                  nesterov: {is: [boolean], required: true}
                  scale: {is: ['"adamw"', '"original"'], required: true}
                  adamw:
                    is: [object]
                    parts:
                      betas:
                        is: [tuple]
                        parts:
                          <1>: {is: [number]}
                          <2>: {is: [number]}
                        required: true
                      epsilon: {is: [number], required: true}
                      learningRate: {is: ["null", number], required: true}
                    required: true
            required: true
          checkpoint:
            is: [object]
            parts:
              everySeconds: {is: [number], required: true}
              every:
                is: ["null", object]
                parts: *a14
                required: true
              keep: {is: [number], required: true}
              best: {is: [boolean], required: true}
            required: true
          rewardChecks:
            is: [Array]
            parts:
              <1>:
                is: [object]
                parts:
                  name: {is: [string], required: true}
                  reply: {is: [string], required: true}
                  prompt: {is: [string], required: true}
                  gold: {is: ["null", number, string], required: true}
                  row:
                    is: [object]
                    parts:
                      "*": {is: [any]}
                    required: true
                  equals: {is: [number, string]}
                  above: {is: [number, string]}
                  atLeast: {is: [number, string]}
                  below: {is: [number, string]}
                  atMost: {is: [number, string]}
            required: true
          seed: {is: [number], required: true}
          rollouts:
            is: [object]
            parts:
              pool: {is: ["null", string], required: true}
              maxStaleness: {is: [number], required: true}
              maxTries: {is: [number], required: true}
              timeoutSeconds: {is: [number], required: true}
            required: true
          name: {is: ["null", string], required: true}
          priority: {is: [number], required: true}
          sampling:
            is: [object]
            parts: *a45
            required: true
          template:
            is: [object]
            parts:
              text: {is: ["null", string], required: true}
              path: {is: ["null", string], required: true}
              arguments:
                is: [object]
                parts:
                  "*": {is: [any]}
                required: true
              raw: {is: [boolean], required: true}
            required: true
          eval:
            is: [object]
            parts:
              limit: {is: ["null", number], required: true}
              every:
                is: ["null", object]
                parts: *a14
                required: true
              replies: {is: [number], required: true}
              temperature: {is: ["null", number], required: true}
              passAt:
                is: [Array]
                parts:
                  <1>: {is: [number]}
                required: true
              greedyRows: {is: ["null", number], required: true}
              metric: {is: [string], required: true}
              earlyStop:
                is: ["null", object]
                parts:
                  patience: {is: ["null", number], required: true}
                  minGain: {is: [number], required: true}
                  target: {is: ["null", number], required: true}
                required: true
              showcase:
                is: [object]
                parts:
                  prompts:
                    is: [Array]
                    parts:
                      <1>: {is: [string]}
                    required: true
                  maxTokens: {is: ["null", number], required: true}
                required: true
            required: true
          loss:
            is: [object]
            parts:
              (bnpo):
                is: [object]
                parts:
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"bnpo"'], required: true}
              (dapo):
                is: [object]
                parts:
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"dapo"'], required: true}
              (dr_grpo):
                is: [object]
                parts:
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"dr_grpo"'], required: true}
              (grpo):
                is: [object]
                parts:
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"grpo"'], required: true}
              (action_mean):
                is: [object]
                parts:
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"action_mean"'], required: true}
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
              (cispo):
                is: [object]
                parts:
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
                  epsilon: {is: [number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"cispo"'], required: true}
                  epsilonHigh: {is: [number], required: true}
              (gspo):
                is: [object]
                parts:
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"gspo"'], required: true}
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
                  epsilon: {is: [number], required: true}
              (luspo):
                is: [object]
                parts:
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"luspo"'], required: true}
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
              (sapo):
                is: [object]
                parts:
                  ratio: {is: ['"action"', '"sequence"', '"token"'], required: true}
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"sapo"'], required: true}
                  temperaturePos: {is: [number], required: true}
                  temperatureNeg: {is: [number], required: true}
              (vespo):
                is: [object]
                parts:
                  epsilon: {is: [number], required: true}
                  epsilonHigh: {is: ["null", number], required: true}
                  delta: {is: ["null", number], required: true}
                  oldLogprobs: {is: ['"learner"', '"sampler"'], required: true}
                  beta: {is: [number], required: true}
                  weightedKl: {is: [boolean], required: true}
                  maxKl: {is: ["null", number], required: true}
                  refreshEvery: {is: ["null", number], required: true}
                  refreshMix: {is: [number], required: true}
                  entropyBonus: {is: [number], required: true}
                  topEntropyShare: {is: [number], required: true}
                  offPolicyThreshold: {is: ["null", number], required: true}
                  maskCutOff: {is: [boolean], required: true}
                  type: {is: ['"vespo"'], required: true}
                  ratio: {is: ['"token"'], required: true}
                  kPos: {is: [number], required: true}
                  lambdaPos: {is: [number], required: true}
                  kNeg: {is: [number], required: true}
                  lambdaNeg: {is: [number], required: true}
            required: true
          correction:
            is: [object]
            parts:
              when: {is: ['"always"', '"never"', '"stale"'], required: true}
              level: {is: ['"sequence"', '"token"'], required: true}
              mode: {is: ['"mask"', '"truncate"'], required: true}
              min: {is: [number], required: true}
              max: {is: ["null", number], required: true}
            required: true
          sft:
            is: ["null", object]
            parts:
              data:
                is: [object]
                parts: *a43
                required: true
              passes: {is: [number], required: true}
              steps: {is: ["null", number], required: true}
              batch: {is: [number], required: true}
              loss: {is: ['"replies"', '"text"'], required: true}
              maxTokens: {is: ["null", number], required: true}
              optimizer:
                is: [object]
                parts: *a46
                required: true
            required: true
          steps: {is: ["null", number], required: true}
          maxUpdates: {is: ["null", number], required: true}
          batch:
            is: [object]
            parts:
              prompts: {is: [number], required: true}
              replies: {is: [number], required: true}
              passes: {is: [number], required: true}
              minibatchReplies: {is: ["null", number], required: true}
              refills: {is: [number], required: true}
            required: true
          advantages:
            is: [object]
            parts:
              (grpo):
                is: [object]
                parts:
                  deviation: {is: ['"population"', '"sample"'], required: true}
                  epsilon: {is: [number], required: true}
                  minDeviation: {is: [number], required: true}
                  clamp: {is: ["null", number], required: true}
                  type: {is: ['"grpo"'], required: true}
                  scale: {is: ['"batch"', '"group"', '"none"'], required: true}
              (rloo):
                is: [object]
                parts:
                  deviation: {is: ['"population"', '"sample"'], required: true}
                  epsilon: {is: [number], required: true}
                  minDeviation: {is: [number], required: true}
                  clamp: {is: ["null", number], required: true}
                  type: {is: ['"rloo"'], required: true}
                  scale: {is: ['"batch"', '"group"', '"none"'], required: true}
              (gdpo):
                is: [object]
                parts:
                  deviation: {is: ['"population"', '"sample"'], required: true}
                  epsilon: {is: [number], required: true}
                  minDeviation: {is: [number], required: true}
                  clamp: {is: ["null", number], required: true}
                  type: {is: ['"gdpo"'], required: true}
                  batchStage: {is: [boolean], required: true}
            required: true
          lengthPenalty:
            is: ["null", object]
            parts:
              tokens: {is: [number], required: true}
              weight: {is: [number], required: true}
            required: true
        required: true
    way: neither
  type JobView:
    is: [object]
    parts: &a52
      state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
      error: {is: ["null", string], required: true}
      learner: {is: ["null", string], required: true}
      epoch: {is: [number], required: true}
      id: {is: [string], required: true}
      name: {is: ["null", string], required: true}
      model: {is: [string], required: true}
      priority: {is: [number], required: true}
      step: {is: [number], required: true}
      steps: {is: [number], required: true}
      createdAt: {is: [string], required: true}
      startedAt: {is: ["null", string], required: true}
      updatedAt: {is: [string], required: true}
      finishedAt: {is: ["null", string], required: true}
      summary:
        is: ["null", object]
        parts: *a47
        required: true
    way: neither
  ApiError:
    is: [function]
    parts:
      (new 1):
        is: [signature]
        parts:
          argument 1: {is: [string], required: true, way: reversed}
          argument 2:
            is: [object]
            parts:
              status: {is: ["null", number], required: true}
              code: {is: [string], required: true}
              fields:
                is: [Array]
                parts: &a48
                  <1>:
                    is: [object]
                    parts:
                      path: {is: [string], required: true}
                      message: {is: [string], required: true}
                      line: {is: [number]}
              retryAfterSeconds: {is: ["null", number]}
            required: true
            way: reversed
          result:
            is: [object]
            parts: &a49
              name: {is: [string], required: true}
              status: {is: ["null", number], required: true}
              code: {is: [string], required: true}
              fields:
                is: [Array]
                parts: *a48
                required: true
              retryAfterSeconds: {is: ["null", number], required: true}
  type ClientOptions:
    is: [object]
    parts: &a50
      url: {is: [string], required: true}
      token: {is: [string]}
      retries: {is: [number]}
      timeoutSeconds: {is: [number]}
      onRetry:
        is: [function]
        parts:
          (call 1):
            is: [signature]
            parts:
              argument 1:
                is: [object]
                parts: *a49
                required: true
                way: reversed
              argument 2: {is: [number], required: true, way: reversed}
              result: {is: [void]}
    way: neither
  CohortClient:
    is: [function]
    parts:
      (new 1):
        is: [signature]
        parts:
          argument 1:
            is: [object]
            parts: *a50
            required: true
            way: reversed
          result:
            is: [object]
            parts:
              submit:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1:
                        is: [object]
                        parts: *a51
                        required: true
                        way: reversed
                      argument 2:
                        is: [object]
                        parts:
                          idempotencyKey: {is: [string]}
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts: &a54
                          <1>:
                            is: [object]
                            parts: *a52
                required: true
              listJobs:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1:
                        is: [object]
                        parts:
                          state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"']}
                          pageSize: {is: [number]}
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [AsyncGenerator]
                        parts:
                          <1>:
                            is: [object]
                            parts: *a52
                          <2>: {is: [any]}
                          <3>: {is: [any]}
                required: true
              getJob:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts:
                          <1>:
                            is: [object]
                            parts: *a53
                required: true
              getDiagnosis:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts:
                          <1>:
                            is: [object]
                            parts: *a40
                required: true
              deleteJob:
                is: [function]
                parts: &a62
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts:
                          <1>: {is: [void]}
                required: true
              pause:
                is: [function]
                parts: &a55
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts: *a54
                required: true
              resume:
                is: [function]
                parts: *a55
                required: true
              cancel:
                is: [function]
                parts: *a55
                required: true
              listMetrics:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          pageSize: {is: [number]}
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [AsyncGenerator]
                        parts:
                          <1>:
                            is: [object]
                            parts: &a56
                              reward: {is: ["null", number], required: true}
                              rewardParts:
                                is: [object]
                                parts:
                                  "*": {is: ["null", number]}
                                required: true
                              accuracy: {is: ["null", number], required: true}
                              cutOffShare: {is: ["null", number], required: true}
                              replyTokens: {is: ["null", number], required: true}
                              unscored: {is: [number], required: true}
                              rewardErrors: {is: [number], required: true}
                              turns: {is: ["null", number]}
                              replies: {is: [number], required: true}
                              rewardReasons:
                                is: [object]
                                parts:
                                  "*":
                                    is: [object]
                                    parts:
                                      "*": {is: [number]}
                                required: true
                              loss: {is: ["null", number], required: true}
                              gradNorm: {is: ["null", number], required: true}
                              applied: {is: [boolean], required: true}
                              kl: {is: ["null", number], required: true}
                              learningRate: {is: [number], required: true}
                              ratioMean: {is: ["null", number], required: true}
                              clippedShare: {is: ["null", number], required: true}
                              microBatches: {is: [number], required: true}
                              step: {is: [number], required: true}
                              epoch: {is: [number], required: true}
                              flatShare: {is: ["null", number], required: true}
                              perUpdate:
                                is: [Array]
                                parts:
                                  <1>:
                                    is: [object]
                                    parts:
                                      loss: {is: ["null", number], required: true}
                                      gradNorm: {is: ["null", number], required: true}
                                      applied: {is: [boolean], required: true}
                                      kl: {is: ["null", number], required: true}
                                      learningRate: {is: [number], required: true}
                                      ratioMean: {is: ["null", number], required: true}
                                      clippedShare: {is: ["null", number], required: true}
                                      microBatches: {is: [number], required: true}
                              entropy: {is: ["null", number], required: true}
                              logprobGapMean: {is: ["null", number], required: true}
                              logprobGapMax: {is: ["null", number], required: true}
                              cappedShare: {is: ["null", number], required: true}
                              stalenessMean: {is: ["null", number], required: true}
                              stalenessMax: {is: ["null", number], required: true}
                              reissued: {is: [number], required: true}
                              setAside: {is: [number], required: true}
                              seconds: {is: [number], required: true}
                              sampleSeconds: {is: [number], required: true}
                              updateSeconds: {is: [number], required: true}
                              compileSeconds: {is: [number], required: true}
                              tokensPerSecond: {is: ["null", number], required: true}
                              usefulFlops: {is: ["null", number], required: true}
                              updates: {is: [number], required: true}
                              passes: {is: [number], required: true}
                              recentReward: {is: ["null", number], required: true}
                              rewardEma: {is: ["null", number], required: true}
                              groups: {is: [number], required: true}
                              filtered: {is: [number], required: true}
                              tooEasyShare: {is: ["null", number], required: true}
                              tooHardShare: {is: ["null", number], required: true}
                              identicalShare: {is: ["null", number], required: true}
                              variedShares:
                                is: [object]
                                parts:
                                  "*": {is: ["null", number]}
                                required: true
                              samplerEntropy: {is: ["null", number], required: true}
                              waitSeconds: {is: ["null", number], required: true}
                              advantages:
                                is: [object]
                                parts:
                                  "*": {is: ["null", number]}
                                required: true
                              lossTerms:
                                is: [object]
                                parts:
                                  "*": {is: ["null", number]}
                                required: true
                              offPolicyShare: {is: ["null", number], required: true}
                              peakMemoryBytes: {is: [number], required: true}
                              memoryShare: {is: [number], required: true}
                              repliesPerSecond: {is: ["null", number], required: true}
                              secondsEma: {is: [number], required: true}
                              stepsLeft: {is: [number], required: true}
                              secondsLeft: {is: [number], required: true}
                          <2>: {is: [any]}
                          <3>: {is: [any]}
                required: true
              listSamples:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          pageSize: {is: [number]}
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [AsyncGenerator]
                        parts:
                          <1>:
                            is: [object]
                            parts: *a37
                          <2>: {is: [any]}
                          <3>: {is: [any]}
                required: true
              events:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          after: {is: [string]}
                          reconnects: {is: [number]}
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [AsyncGenerator]
                        parts:
                          <1>:
                            is: [object]
                            parts: &a64
                              (status):
                                is: [object]
                                parts:
                                  state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
                                  error: {is: ["null", string], required: true}
                                  learner: {is: ["null", string], required: true}
                                  epoch: {is: [number], required: true}
                                  type: {is: ['"status"'], required: true}
                                  at: {is: [string], required: true}
                                  id: {is: [string, undefined], required: true}
                              (start):
                                is: [object]
                                parts:
                                  type: {is: ['"start"'], required: true}
                                  step: {is: [number], required: true}
                                  steps: {is: [number], required: true}
                                  id: {is: [string, undefined], required: true}
                              (sft):
                                is: [object]
                                parts:
                                  type: {is: ['"sft"'], required: true}
                                  metrics:
                                    is: [object]
                                    parts:
                                      step: {is: [number], required: true}
                                      steps: {is: [number], required: true}
                                      epoch: {is: [number], required: true}
                                      loss: {is: ["null", number], required: true}
                                      entropy: {is: ["null", number], required: true}
                                      gradNorm: {is: ["null", number], required: true}
                                      applied: {is: [boolean], required: true}
                                      learningRate: {is: [number], required: true}
                                      tokens: {is: [number], required: true}
                                      seconds: {is: [number], required: true}
                                    required: true
                                  id: {is: [string, undefined], required: true}
                              (step):
                                is: [object]
                                parts:
                                  type: {is: ['"step"'], required: true}
                                  metrics:
                                    is: [object]
                                    parts: *a56
                                    required: true
                                  id: {is: [string, undefined], required: true}
                              (evaluation):
                                is: [object]
                                parts:
                                  type: {is: ['"evaluation"'], required: true}
                                  metrics:
                                    is: [object]
                                    parts:
                                      repliesPerPrompt: {is: [number]}
                                      temperature: {is: [number]}
                                      scores:
                                        is: [object]
                                        parts: *a57
                                      reward: {is: ["null", number], required: true}
                                      rewardParts:
                                        is: [object]
                                        parts:
                                          "*": {is: ["null", number]}
                                        required: true
                                      accuracy: {is: ["null", number], required: true}
                                      cutOffShare: {is: ["null", number], required: true}
                                      replyTokens: {is: ["null", number], required: true}
                                      unscored: {is: [number], required: true}
                                      rewardErrors: {is: [number], required: true}
                                      turns: {is: ["null", number]}
                                      replies: {is: [number], required: true}
                                      rewardReasons:
                                        is: [object]
                                        parts:
                                          "*":
                                            is: [object]
                                            parts:
                                              "*": {is: [number]}
                                        required: true
                                      step: {is: [number], required: true}
                                      sftSteps: {is: [number]}
                                      prompts: {is: [number], required: true}
                                      setAside: {is: [number], required: true}
                                      seconds: {is: [number], required: true}
                                    required: true
                                  id: {is: [string, undefined], required: true}
                              (finding):
                                is: [object]
                                parts:
                                  type: {is: ['"finding"'], required: true}
                                  finding:
                                    is: [object]
                                    parts: *a35
                                    required: true
                                  id: {is: [string, undefined], required: true}
                              (checkpoint):
                                is: [object]
                                parts:
                                  type: {is: ['"checkpoint"'], required: true}
                                  step: {is: [number], required: true}
                                  id: {is: [string, undefined], required: true}
                              (notice):
                                is: [object]
                                parts:
                                  type: {is: ['"notice"'], required: true}
                                  message: {is: [string], required: true}
                                  id: {is: [string, undefined], required: true}
                              (end):
                                is: [object]
                                parts:
                                  type: {is: ['"end"'], required: true}
                                  state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
                                  id: {is: [string, undefined], required: true}
                          <2>: {is: [any]}
                          <3>: {is: [any]}
                required: true
              listArtifacts:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts: &a58
                          <1>:
                            is: [Array]
                            parts:
                              <1>:
                                is: [object]
                                parts:
                                  path: {is: [string], required: true}
                                  bytes: {is: [number], required: true}
                                  modifiedAt: {is: [string], required: true}
                                  etag: {is: [string], required: true}
                required: true
              download:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2: {is: [string], required: true, way: reversed}
                      argument 3:
                        is: [object]
                        parts:
                          onProgress:
                            is: [function]
                            parts: &a59
                              (call 1):
                                is: [signature]
                                parts:
                                  argument 1:
                                    is: [object]
                                    parts:
                                      task: {is: [string], required: true}
                                      done: {is: [number]}
                                      total: {is: [number]}
                                      unit: {is: ['"bytes"', '"prompts"']}
                                    required: true
                                    way: reversed
                                  result: {is: [void]}
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts: *a58
                required: true
              uploadDataset:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          name: {is: [string]}
                          onProgress:
                            is: [function]
                            parts: *a59
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts: &a61
                          <1>:
                            is: [object]
                            parts: &a60
                              id: {is: [string], required: true}
                              path: {is: [string], required: true}
                              name: {is: [string], required: true}
                              bytes: {is: [number], required: true}
                              sha256: {is: [string], required: true}
                              createdAt: {is: [string], required: true}
                required: true
              listDatasets:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1:
                        is: [object]
                        parts:
                          pageSize: {is: [number]}
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [AsyncGenerator]
                        parts:
                          <1>:
                            is: [object]
                            parts: *a60
                          <2>: {is: [any]}
                          <3>: {is: [any]}
                required: true
              getDataset:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1: {is: [string], required: true, way: reversed}
                      argument 2:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts: *a61
                required: true
              deleteDataset:
                is: [function]
                parts: *a62
                required: true
              listRecipes:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts:
                          <1>:
                            is: [Array]
                            parts:
                              <1>:
                                is: [object]
                                parts:
                                  name: {is: [string], required: true}
                                  description: {is: [string], required: true}
                                  job:
                                    is: [object]
                                    parts: *a63
                                    required: true
                required: true
              getCluster:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1:
                        is: [object]
                        parts:
                          signal: {is: [AbortSignal]}
                        way: reversed
                      result:
                        is: [Promise]
                        parts:
                          <1>:
                            is: [object]
                            parts:
                              members:
                                is: [Array]
                                parts:
                                  <1>:
                                    is: [object]
                                    parts:
                                      id: {is: [string], required: true}
                                      service: {is: ['"api"', '"grader"', '"learner"', '"rollout-worker"'], required: true}
                                      startedAt: {is: [string], required: true}
                                      training: {is: [boolean], required: true}
                                      job: {is: ["null", string], required: true}
                                required: true
                              queues:
                                is: [Array]
                                parts:
                                  <1>:
                                    is: [object]
                                    parts:
                                      job: {is: ["null", string], required: true}
                                      epoch: {is: [number], required: true}
                                      waiting: {is: [number], required: true}
                                      held: {is: [number], required: true}
                                      answered: {is: [number], required: true}
                                required: true
                required: true
  type JobEvent:
    is: [object]
    parts: *a64
    way: neither
  type Diagnosis:
    is: [object]
    parts: *a40
    way: neither
  type Finding:
    is: [object]
    parts: *a35
    way: neither
  type Action:
    is: [object]
    parts: &a68
      text: {is: [string], required: true}
      finished: {is: [boolean], required: true}
      turn: {is: [number], required: true}
    way: neither
  defineEnvironment:
    is: [function]
    parts:
      (call 1):
        is: [signature]
        parts:
          argument 1:
            is: [object]
            parts: &a73
              rewards:
                is: [Array]
                parts:
                  <1>: {is: [string]}
              tools:
                is: [Array]
                parts: &a69
                  <1>:
                    is: [object]
                    parts: &a76
                      name: {is: [string], required: true}
                      description: {is: [string], required: true}
                      parameters:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                        required: true
                      call:
                        is: [function]
                        parts:
                          (call 1):
                            is: [signature]
                            parts:
                              argument 1:
                                is: [object]
                                parts:
                                  "*": {is: [any]}
                                required: true
                                way: reversed
                              argument 2:
                                is: [object]
                                parts: &a66
                                  prompt: {is: [string], required: true}
                                  messages:
                                    is: [Array]
                                    parts: *a65
                                    required: true
                                  gold: {is: ["null", string], required: true}
                                  row:
                                    is: [object]
                                    parts:
                                      "*": {is: [any]}
                                    required: true
                                  options:
                                    is: [object]
                                    parts:
                                      "*": {is: [any]}
                                    required: true
                                  seed: {is: [number], required: true}
                                  random:
                                    is: [function]
                                    parts:
                                      (call 1):
                                        is: [signature]
                                        parts:
                                          result: {is: [number]}
                                    required: true
                                  index: {is: [number], required: true}
                                  signal: {is: [AbortSignal], required: true}
                                  run:
                                    is: [function]
                                    parts:
                                      (call 1):
                                        is: [signature]
                                        parts:
                                          argument 1:
                                            is: [object]
                                            parts: &a84
                                              timeoutSeconds: {is: [number]}
                                              memoryMegabytes: {is: [number]}
                                              processes: {is: [number]}
                                              outputKilobytes: {is: [number]}
                                              language: {is: ['"javascript"', '"python"'], required: true}
                                              source: {is: [string], required: true}
                                              tests:
                                                is: [Array]
                                                parts:
                                                  <1>: {is: [string]}
                                              stdin: {is: [string]}
                                              echo: {is: [boolean]}
                                            required: true
                                            way: reversed
                                          result:
                                            is: [Promise]
                                            parts:
                                              <1>:
                                                is: [object]
                                                parts: &a85
                                                  status: {is: ['"failed"', '"out of memory"', '"out of time"', '"passed"', '"too many processes"', '"too much output"'], required: true}
                                                  testsPassed: {is: [number], required: true}
                                                  stdout: {is: [string], required: true}
                                                  stderr: {is: [string], required: true}
                                    required: true
                                required: true
                                way: reversed
                              result: {is: [any]}
                        required: true
              create:
                is: [function]
                parts:
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1:
                        is: [object]
                        parts: *a66
                        required: true
                        way: reversed
                      result:
                        is: [Promise, object]
                        parts:
                          reset:
                            is: [function]
                            parts: &a70
                              (call 1):
                                is: [signature]
                                parts:
                                  result:
                                    is: [Array, Promise, string, undefined]
                                    parts:
                                      <1>:
                                        is: [Array, object, string, undefined]
                                        parts:
                                          role: {is: [string], required: true}
                                          content: {is: [string], required: true}
                                          tool_calls:
                                            is: [Array]
                                            parts:
                                              <1>: {is: [any]}
                                          tool_call_id: {is: [string]}
                                          name: {is: [string]}
                                          reasoning_content: {is: [string]}
                                          <1>:
                                            is: [object]
                                            parts: *a67
                            required: true
                          step:
                            is: [function]
                            parts: &a71
                              (call 1):
                                is: [signature]
                                parts:
                                  argument 1:
                                    is: [object]
                                    parts: *a68
                                    required: true
                                    way: reversed
                                  result:
                                    is: [Promise, object]
                                    parts:
                                      <1>:
                                        is: [object]
                                        parts: &a75
                                          observation:
                                            is: [Array, string]
                                            parts: *a65
                                          rewards:
                                            is: [object]
                                            parts:
                                              "*": {is: [number]}
                                          done: {is: [boolean]}
                                          finished: {is: [boolean]}
                                      observation:
                                        is: [Array, string]
                                        parts: *a65
                                      rewards:
                                        is: [object]
                                        parts:
                                          "*": {is: [number]}
                                      done: {is: [boolean]}
                                      finished: {is: [boolean]}
                            required: true
                          tools:
                            is: [Array]
                            parts: *a69
                          close:
                            is: [function]
                            parts: &a72
                              (call 1):
                                is: [signature]
                                parts:
                                  result:
                                    is: [Promise, void]
                                    parts:
                                      <1>: {is: [void]}
                          <1>:
                            is: [object]
                            parts: &a74
                              reset:
                                is: [function]
                                parts: *a70
                                required: true
                              step:
                                is: [function]
                                parts: *a71
                                required: true
                              tools:
                                is: [Array]
                                parts: *a69
                              close:
                                is: [function]
                                parts: *a72
            required: true
            way: reversed
          result:
            is: [object]
            parts: *a73
  type Environment:
    is: [object]
    parts: *a73
    way: neither
  type Episode:
    is: [object]
    parts: *a74
    way: neither
  type EpisodeContext:
    is: [object]
    parts: *a66
    way: neither
  type Observation:
    is: [Array, string]
    parts: *a65
    way: neither
  type StepResult:
    is: [object]
    parts: *a75
    way: neither
  type Tool:
    is: [object]
    parts: *a76
    way: neither
  CohortError:
    is: [function]
    parts: &a77
      (new 1):
        is: [signature]
        parts:
          argument 1: {is: [string], way: reversed}
          result:
            is: [object]
            parts:
              name: {is: [string], required: true}
      (new 2):
        is: [signature]
        parts:
          argument 1: {is: [string], way: reversed}
          argument 2: {is: [ErrorOptions], way: reversed}
          result:
            is: [object]
            parts:
              name: {is: [string], required: true}
  InputError:
    is: [function]
    parts: *a77
  type Job:
    is: [object]
    parts: *a63
    way: neither
  type JobInput:
    is: [object]
    parts: *a51
    way: neither
  type Message:
    is: [object]
    parts: *a67
    way: neither
  defineReward:
    is: [function]
    parts:
      (call 1):
        is: [signature]
        parts:
          argument 1:
            is: [function]
            parts: &a78
              (call 1):
                is: [signature]
                parts: &a83
                  argument 1:
                    is: [object]
                    parts: &a79
                      reply: {is: [string], required: true}
                      finished: {is: [boolean], required: true}
                      ids:
                        is: [Array]
                        parts:
                          <1>: {is: [number]}
                      episode:
                        is: [object]
                        parts:
                          transcript:
                            is: [Array]
                            parts: *a65
                            required: true
                          rewards:
                            is: [object]
                            parts:
                              "*": {is: ["null", number]}
                            required: true
                      prompt: {is: [string], required: true}
                      messages:
                        is: [Array]
                        parts: *a65
                        required: true
                      gold: {is: ["null", string], required: true}
                      row:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                        required: true
                      options:
                        is: [object]
                        parts:
                          "*": {is: [any]}
                    required: true
                    way: reversed
                  result:
                    is: [Promise, boolean, "null", number, object]
                    parts:
                      <1>:
                        is: [boolean, "null", number, object]
                        parts: &a80
                          score: {is: [boolean, "null", number], required: true}
                          parts:
                            is: [object]
                            parts:
                              "*": {is: [boolean, "null", number]}
                          reason: {is: [string]}
                          answer: {is: [string]}
                          correct: {is: [boolean]}
                      score: {is: [boolean, "null", number], required: true}
                      parts:
                        is: [object]
                        parts:
                          "*": {is: [boolean, "null", number]}
                      reason: {is: [string]}
                      answer: {is: [string]}
                      correct: {is: [boolean]}
            required: true
            way: reversed
          result:
            is: [function]
            parts: *a78
      (call 2):
        is: [signature]
        parts:
          argument 1:
            is: [object]
            parts: &a81
              group:
                is: [function]
                parts: &a82
                  (call 1):
                    is: [signature]
                    parts:
                      argument 1:
                        is: [Array]
                        parts:
                          <1>:
                            is: [object]
                            parts: *a79
                        required: true
                        way: reversed
                      result:
                        is: [Array, Promise]
                        parts:
                          <1>:
                            is: [Array, boolean, "null", number, object]
                            parts:
                              score: {is: [boolean, "null", number], required: true}
                              parts:
                                is: [object]
                                parts:
                                  "*": {is: [boolean, "null", number]}
                              reason: {is: [string]}
                              answer: {is: [string]}
                              correct: {is: [boolean]}
                              <1>:
                                is: [boolean, "null", number, object]
                                parts: *a80
                required: true
            required: true
            way: reversed
          result:
            is: [object]
            parts: *a81
  type GroupReward:
    is: [object]
    parts: *a81
    way: neither
  type ReplyReward:
    is: [function]
    parts: *a78
    way: neither
  type Reward:
    is: [function, object]
    parts:
      group:
        is: [function]
        parts: *a82
        required: true
      (call 1):
        is: [signature]
        parts: *a83
    way: neither
  type RewardInput:
    is: [object]
    parts: *a79
    way: neither
  type Score: {is: [boolean, "null", number], way: neither}
  type Verdict:
    is: [object]
    parts: *a80
    way: neither
  type Program:
    is: [object]
    parts: *a84
    way: neither
  type ProgramResult:
    is: [object]
    parts: *a85
    way: neither
  type RunEvent:
    is: [object]
    parts: *a86
    way: neither
  type Summary:
    is: [object]
    parts: *a87
    way: neither
