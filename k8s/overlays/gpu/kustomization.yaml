# The learner has a GPU, and vLLM another. Workers only call vLLM, so they need none.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../../base
  - vllm

patches:
  - path: learner.patch.yaml

configMapGenerator:
  - {
      name: servers,
      namespace: cohort,
      behavior: replace,
      files: [servers.yaml],
    }
  - {
      name: servers,
      namespace: cohort-graders,
      behavior: replace,
      files: [servers.yaml],
    }

# Give each a newName in your registry.
images:
  - { name: cohort-slim, newTag: 0.1.0 }
  - { name: cohort-cpu, newTag: 0.1.0 }
  - { name: cohort-gpu, newTag: 0.1.0 }
