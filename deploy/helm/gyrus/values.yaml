# See docs/kubernetes.md. The sizes are for about 200 developers.

image:
  repository: gyrus  # built from the Dockerfile, and pushed to your registry
  tag: ""  # the chart's appVersion by default
  pullPolicy: IfNotPresent
  pullSecrets: []  # names

# The name of a Secret that you have made. Each service is given only the keys that it needs.
#   needed:    GYRUS_MIGRATION_DATABASE_URL, GYRUS_DATABASE_URL, GYRUS_REDIS_URL, GYRUS_FIRST_KEY, GYRUS_SECRET_KEY
#   optional:  GYRUS_OIDC_CLIENT_SECRET, GYRUS_FORGE_CLIENT_SECRET, and providers' keys under their usual names
secret: gyrus

# Any setting of docs/configuration.md that is no secret. GYRUS_JUDGE and GYRUS_WRITER also start those services.
settings: {}
  # GYRUS_PUBLIC_URL: https://gyrus.example.com
  # GYRUS_GIT_HOSTS: github.com

# The name of a ConfigMap whose key `authorities.pem` holds your company's certificate authority and the public ones.
authorities: ""

# Every service below also takes `nodeSelector`, `tolerations`, `affinity`, `settings`, `volumes` and `volumeMounts`.
# With `maxReplicas`, and KEDA switched on, a worker is scaled between `replicas` and that.
services:
  gateway:
    replicas: 2
    resources: {requests: {cpu: 500m, memory: 256Mi}, limits: {memory: 1Gi}}
  ingest:
    replicas: 2
    maxReplicas: 6
    resources: {requests: {cpu: "2", memory: 2Gi}, limits: {cpu: "4", memory: 6Gi}}
    disk: 100Gi  # clones and the index's cache, which are fetched again if they are lost
  retrieve:
    replicas: 2
    maxReplicas: 6
    # It starts up to a process for each core of its limit. Memory beyond their own caches the index.
    resources: {requests: {cpu: "2", memory: 4Gi}, limits: {cpu: "2", memory: 8Gi}}
    disk: 25Gi  # keep it above GYRUS_DISK_CACHE_MB
  review:
    replicas: 1
    resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 2Gi}}
  memory:
    replicas: 1
    resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 2Gi}}
  judge:
    replicas: 1
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  writer:
    replicas: 1
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 1Gi}}
  beat:
    replicas: 1
    resources: {requests: {cpu: 20m, memory: 128Mi}, limits: {memory: 256Mi}}

# Further pools, each with `ingest` and `retrieve` workers of its own. What a pool leaves out is as in `services`.
pools: {}
  # large:
  #   retrieve: {replicas: 3, resources: {limits: {memory: 16Gi}}}

migrations:
  resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 2Gi}}

ingress:
  host: ""  # none is made without one
  className: ""
  tlsSecret: ""
  annotations: {}  # have the controller leave replies unbuffered, and wait 120 s for one

monitoring:
  podMonitor: false  # for the Prometheus Operator. Pods carry the usual prometheus.io annotations in any case
  labels: {}  # of the PodMonitor

keda:
  prometheusUrl: ""  # of a Prometheus that scrapes these pods. Nothing is scaled without one
  waitingCalls: 4  # for each replica, above which one is added
  waitingJobs: 20  # the same for ingest
  busyPercent: 70  # of the requested cores. It holds the size once the queue has drained

# Everything else is refused, in both directions. Each list holds a NetworkPolicy's peers or rules.
networkPolicy:
  enabled: true
  gatewayFrom: [{namespaceSelector: {}}]  # narrow it to your ingress controller
  metricsFrom: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  servers:  # Postgres and Redis, for every pod
    - ports: [{port: 5432}, {port: 6379}]
  outside:  # git hosts, the model hub, providers and sign-in, for the services that call them
    - to:
        - ipBlock: {cidr: 0.0.0.0/0, except: [169.254.0.0/16]}  # but not a cloud's metadata service
        - ipBlock: {cidr: "::/0", except: ["fd00:ec2::/32", "fe80::/10"]}
      ports: [{port: 443}, {port: 22}]
