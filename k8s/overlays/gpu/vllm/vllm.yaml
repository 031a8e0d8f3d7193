# One server, since each must be given the weights. For more, add a Deployment and
# a Service for each, and list them in ../servers.yaml.
apiVersion: apps/v1
kind: Deployment
metadata: { name: vllm, namespace: cohort }
spec:
  replicas: 1
  strategy: { type: Recreate }
  selector:
    matchLabels: { app.kubernetes.io/name: vllm }
  template:
    metadata:
      labels: { app.kubernetes.io/name: vllm }
    spec:
      tolerations:
        - { key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }
      containers:
        - name: main
          image: vllm/vllm-openai:v0.26.0
          command: [vllm, serve]
          args:
            # The model of the jobs that use it.
            - Qwen/Qwen3-0.6B
            - --enable-lora
            - --max-lora-rank=64
            - --max-loras=4
            - --logprobs-mode=processed_logprobs
          env:
            - { name: VLLM_ALLOW_RUNTIME_LORA_UPDATING, value: "1" }
            - { name: HF_HOME, value: /cache/huggingface }
            - { name: HOME, value: /tmp }
            # PyTorch asks for the user's name, which the image does not list.
            - { name: USER, value: vllm }
            - name: HF_TOKEN
              valueFrom:
                secretKeyRef: { name: hub, key: token, optional: true }
          ports:
            - { name: http, containerPort: 8000 }
          # Half an hour, to download a model and compile it.
          startupProbe:
            httpGet: { path: /health, port: http }
            failureThreshold: 180
          readinessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 5
          livenessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 10
            failureThreshold: 6
          resources:
            requests: { cpu: 4, memory: 32Gi }
            limits: { memory: 32Gi, nvidia.com/gpu: 1 }
          volumeMounts:
            - { name: model-cache, mountPath: /cache }
            - { name: shm, mountPath: /dev/shm }
      volumes:
        - {
            name: model-cache,
            persistentVolumeClaim: { claimName: model-cache },
          }
        - { name: shm, emptyDir: { medium: Memory, sizeLimit: 8Gi } }
---
apiVersion: v1
kind: Service
metadata: { name: vllm, namespace: cohort }
spec:
  selector: { app.kubernetes.io/name: vllm }
  ports:
    - { name: http, port: 8000, targetPort: http }
---
# Whoever reaches it can replace its weights.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: vllm, namespace: cohort }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: vllm }
  ingress:
    - ports: [{ port: http }]
      from:
        - podSelector:
            matchExpressions:
              - key: app.kubernetes.io/name
                operator: In
                values: [learner, rollout-worker]
