# What the four services have in common.
apiVersion: apps/v1
kind: Deployment
metadata: { name: any }
spec:
  template:
    spec:
      containers:
        - name: main
          envFrom:
            - configMapRef: { name: settings }
            # The variables that servers.yaml names.
            - secretRef: { name: keys, optional: true }
          env:
            - name: COHORT_REDIS_PASSWORD
              valueFrom:
                secretKeyRef: { name: services, key: redis-password }
            - name: COHORT_REDIS_URL
              value: redis://:$(COHORT_REDIS_PASSWORD)@redis.cohort:6379
            - name: COHORT_GRPC_TOKEN
              valueFrom:
                secretKeyRef: { name: services, key: grpc-token }
            - name: COHORT_ADVERTISE_HOST
              valueFrom:
                fieldRef: { fieldPath: status.podIP }
            # A container sees all of its node's cores.
            - name: COHORT_THREADS
              valueFrom:
                resourceFieldRef: { resource: requests.cpu }
          startupProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 2
            failureThreshold: 60
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            timeoutSeconds: 5
          # Patient, since a flush to a busy run store holds up the answer.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          volumeMounts:
            - { name: servers, mountPath: /etc/cohort/servers, readOnly: true }
      volumes:
        - { name: servers, configMap: { name: servers } }
