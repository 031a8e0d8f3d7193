apiVersion: apps/v1
kind: Deployment
metadata: { name: rollout-worker, namespace: cohort }
spec:
  # The autoscaler, below, sets the replicas.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: rollout-worker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: rollout-worker }
    spec:
      # Longer than COHORT_DRAIN_SECONDS.
      terminationGracePeriodSeconds: 90
      containers:
        - name: main
          image: cohort-cpu
          args: [serve, rollout-worker]
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: 2, memory: 4Gi }
            limits: { memory: 4Gi }
          volumeMounts:
            - { name: model-cache, mountPath: /cache }
      volumes:
        - {
            name: model-cache,
            persistentVolumeClaim: { claimName: model-cache },
          }
---
# It changes nothing until the metric is served: see ../prometheus-adapter.values.yaml.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: rollout-worker, namespace: cohort }
spec:
  scaleTargetRef:
    { apiVersion: apps/v1, kind: Deployment, name: rollout-worker }
  minReplicas: 1
  maxReplicas: 8
  metrics:
    - type: External
      external:
        metric:
          name: cohort_queue_depth
          selector:
            matchLabels: { queue: rollouts }
        target: { type: AverageValue, averageValue: "8" }
  # A new worker must load a model and compile, so one is not let go lightly.
  behavior:
    scaleDown: { stabilizationWindowSeconds: 600 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: rollout-worker, namespace: cohort }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: rollout-worker }
