apiVersion: apps/v1
kind: Deployment
metadata: { name: grafana, namespace: cohort }
spec:
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: grafana }
  template:
    metadata:
      labels: { app.kubernetes.io/name: grafana }
    spec:
      containers:
        - name: main
          image: grafana/grafana:12.1.0
          env:
            - name: GF_SECURITY_ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: { name: logins, key: grafana-password }
          ports:
            - { name: http, containerPort: 3000 }
          readinessProbe:
            httpGet: { path: /api/health, port: http }
          livenessProbe:
            tcpSocket: { port: http }
            initialDelaySeconds: 120
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          volumeMounts:
            - { name: data, mountPath: /var/lib/grafana }
            - { name: dashboards, mountPath: /var/lib/grafana/dashboards }
            - {
                name: providers,
                mountPath: /etc/grafana/provisioning/dashboards,
              }
            - {
                name: sources,
                mountPath: /etc/grafana/provisioning/datasources,
              }
      volumes:
        # All that it shows is provisioned, so it keeps nothing.
        - { name: data, emptyDir: {} }
        - { name: dashboards, configMap: { name: grafana-dashboards } }
        - { name: providers, configMap: { name: grafana-providers } }
        - { name: sources, configMap: { name: grafana-sources } }
---
apiVersion: v1
kind: Service
metadata: { name: grafana, namespace: cohort }
spec:
  selector: { app.kubernetes.io/name: grafana }
  ports:
    - { name: http, port: 3000, targetPort: http }
