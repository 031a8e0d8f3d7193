# Nothing reaches a pod but what is listed here. Pods in `cohort` may call out, as
# to the Hub. Graders may not.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: closed, namespace: cohort }
spec:
  podSelector: {}
  policyTypes: [Ingress]
---
# These two ask for a login.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: users, namespace: cohort }
spec:
  podSelector:
    matchExpressions:
      - { key: app.kubernetes.io/name, operator: In, values: [api, grafana] }
  ingress:
    - ports: [{ port: http }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: redis, namespace: cohort }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: redis }
  ingress:
    - ports: [{ port: redis }]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [api, learner, rollout-worker]
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: cohort-graders }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: weights, namespace: cohort }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: learner }
  ingress:
    - ports: [{ port: grpc }]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [api, rollout-worker]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: scrapes, namespace: cohort }
spec:
  podSelector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values: [api, learner, rollout-worker]
  ingress:
    - ports: [{ port: http }, { port: metrics }]
      from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: prometheus }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: prometheus, namespace: cohort }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: prometheus }
  ingress:
    - ports: [{ port: http }]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [grafana, prometheus-adapter]
---
# Its caller is the Kubernetes API server, which no selector can name.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: prometheus-adapter, namespace: cohort }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: prometheus-adapter }
  ingress:
    - ports: [{ port: 6443 }]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: graders, namespace: cohort-graders }
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports: [{ port: grpc }]
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: cohort }
          podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [learner, rollout-worker]
    - ports: [{ port: http }]
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: cohort }
          podSelector:
            matchLabels: { app.kubernetes.io/name: prometheus }
  egress:
    - ports: [{ port: 53, protocol: UDP }, { port: 53, protocol: TCP }]
    - ports: [{ port: 6379 }]
      to:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: cohort }
          podSelector:
            matchLabels: { app.kubernetes.io/name: redis }
