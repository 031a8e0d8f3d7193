apiVersion: 1
providers:
  - name: cohort
    folder: Cohort
    type: file
    options:
      path: /var/lib/grafana/dashboards
