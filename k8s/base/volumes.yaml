# Jobs, runs and uploads, which every API and learner shares.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: run-store, namespace: cohort }
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 100Gi } }
---
# Downloads. Nothing is lost with it.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: model-cache, namespace: cohort }
spec:
  accessModes: [ReadWriteMany]
  resources: { requests: { storage: 100Gi } }
