apiVersion: apps/v1
kind: Deployment
metadata: { name: grader, namespace: cohort-graders }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: grader }
  template:
    metadata:
      labels: { app.kubernetes.io/name: grader }
    spec:
      # Kubernetes unmasks /proc only in a pod with a user namespace of its own.
      hostUsers: false
      # Longer than COHORT_DRAIN_SECONDS.
      terminationGracePeriodSeconds: 90
      containers:
        - name: main
          image: cohort-slim
          args: [serve, grader]
          # What bubblewrap needs. It needs no capability, and no root.
          securityContext:
            # The default refuses new namespaces, mount and pivot_root.
            seccompProfile: { type: Unconfined }
            # The default refuses mount.
            appArmorProfile: { type: Unconfined }
            # The kernel mounts no new /proc where parts of the old are hidden.
            procMount: Unmasked
          ports:
            - { name: http, containerPort: 8080 }
            - { name: grpc, containerPort: 50051 }
          # It runs a program for each core that it sees, of 512 MB by default.
          resources:
            requests: { cpu: 1, memory: 1Gi }
            limits: { memory: 4Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: grader, namespace: cohort-graders }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: grader }
