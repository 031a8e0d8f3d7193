# For overlays/gpu. In place of vLLM, each worker has a GPU and samples from any model.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
replicas:
  - { name: vllm, count: 0 }
patches:
  - target: { kind: Deployment, name: rollout-worker }
    patch: |
      - op: add
        path: /spec/template/spec/tolerations
        value: [{ key: nvidia.com/gpu, operator: Exists, effect: NoSchedule }]
      - { op: replace, path: /spec/template/spec/containers/0/image, value: cohort-gpu }
      - op: replace
        path: /spec/template/spec/containers/0/resources
        value:
          requests: { cpu: 4, memory: 16Gi }
          limits: { memory: 16Gi, nvidia.com/gpu: 1 }
