apiVersion: 1
providers:
  - name: termflow
    type: file
    options: {path: /etc/grafana/dashboards}
