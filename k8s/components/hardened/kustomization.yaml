# Holds every pod to the restricted level of Pod Security, on a read-only root.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: pod.yaml
    target: { kind: Deployment }
