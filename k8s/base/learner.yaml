apiVersion: apps/v1
kind: Deployment
metadata: { name: learner, namespace: cohort }
spec:
  # One for each job that trains at once.
  replicas: 1
  # The old pod frees its GPU before the new one asks for it.
  strategy:
    rollingUpdate: { maxSurge: 0, maxUnavailable: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: learner }
  template:
    metadata:
      labels: { app.kubernetes.io/name: learner }
    spec:
      # To save a checkpoint: at 50 MB/s, one of 30 GB.
      terminationGracePeriodSeconds: 600
      containers:
        - name: main
          image: cohort-cpu
          args: [serve, learner]
          env:
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: { name: hub, key: token, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: grpc, containerPort: 50051 }
          resources:
            requests: { cpu: 2, memory: 8Gi }
            limits: { memory: 8Gi }
          volumeMounts:
            - { name: run-store, mountPath: /data }
            - { name: model-cache, mountPath: /cache }
      volumes:
        - { name: run-store, persistentVolumeClaim: { claimName: run-store } }
        - {
            name: model-cache,
            persistentVolumeClaim: { claimName: model-cache },
          }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: learner, namespace: cohort }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: learner }
