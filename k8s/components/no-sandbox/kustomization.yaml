# For a cluster that allows no exceptions to Pod Security. Graders still run every
# other reward, and refuse the jobs that run code.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: { kind: Namespace, name: cohort-graders }
    patch: |
      - { op: replace, path: /metadata/labels/pod-security.kubernetes.io~1enforce, value: restricted }
  - target: { kind: Deployment, name: grader }
    patch: |
      - { op: remove, path: /spec/template/spec/hostUsers }
      - { op: remove, path: /spec/template/spec/containers/0/securityContext/procMount }
      - { op: remove, path: /spec/template/spec/containers/0/securityContext/seccompProfile }
      - { op: remove, path: /spec/template/spec/containers/0/securityContext/appArmorProfile }
