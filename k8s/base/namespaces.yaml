apiVersion: v1
kind: Namespace
metadata:
  name: cohort
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/warn: restricted
---
# No stricter level admits the sandbox's needs, which grader.yaml lists.
apiVersion: v1
kind: Namespace
metadata:
  name: cohort-graders
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: restricted
---
# Only Prometheus calls the Kubernetes API, and it has its own account.
apiVersion: v1
kind: ServiceAccount
metadata: { name: default, namespace: cohort }
automountServiceAccountToken: false
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: default, namespace: cohort-graders }
automountServiceAccountToken: false
