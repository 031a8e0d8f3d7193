# The files of this folder, as the ConfigMaps that k8s/base mounts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cohort

configMapGenerator:
  - name: prometheus-rules
    files: [prometheus/rules.yml]
  - name: grafana-sources
    files: [grafana/provisioning/datasources/cohort.yaml]
  - name: grafana-providers
    files: [grafana/provisioning/dashboards/cohort.yaml]
  - name: grafana-dashboards
    files:
      - grafana/dashboards/training.json
      - grafana/dashboards/throughput.json
      - grafana/dashboards/cluster.json
