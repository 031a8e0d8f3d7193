# Written by `npm run pin`.

is: [api]
parts:
  POST /v1/jobs:
    is: [route]
    parts:
      operationId: {is: ['"submitJob"']}
      request:
        is: [object]
        parts:
          (header idempotency-key): {is: [string], limits: {minLength: 1, maxLength: 255}}
          body:
            is: [object]
            parts:
              application/json: {is: [JobInput]}
              application/yaml: {is: [JobInput]}
            required: true
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts: &a2
          application/json:
            is: [object]
            parts: &a3
              id: {is: [string], required: true}
              name: {is: ["null", string], required: true}
              model: {is: [string], required: true}
              priority: {is: [integer], required: true}
              state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
              error: {is: ["null", string], required: true}
              learner: {is: ["null", string], required: true}
              epoch: {is: [integer], required: true}
              step: {is: [integer], required: true}
              steps: {is: [integer], required: true}
              createdAt: {is: [string], required: true}
              startedAt: {is: ["null", string], required: true}
              updatedAt: {is: [string], required: true}
              finishedAt: {is: ["null", string], required: true}
              summary:
                is: ["null", object]
                parts: &a4
                  steps: {is: [integer], required: true}
                  accuracyBefore: {is: ["null", number], required: true}
                  accuracyAfter: {is: ["null", number], required: true}
                  cutOffShareBefore: {is: ["null", number], required: true}
                  cutOffShareAfter: {is: ["null", number], required: true}
                  rewardBefore: {is: ["null", number], required: true}
                  rewardAfter: {is: ["null", number], required: true}
                  evalPrompts: {is: [integer], required: true}
                  secondsPerStep: {is: [number], required: true}
                  peakMemoryBytes: {is: [number], required: true}
                  skippedPrompts: {is: [integer], required: true}
                  setAsidePrompts: {is: [integer], required: true}
                  nonFiniteUpdates: {is: [integer], required: true}
                  rewardErrors: {is: [integer], required: true}
                  examples:
                    is: [array]
                    parts:
                      "[]":
                        is: [object]
                        parts:
                          before:
                            is: ["null", object]
                            parts: &a1
                              step: {is: [integer], required: true}
                              sftSteps: {is: [integer]}
                              split: {is: ['"eval"', '"train"'], required: true}
                              group: {is: [string], required: true}
                              place: {is: [string], required: true}
                              prompt: {is: [string], required: true}
                              gold: {is: ["null", string], required: true}
                              reply: {is: [string], required: true}
                              turns: {is: [integer]}
                              transcript:
                                is: [array]
                                parts:
                                  "[]":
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
                            parts: *a1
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
                    parts:
                      metric: {is: [string], required: true}
                      value: {is: ["null", number], required: true}
                      step: {is: [integer], required: true}
                    required: true
                  stoppedEarly: {is: ["null", string], required: true}
                  training:
                    is: ["null", object]
                    parts:
                      updates: {is: [integer], required: true}
                      medianSeconds: {is: [number], required: true}
                      tokensPerSecond: {is: ["null", number], required: true}
                      firstLoss: {is: ["null", number], required: true}
                      lastLoss: {is: ["null", number], required: true}
                      firstReward: {is: ["null", number], required: true}
                      lastReward: {is: ["null", number], required: true}
                      rewardEma: {is: ["null", number], required: true}
                      filteredPrompts: {is: [integer], required: true}
                    required: true
                  sft:
                    is: ["null", object]
                    parts:
                      steps: {is: [integer], required: true}
                      seconds: {is: [number], required: true}
                      firstLoss: {is: ["null", number], required: true}
                      lastLoss: {is: ["null", number], required: true}
                      skippedRows: {is: [integer], required: true}
                    required: true
                  seconds: {is: [number], required: true}
                  sampling:
                    is: [object]
                    parts:
                      "*": {is: [any]}
                    required: true
                  diagnosis:
                    is: [object]
                    parts: &a6
                      step: {is: [integer], required: true}
                      findings:
                        is: [array]
                        parts:
                          "[]":
                            is: [object]
                            parts: &a9
                              code: {is: ['"entropy-collapse"', '"gradient-blow-up"', '"held-out-falling"', '"kl-blow-up"', '"learner-waiting"', '"length-growing"', '"prompts-too-easy"', '"prompts-too-hard"', '"refills-exhausted"', '"replies-cut-off"', '"replies-identical"', '"reward-constant"', '"reward-failing"', '"reward-falling"', '"reward-stalled"', '"sampler-mismatch"', '"workers-waiting"'], required: true}
                              severity: {is: ['"critical"', '"note"', '"warning"'], required: true}
                              problem: {is: [string], required: true}
                              evidence: {is: [string], required: true}
                              changes:
                                is: [array]
                                parts:
                                  "[]":
                                    is: [object]
                                    parts:
                                      setting: {is: ["null", string], required: true}
                                      advice: {is: [string], required: true}
                                required: true
                              metrics:
                                is: [array]
                                parts:
                                  "[]": {is: [string]}
                                required: true
                              since: {is: [integer], required: true}
                              until: {is: [integer, "null"], required: true}
                        required: true
                    required: true
                  showcase:
                    is: [array]
                    parts:
                      "[]":
                        is: [object]
                        parts:
                          prompt: {is: [string], required: true}
                          reply: {is: ["null", string], required: true}
                required: true
      (201):
        is: [object]
        parts: *a2
  GET /v1/jobs:
    is: [route]
    parts:
      operationId: {is: ['"listJobs"']}
      request:
        is: [object]
        parts:
          (query limit): {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 100}
          (query cursor): {is: [string]}
          (query state): {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"']}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts: *a3
                required: true
              next: {is: ["null", string], required: true}
  POST /v1/jobs/check:
    is: [route]
    parts:
      operationId: {is: ['"checkJob"']}
      request:
        is: [object]
        parts:
          body:
            is: [object]
            parts:
              application/json: {is: [JobInput]}
              application/yaml: {is: [JobInput]}
            required: true
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              job: {is: [Job], required: true}
  GET /v1/jobs/{id}:
    is: [route]
    parts:
      operationId: {is: ['"getJob"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              id: {is: [string], required: true}
              name: {is: ["null", string], required: true}
              model: {is: [string], required: true}
              priority: {is: [integer], required: true}
              state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
              error: {is: ["null", string], required: true}
              learner: {is: ["null", string], required: true}
              epoch: {is: [integer], required: true}
              step: {is: [integer], required: true}
              steps: {is: [integer], required: true}
              createdAt: {is: [string], required: true}
              startedAt: {is: ["null", string], required: true}
              updatedAt: {is: [string], required: true}
              finishedAt: {is: ["null", string], required: true}
              summary:
                is: ["null", object]
                parts: *a4
                required: true
              job: {is: [Job], required: true}
  DELETE /v1/jobs/{id}:
    is: [route]
    parts:
      operationId: {is: ['"deleteJob"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (204):
        is: [object]
        parts: {}
  POST /v1/jobs/{id}/pause:
    is: [route]
    parts:
      operationId: {is: ['"pauseJob"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts: *a2
  POST /v1/jobs/{id}/resume:
    is: [route]
    parts:
      operationId: {is: ['"resumeJob"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts: *a2
  POST /v1/jobs/{id}/cancel:
    is: [route]
    parts:
      operationId: {is: ['"cancelJob"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts: *a2
  GET /v1/jobs/{id}/metrics:
    is: [route]
    parts:
      operationId: {is: ['"listMetrics"']}
      request:
        is: [object]
        parts: &a5
          (query limit): {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 100}
          (query cursor): {is: [string]}
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts: &a7
                      step: {is: [integer], required: true}
                      epoch: {is: [integer], required: true}
                      reward: {is: ["null", number], required: true}
                      rewardParts:
                        is: [object]
                        parts:
                          "*": {is: ["null", number]}
                        required: true
                      accuracy: {is: ["null", number], required: true}
                      cutOffShare: {is: ["null", number], required: true}
                      replyTokens: {is: ["null", number], required: true}
                      unscored: {is: [integer], required: true}
                      rewardErrors: {is: [integer], required: true}
                      turns: {is: ["null", number]}
                      replies: {is: [integer], required: true}
                      rewardReasons:
                        is: [object]
                        parts:
                          "*":
                            is: [object]
                            parts:
                              "*": {is: [integer]}
                        required: true
                      flatShare: {is: ["null", number], required: true}
                      loss: {is: ["null", number], required: true}
                      gradNorm: {is: ["null", number], required: true}
                      applied: {is: [boolean], required: true}
                      kl: {is: ["null", number], required: true}
                      learningRate: {is: [number], required: true}
                      ratioMean: {is: ["null", number], required: true}
                      clippedShare: {is: ["null", number], required: true}
                      microBatches: {is: [integer], required: true}
                      perUpdate:
                        is: [array]
                        parts:
                          "[]":
                            is: [object]
                            parts:
                              loss: {is: ["null", number], required: true}
                              gradNorm: {is: ["null", number], required: true}
                              applied: {is: [boolean], required: true}
                              kl: {is: ["null", number], required: true}
                              learningRate: {is: [number], required: true}
                              ratioMean: {is: ["null", number], required: true}
                              clippedShare: {is: ["null", number], required: true}
                              microBatches: {is: [integer], required: true}
                      entropy: {is: ["null", number], required: true}
                      logprobGapMean: {is: ["null", number], required: true}
                      logprobGapMax: {is: ["null", number], required: true}
                      cappedShare: {is: ["null", number], required: true}
                      stalenessMean: {is: ["null", number], required: true}
                      stalenessMax: {is: ["null", number], required: true}
                      reissued: {is: [integer], required: true}
                      setAside: {is: [integer], required: true}
                      seconds: {is: [number], required: true}
                      sampleSeconds: {is: [number], required: true}
                      updateSeconds: {is: [number], required: true}
                      compileSeconds: {is: [number], required: true}
                      tokensPerSecond: {is: ["null", number], required: true}
                      usefulFlops: {is: ["null", number], required: true}
                      updates: {is: [integer], required: true}
                      passes: {is: [number], required: true}
                      recentReward: {is: ["null", number], required: true}
                      rewardEma: {is: ["null", number], required: true}
                      groups: {is: [integer], required: true}
                      filtered: {is: [integer], required: true}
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
                      stepsLeft: {is: [integer], required: true}
                      secondsLeft: {is: [number], required: true}
                required: true
              next: {is: ["null", string], required: true}
              unreadable: {is: [integer], required: true}
  GET /v1/jobs/{id}/samples:
    is: [route]
    parts:
      operationId: {is: ['"listSamples"']}
      request:
        is: [object]
        parts: *a5
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts: *a1
                required: true
              next: {is: ["null", string], required: true}
              unreadable: {is: [integer], required: true}
  GET /v1/jobs/{id}/evaluations:
    is: [route]
    parts:
      operationId: {is: ['"listEvaluations"']}
      request:
        is: [object]
        parts: *a5
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts: &a8
                      step: {is: [integer], required: true}
                      sftSteps: {is: [integer]}
                      prompts: {is: [integer], required: true}
                      reward: {is: ["null", number], required: true}
                      rewardParts:
                        is: [object]
                        parts:
                          "*": {is: ["null", number]}
                        required: true
                      accuracy: {is: ["null", number], required: true}
                      cutOffShare: {is: ["null", number], required: true}
                      replyTokens: {is: ["null", number], required: true}
                      unscored: {is: [integer], required: true}
                      rewardErrors: {is: [integer], required: true}
                      turns: {is: ["null", number]}
                      replies: {is: [integer], required: true}
                      rewardReasons:
                        is: [object]
                        parts:
                          "*":
                            is: [object]
                            parts:
                              "*": {is: [integer]}
                        required: true
                      repliesPerPrompt: {is: [integer]}
                      temperature: {is: [number]}
                      scores:
                        is: [object]
                        parts:
                          "*":
                            is: [object]
                            parts:
                              value: {is: [number], required: true}
                              low: {is: [number], required: true}
                              high: {is: [number], required: true}
                      setAside: {is: [integer], required: true}
                      seconds: {is: [number], required: true}
                required: true
              next: {is: ["null", string], required: true}
              unreadable: {is: [integer], required: true}
  GET /v1/jobs/{id}/groups:
    is: [route]
    parts:
      operationId: {is: ['"listGroups"']}
      request:
        is: [object]
        parts:
          (query limit): {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 100}
          (query cursor): {is: [string]}
          (query step): {is: [integer], limits: {minimum: 0}, default: 1}
          (query split): {is: ['"eval"', '"train"'], default: train}
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts:
                      group: {is: [string], required: true}
                      sftSteps: {is: [integer]}
                      place: {is: [string], required: true}
                      prompt: {is: [string], required: true}
                      rewards:
                        is: [array]
                        parts:
                          "[]": {is: ["null", number]}
                        required: true
                      correct: {is: [integer], required: true}
                      samples: {is: ["null", string], required: true}
                required: true
              next: {is: ["null", string], required: true}
              unreadable: {is: [integer], required: true}
  GET /v1/jobs/{id}/series:
    is: [route]
    parts:
      operationId: {is: ['"getSeries"']}
      request:
        is: [object]
        parts:
          (query log): {is: ['"evals"', '"metrics"', '"sft"'], default: metrics}
          (query fields): {is: [string]}
          (query from): {is: [integer], limits: {minimum: 0}}
          (query to): {is: [integer], limits: {minimum: 0}}
          (query points): {is: [integer], limits: {minimum: 2, maximum: 2000}, default: 500}
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              stride: {is: [integer], required: true}
              steps:
                is: [array]
                parts:
                  "[]": {is: [integer]}
                required: true
              curves:
                is: [object]
                parts:
                  "*":
                    is: [object]
                    parts:
                      mean:
                        is: [array]
                        parts:
                          "[]": {is: ["null", number]}
                        required: true
                      min:
                        is: [array]
                        parts:
                          "[]": {is: ["null", number]}
                        required: true
                      max:
                        is: [array]
                        parts:
                          "[]": {is: ["null", number]}
                        required: true
                      last: {is: ["null", number], required: true}
                required: true
  GET /v1/jobs/{id}/diagnosis:
    is: [route]
    parts:
      operationId: {is: ['"getDiagnosis"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts: *a6
  GET /v1/jobs/{id}/events:
    is: [route]
    parts:
      operationId: {is: ['"streamEvents"']}
      request:
        is: [object]
        parts:
          (query from): {is: ['"recent"', '"start"'], default: start}
          (path id): {is: [string], required: true}
          (header last-event-id): {is: [string]}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          text/event-stream:
            is: [object]
            parts:
              id: {is: [string]}
              event: {is: [string]}
              data:
                is: [string]
                parts:
                  (content):
                    is: [object]
                    parts:
                      (status):
                        is: [object]
                        parts:
                          type: {is: ['"status"'], required: true}
                          at: {is: [string], required: true}
                          state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
                          error: {is: ["null", string], required: true}
                          learner: {is: ["null", string], required: true}
                          epoch: {is: [integer], required: true}
                      (start):
                        is: [object]
                        parts:
                          type: {is: ['"start"'], required: true}
                          step: {is: [integer], required: true}
                          steps: {is: [integer], required: true}
                      (sft):
                        is: [object]
                        parts:
                          type: {is: ['"sft"'], required: true}
                          metrics:
                            is: [object]
                            parts:
                              step: {is: [integer], required: true}
                              steps: {is: [integer], required: true}
                              epoch: {is: [integer], required: true}
                              loss: {is: ["null", number], required: true}
                              entropy: {is: ["null", number], required: true}
                              gradNorm: {is: ["null", number], required: true}
                              applied: {is: [boolean], required: true}
                              learningRate: {is: [number], required: true}
                              tokens: {is: [integer], required: true}
                              seconds: {is: [number], required: true}
                            required: true
                      (step):
                        is: [object]
                        parts:
                          type: {is: ['"step"'], required: true}
                          metrics:
                            is: [object]
                            parts: *a7
                            required: true
                      (evaluation):
                        is: [object]
                        parts:
                          type: {is: ['"evaluation"'], required: true}
                          metrics:
                            is: [object]
                            parts: *a8
                            required: true
                      (finding):
                        is: [object]
                        parts:
                          type: {is: ['"finding"'], required: true}
                          finding:
                            is: [object]
                            parts: *a9
                            required: true
                      (checkpoint):
                        is: [object]
                        parts:
                          type: {is: ['"checkpoint"'], required: true}
                          step: {is: [integer], required: true}
                      (notice):
                        is: [object]
                        parts:
                          type: {is: ['"notice"'], required: true}
                          message: {is: [string], required: true}
                      (end):
                        is: [object]
                        parts:
                          type: {is: ['"end"'], required: true}
                          state: {is: ['"cancelled"', '"failed"', '"paused"', '"queued"', '"running"', '"succeeded"'], required: true}
  GET /v1/jobs/{id}/artifacts:
    is: [route]
    parts:
      operationId: {is: ['"listArtifacts"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts:
                      path: {is: [string], required: true}
                      bytes: {is: [integer], required: true}
                      modifiedAt: {is: [string], required: true}
                      etag: {is: [string], required: true}
                required: true
  GET /v1/jobs/{id}/artifacts/{path}:
    is: [route]
    parts:
      operationId: {is: ['"downloadArtifact"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          (path path): {is: [string], required: true}
          (header range): {is: [string]}
          (header if-range): {is: [string]}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/octet-stream: {is: [string]}
      (206):
        is: [object]
        parts:
          application/octet-stream: {is: [string]}
  GET /v1/jobs/{id}/archive:
    is: [route]
    parts:
      operationId: {is: ['"downloadArchive"']}
      request:
        is: [object]
        parts:
          (query folder): {is: [string], default: final}
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/zip: {is: [string]}
  POST /v1/datasets:
    is: [route]
    parts:
      operationId: {is: ['"uploadDataset"']}
      request:
        is: [object]
        parts:
          (query name): {is: [string], limits: {minLength: 1, maxLength: 200}, default: data.jsonl}
          body:
            is: [object]
            parts:
              application/octet-stream: {is: [string], limits: {minLength: 1}}
            required: true
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts: &a10
          application/json:
            is: [object]
            parts: &a11
              id: {is: [string], required: true}
              path: {is: [string], required: true}
              name: {is: [string], required: true}
              bytes: {is: [integer], required: true}
              sha256: {is: [string], required: true}
              createdAt: {is: [string], required: true}
      (201):
        is: [object]
        parts: *a10
  GET /v1/datasets:
    is: [route]
    parts:
      operationId: {is: ['"listDatasets"']}
      request:
        is: [object]
        parts:
          (query limit): {is: [integer], limits: {minimum: 1, maximum: 1000}, default: 100}
          (query cursor): {is: [string]}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts: *a11
                required: true
              next: {is: ["null", string], required: true}
  GET /v1/datasets/{id}:
    is: [route]
    parts:
      operationId: {is: ['"getDataset"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts: *a10
  DELETE /v1/datasets/{id}:
    is: [route]
    parts:
      operationId: {is: ['"deleteDataset"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (204):
        is: [object]
        parts: {}
  GET /v1/models:
    is: [route]
    parts:
      operationId: {is: ['"listModels"']}
      request:
        is: [object]
        parts:
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              object: {is: ['"list"'], required: true}
              data:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts: &a12
                      id: {is: [string], required: true}
                      object: {is: ['"model"'], required: true}
                      created: {is: [integer], required: true}
                      owned_by: {is: [string], required: true}
                      name: {is: ["null", string], required: true}
                required: true
  GET /v1/models/{id}:
    is: [route]
    parts:
      operationId: {is: ['"getModel"']}
      request:
        is: [object]
        parts:
          (path id): {is: [string], required: true}
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts: *a12
  POST /v1/chat/completions:
    is: [route]
    parts:
      operationId: {is: ['"createChatCompletion"']}
      request:
        is: [object]
        parts:
          body:
            is: [object]
            parts:
              application/json:
                is: [object]
                parts:
                  model: {is: [string], required: true}
                  messages:
                    is: [array]
                    limits:
                      minItems: 1
                    parts:
                      "[]":
                        is: [object]
                        parts:
                          role: {is: ['"assistant"', '"developer"', '"system"', '"user"'], required: true}
                          content:
                            is: [array, string]
                            parts:
                              "[]":
                                is: [object]
                                parts:
                                  (text):
                                    is: [object]
                                    parts:
                                      type: {is: ['"text"'], required: true}
                                      text: {is: [string], required: true}
                            required: true
                    required: true
                  max_completion_tokens: {is: [integer, "null"], limits: {exclusiveMinimum: 0}}
                  max_tokens: {is: [integer, "null"], limits: {exclusiveMinimum: 0}}
                  temperature: {is: ["null", number], limits: {minimum: 0, maximum: 2}}
                  top_p: {is: ["null", number], limits: {exclusiveMinimum: 0, maximum: 1}}
                  top_k: {is: [integer, "null"], limits: {minimum: 0, maximum: 1000000}}
                  min_p: {is: ["null", number], limits: {minimum: 0, maximum: 1}}
                  repetition_penalty: {is: ["null", number], limits: {minimum: 0.01, maximum: 100}}
                  n: {is: [integer, "null"], limits: {minimum: 1, maximum: 8}}
                  seed: {is: [integer, "null"]}
                  stop:
                    is: [array, "null", string]
                    limits:
                      minLength: 1
                      maxLength: 1000
                      maxItems: 16
                    parts:
                      "[]": {is: [string], limits: {minLength: 1, maxLength: 1000}}
                  logprobs: {is: [boolean, "null"]}
                  stream: {is: [boolean, "null"]}
                  stream_options:
                    is: ["null", object]
                    parts:
                      include_usage: {is: [boolean, "null"]}
                  frequency_penalty: {is: ["0", "null"]}
                  presence_penalty: {is: ["0", "null"]}
                  top_logprobs: {is: ["0", "null"]}
                  logit_bias: {is: ["null", object]}
                  tools:
                    is: [array, "null"]
                    limits:
                      maxItems: 0
                    parts:
                      "[]": {is: [any]}
                  response_format:
                    is: ["null", object]
                    parts:
                      (text):
                        is: [object]
                        parts:
                          type: {is: ['"text"'], required: true}
                  store: {is: ["false", "null"]}
                  user: {is: ["null", string]}
            required: true
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              id: {is: [string], required: true}
              created: {is: [integer], required: true}
              model: {is: [string], required: true}
              system_fingerprint: {is: [string], required: true}
              object: {is: ['"chat.completion"'], required: true}
              choices:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts:
                      index: {is: [integer], required: true}
                      message:
                        is: [object]
                        parts:
                          role: {is: ['"assistant"'], required: true}
                          content: {is: [string], required: true}
                          refusal: {is: ["null"], required: true}
                        required: true
                      logprobs:
                        is: ["null", object]
                        parts:
                          content:
                            is: [array]
                            parts:
                              "[]":
                                is: [object]
                                parts:
                                  token: {is: [string], required: true}
                                  logprob: {is: [number], required: true}
                                  bytes:
                                    is: [array, "null"]
                                    parts:
                                      "[]": {is: [integer]}
                                    required: true
                                  top_logprobs:
                                    is: [array]
                                    parts:
                                      "[]": {is: [any]}
                                    required: true
                            required: true
                          refusal: {is: ["null"], required: true}
                        required: true
                      finish_reason: {is: ['"length"', '"stop"'], required: true}
                required: true
              usage:
                is: [object]
                parts:
                  prompt_tokens: {is: [integer], required: true}
                  completion_tokens: {is: [integer], required: true}
                  total_tokens: {is: [integer], required: true}
                required: true
          text/event-stream:
            is: [object]
            parts:
              data: {is: [string]}
  GET /v1/recipes:
    is: [route]
    parts:
      operationId: {is: ['"listRecipes"']}
      request:
        is: [object]
        parts:
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              items:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts:
                      name: {is: [string], required: true}
                      description: {is: [string], required: true}
                      job: {is: [Job], required: true}
                required: true
  GET /v1/cluster:
    is: [route]
    parts:
      operationId: {is: ['"getCluster"']}
      request:
        is: [object]
        parts:
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              members:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts:
                      id: {is: [string], required: true}
                      service: {is: ['"api"', '"grader"', '"learner"', '"rollout-worker"'], required: true}
                      startedAt: {is: [string], required: true}
                      training: {is: [boolean], required: true}
                      job: {is: ["null", string], required: true}
                required: true
              queues:
                is: [array]
                parts:
                  "[]":
                    is: [object]
                    parts:
                      job: {is: ["null", string], required: true}
                      epoch: {is: [integer], required: true}
                      waiting: {is: [integer], required: true}
                      held: {is: [integer], required: true}
                      answered: {is: [integer], required: true}
                required: true
  GET /v1/caller:
    is: [route]
    parts:
      operationId: {is: ['"getCaller"']}
      request:
        is: [object]
        parts:
          token: {is: [string], required: true}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              team: {is: [string], required: true}
              role: {is: ['"read"', '"write"'], required: true}
              local:
                is: ["null", object]
                parts:
                  job: {is: ["null", string], required: true}
                required: true
  GET /healthz:
    is: [route]
    parts:
      operationId: {is: ['"getHealth"']}
      request:
        is: [object]
        parts: {}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              status: {is: ['"ok"'], required: true}
  GET /readyz:
    is: [route]
    parts:
      operationId: {is: ['"getReadiness"']}
      request:
        is: [object]
        parts: {}
        way: reversed
      (200):
        is: [object]
        parts:
          application/json:
            is: [object]
            parts:
              status: {is: ['"ok"'], required: true}
  schemas:
    is: [object]
    parts:
      JobInput: {is: [schema]}
      JobView: {is: [schema]}
      JobDetail: {is: [schema]}
      JobPage: {is: [schema]}
      Job: {is: [schema]}
      CheckedJob: {is: [schema]}
      Summary: {is: [schema]}
      StepMetrics: {is: [schema]}
      EvalMetrics: {is: [schema]}
      SftMetrics: {is: [schema]}
      MetricsPage: {is: [schema]}
      Sample: {is: [schema]}
      SamplePage: {is: [schema]}
      EvaluationPage: {is: [schema]}
      GroupPage: {is: [schema]}
      Series: {is: [schema]}
      Diagnosis: {is: [schema]}
      Finding: {is: [schema]}
      Event: {is: [schema]}
      Artifact: {is: [schema]}
      ArtifactList: {is: [schema]}
      Dataset: {is: [schema]}
      DatasetPage: {is: [schema]}
      RecipeList: {is: [schema]}
      Cluster: {is: [schema]}
      Caller: {is: [schema]}
      Health: {is: [schema]}
      Problem:
        is: [object]
        parts:
          type: {is: [string], required: true}
          title: {is: [string], required: true}
          status: {is: [integer], required: true}
          code: {is: [string], required: true}
          detail: {is: [string], required: true}
          errors:
            is: [array]
            parts:
              "[]":
                is: [object]
                parts:
                  path: {is: [string], required: true}
                  message: {is: [string], required: true}
                  line: {is: [integer]}
            required: true
      ChatCompletion: {is: [schema]}
      ChatChunk: {is: [schema]}
      Model: {is: [schema]}
      ModelList: {is: [schema]}
      OpenAiError:
        is: [object]
        parts:
          error:
            is: [object]
            parts:
              message: {is: [string], required: true}
              type: {is: [string], required: true}
              param: {is: ["null", string], required: true}
              code: {is: [string], required: true}
            required: true
  errors:
    is: [object]
    parts:
      invalid-request: {is: ["400"]}
      malformed-body: {is: ["400"]}
      unauthorized: {is: ["401"]}
      read-only: {is: ["403"]}
      foreign-origin: {is: ["403"]}
      chat-disabled: {is: ["403"]}
      not-found: {is: ["404"]}
      job-not-found: {is: ["404"]}
      dataset-not-found: {is: ["404"]}
      method-not-allowed: {is: ["405"]}
      request-timeout: {is: ["408"]}
      wrong-state: {is: ["409"]}
      dataset-in-use: {is: ["409"]}
      idempotency-key-reused: {is: ["409"]}
      cursor-expired: {is: ["409"]}
      body-too-large: {is: ["413"]}
      unsupported-media-type: {is: ["415"]}
      range-not-satisfiable: {is: ["416"]}
      invalid-job: {is: ["422"]}
      rate-limited: {is: ["429"]}
      too-many-streams: {is: ["429"]}
      too-many-chats: {is: ["429"]}
      headers-too-large: {is: ["431"]}
      job-damaged: {is: ["500"]}
      internal: {is: ["500"]}
      unavailable: {is: ["503"]}
