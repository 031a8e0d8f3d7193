apiVersion: apps/v1
kind: Deployment
metadata: { name: prometheus, namespace: cohort }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: prometheus }
  template:
    metadata:
      labels: { app.kubernetes.io/name: prometheus }
    spec:
      serviceAccountName: prometheus
      containers:
        - name: main
          image: prom/prometheus:v3.5.0
          args:
            - --config.file=/etc/prometheus/prometheus.yml
            - --storage.tsdb.path=/prometheus
            - --storage.tsdb.retention.size=16GB
          ports:
            - { name: http, containerPort: 9090 }
          readinessProbe:
            httpGet: { path: /-/ready, port: http }
          livenessProbe:
            httpGet: { path: /-/healthy, port: http }
            failureThreshold: 6
          resources:
            requests: { cpu: 100m, memory: 512Mi }
            limits: { memory: 2Gi }
          volumeMounts:
            - { name: config, mountPath: /etc/prometheus, readOnly: true }
            - { name: data, mountPath: /prometheus }
      volumes:
        - name: config
          projected:
            sources:
              - configMap: { name: prometheus }
              - configMap: { name: prometheus-rules }
        - { name: data, persistentVolumeClaim: { claimName: prometheus } }
---
apiVersion: v1
kind: Service
metadata: { name: prometheus, namespace: cohort }
spec:
  selector: { app.kubernetes.io/name: prometheus }
  ports:
    - { name: http, port: 9090, targetPort: http }
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: prometheus, namespace: cohort }
spec:
  accessModes: [ReadWriteOnce]
  resources: { requests: { storage: 20Gi } }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: prometheus, namespace: cohort }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: list-pods, namespace: cohort }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: prometheus, namespace: cohort }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: list-pods }
subjects:
  - { kind: ServiceAccount, name: prometheus, namespace: cohort }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: list-pods, namespace: cohort-graders }
rules:
  - { apiGroups: [""], resources: [pods], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: prometheus, namespace: cohort-graders }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: list-pods }
subjects:
  - { kind: ServiceAccount, name: prometheus, namespace: cohort }
