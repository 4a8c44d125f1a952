apiVersion: 1

providers:
  - name: Gyrus
    folder: Gyrus
    type: file
    options:
      path: /etc/grafana/dashboards
