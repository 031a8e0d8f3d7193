apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - vllm.yaml

components:
  - ../../../components/hardened

labels:
  - pairs: { app.kubernetes.io/part-of: cohort }
    includeTemplates: true
