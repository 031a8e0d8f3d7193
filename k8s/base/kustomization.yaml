apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - namespaces.yaml
  - volumes.yaml
  - redis.yaml
  - api.yaml
  - learner.yaml
  - rollout-worker.yaml
  - grader.yaml
  - prometheus.yaml
  - grafana.yaml
  - network.yaml
  - ../../monitoring

components:
  - ../components/hardened

patches:
  - path: service.patch.yaml
    target: { kind: Deployment, name: api|learner|rollout-worker|grader }

labels:
  - pairs: { app.kubernetes.io/part-of: cohort }
    includeTemplates: true

configMapGenerator:
  - { name: settings, namespace: cohort, envs: [settings.env] }
  - { name: settings, namespace: cohort-graders, envs: [settings.env] }
  - { name: servers, namespace: cohort, files: [servers.yaml] }
  - { name: servers, namespace: cohort-graders, files: [servers.yaml] }
  - { name: prometheus, namespace: cohort, files: [prometheus.yml] }
