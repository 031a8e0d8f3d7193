apiVersion: apps/v1
kind: Deployment
metadata: { name: redis, namespace: cohort }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: redis }
  template:
    metadata:
      labels: { app.kubernetes.io/name: redis }
    spec:
      containers:
        - name: main
          image: redis:7.4-alpine
          command: [redis-server]
          # maxmemory is half the limit, as rewriting the log can double its use.
          args:
            - --requirepass
            - $(REDISCLI_AUTH)
            - --dir
            - /data
            - --appendonly
            - "yes"
            - --maxmemory
            - 1gb
            - --maxmemory-policy
            - noeviction
          env:
            - name: REDISCLI_AUTH
              valueFrom:
                secretKeyRef: { name: services, key: redis-password }
          ports:
            - { name: redis, containerPort: 6379 }
          readinessProbe:
            exec: { command: [redis-cli, -e, ping] }
            timeoutSeconds: 5
          livenessProbe:
            tcpSocket: { port: redis }
          resources:
            requests: { cpu: 250m, memory: 1Gi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: data, mountPath: /data }
      volumes:
        - { name: data, persistentVolumeClaim: { claimName: redis } }
---
apiVersion: v1
kind: Service
metadata: { name: redis, namespace: cohort }
spec:
  selector: { app.kubernetes.io/name: redis }
  ports:
    - { name: redis, port: 6379, targetPort: redis }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: redis, namespace: cohort }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 8Gi } }
