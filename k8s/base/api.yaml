apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: cohort }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: api }
  template:
    metadata:
      labels: { app.kubernetes.io/name: api }
    spec:
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: api }
      terminationGracePeriodSeconds: 30
      containers:
        - name: main
          # For chat, which loads models. Without it, cohort-slim and 1Gi will do.
          image: cohort-cpu
          args: [serve, api]
          env:
            - {
                name: COHORT_TOKENS_FILE,
                value: /etc/cohort/tokens/tokens.yaml,
              }
            - { name: COHORT_METRICS_PORT, value: "9464" }
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: { name: hub, key: token, optional: true }
          ports:
            - { name: http, containerPort: 8080 }
            - { name: metrics, containerPort: 9464 }
          resources:
            requests: { cpu: 250m, memory: 1Gi }
            limits: { memory: 6Gi }
          # The Service stops sending requests before the API stops taking them.
          lifecycle:
            preStop: { sleep: { seconds: 5 } }
          volumeMounts:
            - { name: run-store, mountPath: /data }
            - { name: model-cache, mountPath: /cache }
            - { name: tokens, mountPath: /etc/cohort/tokens, readOnly: true }
      volumes:
        - { name: run-store, persistentVolumeClaim: { claimName: run-store } }
        - {
            name: model-cache,
            persistentVolumeClaim: { claimName: model-cache },
          }
        - { name: tokens, secret: { secretName: tokens } }
---
apiVersion: v1
kind: Service
metadata: { name: api, namespace: cohort }
spec:
  selector: { app.kubernetes.io/name: api }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: api, namespace: cohort }
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: { app.kubernetes.io/name: api }
