apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../base

# Give each a newName in your registry.
images:
  - { name: cohort-slim, newTag: 0.1.0 }
  - { name: cohort-cpu, newTag: 0.1.0 }
