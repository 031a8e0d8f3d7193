apiVersion: apps/v1
kind: Deployment
metadata: { name: learner, namespace: cohort }
spec:
  template:
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: main
          image: cohort-gpu
          resources:
            requests: { cpu: 4, memory: 32Gi }
            limits: { memory: 32Gi, nvidia.com/gpu: 1 }
